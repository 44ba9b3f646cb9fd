/* The store, as `history` and `report` read it. Nothing is changed, and all calls see the store as it was opened.
 *
 * Writers wait until it is closed. A row's strings last until the visitor returns; none is NULL unless it says so. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct Archive Archive;

/* For a store that is missing or empty, the error says how to fill it. */
Archive *archive_open(const char *path, GError **error);
void archive_close(Archive *archive);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Archive, archive_close)

typedef struct {
    guint id;
    const char *suite, *kernel, *cc, *flags, *target, *env, *host, *cpu, *metric;
    const char *cc_version, *target_meaning;
} ArchiveSeries;

/* Of ArchiveSeries, by id. The strings are kept in `texts`, each once. */
GArray *archive_series(Archive *archive, GStringChunk *texts, GError **error);

typedef void ArchiveRevisionVisit(guint id, const char *commit_id, const char *subject, int64_t committed_at,
                                  void *data);
bool archive_visit_revisions(Archive *archive, ArchiveRevisionVisit *visit, void *data, GError **error);

/* Which series to read. */
typedef struct {
    const char *ids; /* "[1,2,5]" */
    bool is_most;    /* then reading the whole store is quicker, and the visitor gets the other series too */
} ArchiveChoice;

typedef enum { PURPOSE_MATRIX, PURPOSE_ENDS, PURPOSE_CONFIRM } ArchivePurpose; /* twins are matrix, compare is ends */

typedef struct {
    int64_t id;
    guint series, revision, anchor; /* ids; 0 for none */
    ArchivePurpose purpose;
    bool is_dirty;
    guint32 program;                          /* a hash of the identity; 0 for none */
    guint32 setup;                            /* the first 8 digits of its run's; 0 for none */
    const char *failure;                      /* the status; NULL if that is "ok" */
    double value, low, high, ratio_to_anchor; /* NAN for none */
} ArchiveTiming;

/* Leaves out a search's probes and the checks of placement. Those of one series and revision come oldest first. */
typedef void ArchiveTimingVisit(const ArchiveTiming *timing, void *data);
bool archive_visit_timings(Archive *archive, ArchiveChoice choice, ArchiveTimingVisit *visit, void *data,
                           GError **error);

/* A clear verdict on two commits of one series, from interleaved rounds. */
typedef struct {
    guint series, baseline, candidate; /* ids */
    bool is_same;
    double ratio, low, high, before, after;
} ArchiveDuel;

/* Of ArchiveDuel, newest first. */
GArray *archive_duels(Archive *archive, ArchiveChoice choice, GError **error);

/* Of double: for some programs that `series`' host timed unchanged at both revisions, the later time over the earlier.
 */
GArray *archive_witnesses(Archive *archive, guint series, guint earlier, guint later, GError **error);

/* Sets `arguments` to the command line that last timed the series there, quoted for a shell. The caller frees it. */
bool archive_arguments(Archive *archive, guint series, guint revision, char **arguments, GError **error);
