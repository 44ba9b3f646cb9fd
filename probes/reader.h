/* Reading the results out of a benchmark harness's output, as it arrives and in bounded memory.
 *
 * Make a Format once. For each run, make a Reader, feed it the output in pieces of any size, and finish it. The
 * readers of one Format belong to one thread. docs/readers.md says what is read. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct Format Format;

/* `name` is a harness, such as "google-benchmark". If it is NULL, `pattern` is the user's own. */
Format *format_new(const char *name, const char *pattern, GError **error);
void format_free(Format *format);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Format, format_free)

/* The harnesses that have a reader; NULL-terminated. The caller frees the array alone. */
const char **format_names(void);

/* Whether the harness can be told to run one kernel alone. */
bool format_can_select(const Format *format);

/* NAME=VALUE settings that make the harness print what a Reader reads best, and run for about `run_s` a kernel: only
 * `kernel`, if that is not NULL. Empty for a harness that cannot be steered. The caller frees them. */
char **format_environment(const Format *format, const char *kernel, double run_s);

/* A NAME=VALUE setting that makes the harness run only the kernels that match `regex`; NULL unless it takes one and
 * would read this one as PCRE2 does. The caller frees it. */
char *format_narrow(const Format *format, const char *regex);

typedef struct {
    char *name;
    double ns;                 /* a call, or a unit of work where the harness gives a rate; NAN if it failed */
    char *failure;             /* or NULL */
    double allocations, bytes; /* a call; NAN where the harness does not say */
    double cpu_ns, calls; /* the CPU time within `ns`, and how many calls were timed; else `calls` is not above 0 */
} Result;

/* The time of a single thread's call, less what other processes surely took from it. The thread slept for `blocked_ns`
 * in its whole run, and all of that may belong to this result. */
double result_own_ns(const Result *result, double blocked_ns);

typedef struct Reader Reader;

/* Results without a name take the next of `names`, and then their numbers. Both must outlive the reader. */
Reader *reader_new(const Format *format, char *const *names);
void reader_free(Reader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reader, reader_free)

void reader_feed(Reader *reader, const char *bytes, size_t size);

/* An array of Result, one for each name, in the order of the output; it frees their strings. A time is finite and
 * above zero, or the result is a failure. With no result, the error shows how the output starts. */
GArray *reader_finish(Reader *reader, GError **error);
