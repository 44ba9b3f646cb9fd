/* A point: something that can be timed. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct Point Point;

/* The `cc` that leaves the choice to the project's own build. */
#define POINT_OWN_CC "default"

/* How no target is shown, and may be typed. */
#define POINT_NO_TARGET "default"

/* In a point as typed, an axis that was left out is NULL. In one that is given to a lab only `revision`, `branch` and
 * `kernel` may be. */
struct Point {
    char *revision; /* a commit's id once resolved; NULL for the work tree as it stands */
    char *branch;   /* the branch that named the revision, if one did */
    char *suite;
    char *kernel; /* a kernel, or one case of it */
    char *cc;
    char *flags;  /* words for a shell */
    char *target; /* "" for the compiler's default */
    char *host;
    char **env; /* NAME=VALUE; never NULL */

    bool has_own_kernels; /* as a suite's, for this point alone */

    /* What a search mixes in. */
    GHashTable *edits; /* path to the GBytes that replace that file, or to NULL if it is removed; or NULL */
    Point *other;      /* whose cc, flags and target compile `other_paths`; or NULL */
    char **other_paths;
};

Point *point_new(void);
Point *point_copy(const Point *point);
void point_free(Point *point);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Point, point_free)

enum { POINT_MOST_BYTES = 32 * 1024 };

/* Reads "v1.0 cc=clang flags=-O2 -g target=native". */
Point *point_parse(const char *text, GError **error);

/* Replaces an axis with a copy of `value`. */
void point_set(char **axis, const char *value);

typedef enum {
    AXIS_REVISION,
    AXIS_SUITE,
    AXIS_KERNEL,
    AXIS_CC,
    AXIS_FLAGS,
    AXIS_TARGET,
    AXIS_HOST,
    AXIS_ENV,
    AXIS_COUNT
} Axis;

const char *axis_name(Axis axis);
/* Any axis but the environment. */
char **point_axis(const Point *point, Axis axis);
bool point_differs(const Point *a, const Point *b, Axis axis);

/* Gives `point` the value that `from` has on `axis`. */
void point_take(Point *point, const Point *from, Axis axis);

/* A mask of 1 << Axis. */
unsigned point_differences(const Point *a, const Point *b);

enum { POINT_FULL_IDS = 1 << AXIS_COUNT };

/* The words that point_parse() reads, for the axes in the mask. The caller frees them. */
char *point_words(const Point *point, unsigned axes);

/* A full id shortened, NULL or "" as "the work tree", and other names as they are. The caller frees it. */
char *revision_label(const char *revision);

/* "clang-19 -O3 -march=native". The caller frees it. */
char *point_variant(const Point *point);

/* The compiler's options for "znver4,-avx512f". The caller frees them. */
char **target_options(const char *target, bool is_arm);

/* Flags as single arguments, and back. flags_split() gives NULL if the quoting is broken. The caller frees both. */
char **flags_split(const char *flags);
char *flags_join(char *const *words);

/* Fails unless flags_split() gives the flags that the user meant. */
bool flags_check(const char *flags, GError **error);
/* As g_environ_setenv(), for a list of NAME=VALUE, which may be NULL. */
char **env_assign(char **env, char *const *assignments, bool overwrites);

/* Whether it reads NAME=VALUE. */
bool env_is_assignment(const char *text);
