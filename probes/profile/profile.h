/* Where a program spent its time, with the code that it spent it in. It owns all that it points to, and travels as
 * one line of JSON. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    const char *function; /* demangled and without ".isra.0"; "[libc.so.6]" where it has no name */
    const char *file;     /* NULL without debug information */
    int line, column;
    bool is_library; /* of the C or C++ library, or from a header of the system's or perfhunt's */
} Frame;

/* An address in a program or a library. */
typedef struct {
    const char *module; /* the file's name */
    uint64_t address;
    GArray *frames; /* of Frame: the function that is there, then those inlined in it; never empty */
} Location;

typedef struct {
    GPtrArray *locations; /* the outermost caller first; never empty */
    guint count;
} Stack;

typedef struct {
    uint64_t address;
    const char *text; /* "jne", "call malloc", "mov (%rdi),%eax": with no address in it */
    uint64_t target;  /* of a direct jump or call, or 0 */
    const Location *location;
} Instruction;

/* One function. */
typedef struct {
    bool is_arm;
    GArray *instructions; /* of Instruction: the entry first, and any cold part last; never empty */
} Listing;

typedef struct {
    const char *file;
    int line;
    bool is_missed; /* it says what the compiler did not do, or why */
    const char *text;
} Remark;

typedef enum {
    COUNT_ALLOCATIONS,
    COUNT_BYTES,
    COUNT_INSTRUCTIONS, /* this and the rest are in the order of probes/counter.h */
    COUNT_CYCLES,
    COUNT_BRANCH_MISSES,
    COUNT_CACHE_MISSES,
    COUNT_KINDS
} Count;

typedef struct {
    const char *method; /* this and the next four are as in Samples */
    double waiting, system;
    bool flushes_subnormals, met_subnormals;
    bool is_interpreted;        /* its functions are an interpreter's, and not those of the user's program */
    bool is_wider;              /* it is not just of what was timed */
    double counts[COUNT_KINDS]; /* a call; NAN where not known */
    GPtrArray *locations, *stacks;
    GPtrArray *listings; /* of the functions with the most samples in and under them */
    GArray *remarks;     /* on those functions */
    GHashTable *sources; /* a Frame's file to its text, where that is known; both from profile_keep() */
    char **notes;        /* what is missing, and why */

    /* Private. */
    GStringChunk *strings;
} Profile;

Profile *profile_new(void);
void profile_free(Profile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Profile, profile_free)

/* The profile's own copy, as valid UTF-8; NULL for NULL. Equal texts get the same one. */
const char *profile_keep(Profile *profile, const char *text);
void profile_note(Profile *profile, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Each is added empty, for the caller to fill. */
Location *profile_add_location(Profile *profile, const char *module, uint64_t address);
Stack *profile_add_stack(Profile *profile, guint count);
Listing *profile_add_listing(Profile *profile, bool is_arm);

void profile_add_source(Profile *profile, const char *file, const char *text);
guint profile_sample_count(const Profile *profile);

/* The caller frees it. */
char *profile_write(const Profile *profile);

/* NULL unless `text` is from profile_write(). */
Profile *profile_read(const char *text);

const Frame *location_frame(const Location *location, guint index);
const Instruction *listing_at(const Listing *listing, guint index);

/* The index of the instruction that covers `address`, or -1. */
int listing_find(const Listing *listing, uint64_t address);
