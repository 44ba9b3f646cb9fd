/* A lab is one host. It prepares points, plays interleaved rounds of them, and answers questions about one.
 * Everything above this header works the same with the local lab and with a test's scripted one. */
#pragma once

#include "core/config/metric.h"
#include "core/config/point.h"
#include "probes/digest.h"

typedef enum {
    STATUS_OK,
    STATUS_UNSUPPORTED,
    STATUS_BUILD_FAILED,
    STATUS_CRASHED,
    STATUS_TIMED_OUT,
    STATUS_WRONG_RESULT,
} Status;

/* "build-failed" */
const char *status_name(Status status);

/* What is known of an entry besides the metric; NAN where nothing is. */
typedef struct {
    double cpu_ns, peak_bytes;           /* of a process that is timed whole */
    double allocations, allocated_bytes; /* a call, as a harness printed them */
} Figures;

/* One case of one kernel at one point. Its lab owns it. */
typedef struct {
    Point *point; /* `kernel` is the case; after a failed build, only the kernel */
    Status status;
    char *detail; /* why it is not STATUS_OK */

    Digest identity;  /* entries with the same one are the same, untimed; empty if it did not build */
    Digest placement; /* differs where the same code would be linked elsewhere */
    const char *cc_version, *target_meaning;
    const char *compiler_flags; /* that the project's own build gave the compiler; NULL if not seen */
    bool is_dirty;

    /* Of the project's own programs. A digest is empty where it is not known. */
    bool is_command;
    bool is_as_linked; /* its code has moved, and its layouts could not be drawn */
    Digest code;       /* the same where only `placement` can make a difference */

    const GArray *results; /* of KernelResult; may be NULL */
    double work;           /* a call */
    const char *work_unit; /* or NULL */
    double empty_loop_ns;  /* 0 if the kernel has its own clock */
    double run_s;          /* its first process took this, or was stopped after it */

    Figures figures;

    /* Hints for a search. */
    GHashTable *functions;    /* name to a digest of its code; may be NULL */
    GHashTable *inputs;       /* the set of the revision's files that it is made from; may be NULL */
    bool has_unknown_inputs;  /* other files may matter too */
    bool inputs_are_compiler; /* they make its compiler, so `functions` says nothing of them */
    Digest likeness;          /* the same for entries that seem to be the same; may be empty */
    bool is_provisional;      /* it was built on the leftovers of another point */
    double build_width;       /* how many CPUs its build could keep busy */

    void *handle; /* the lab's own */
} Entry;

typedef struct {
    const Point *point; /* with no `kernel`: all that the user chose */
    bool is_probe;      /* only a hint hangs on it, so the lab may cut corners */
    GPtrArray *entries; /* the caller's; receives the Entry of each case */
} Order;

enum {
    LAB_CYCLE = 4,      /* layouts n * LAB_CYCLE and on make a whole cycle of offsets */
    LAB_AS_LINKED = -1, /* the layout with no padding */
};

/* Placement seldom accounts for a larger ratio. */
#define LAB_PLACEMENT_RATIO 1.7

typedef struct {
    double
        ns; /* a call, or the value of another metric than time; NAN if the entry failed, which its status then says */
    uint64_t calls;
    int layout;
} Reading;

typedef enum {
    QUESTION_TARGET,  /* the options that spell out the point's target: features, each after those it implies, then
                         tuning */
    QUESTION_LEVEL,   /* the options that spell out its -O level */
    QUESTION_SOURCES, /* the sources that its kernel is linked from */
    QUESTION_PASSES,  /* the optimiser's passes over its one `other_paths`, in order */
    QUESTION_PROFILE, /* where its one case spends its time: a line from profile_write() */
    QUESTION_RECIPE,  /* shell commands that build and time that case without perfhunt; then the path and the text of
                         each file that they need. None if it takes more than a few small files. */
} Question;

typedef struct Lab Lab;

typedef struct {
    /* A point that fails is an outcome in its entries; `error` means that perfhunt cannot go on. */
    bool (*prepare)(Lab *lab, const Order *orders, size_t count, GError **error);

    /* Plays a round in each of the layouts. `readings` gets `count` for the first round, then the second, and so on. */
    bool (*play)(Lab *lab, Entry *const *entries, size_t count, const int *layouts, size_t rounds, Reading *readings,
                 GError **error);

    /* The lines of the answer, for the caller to free; none if the compiler cannot say. */
    char **(*inspect)(Lab *lab, const Point *point, Question question, GError **error);

    void (*free)(Lab *lab);
} LabOps;

struct Lab {
    const LabOps *ops;
    const char *cpu;
    int width;                   /* builds at a time */
    int builds;                  /* points for which a compiler has had to run */
    double building_s, timing_s; /* spent so far; budgets go by these clocks */
    GHashTable *kernel_names;    /* the set of all that it has come across, for suggestions */

    /* Both are NULL on this machine. */
    const char *node; /* the name of the machine that a host has turned out to be */
    char **(*ask_machine)(Lab *lab, char *const *words, GError **error); /* for machine.h */
};

const char *lab_node(const Lab *lab);

/* Prepares `points` and returns an array of Entry for each, in an array. */
GPtrArray *lab_prepare(Lab *lab, const GPtrArray *points, bool is_probe, GError **error);

/* An entry with a copy of `point`, for a lab to fill in and free. */
Entry *entry_new(const Point *point, const char *kernel);
void entry_free(Entry *entry);
void entry_fail(Entry *entry, Status status, const char *detail);

bool entry_is_same(const Entry *a, const Entry *b);

/* Whether they are the same or seem so, which is only a hint. */
bool entry_is_alike(const Entry *a, const Entry *b);

/* Whether they are commands that run the same code on the same input, at other addresses. */
bool entry_has_only_moved(const Entry *a, const Entry *b);

/* Whether a case, such as "sum/n=10", is one of the kernel's, or is that very name. */
bool case_is_of(const char *name, const char *kernel);
