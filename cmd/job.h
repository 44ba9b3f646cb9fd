/* What matrix, compare and bisect share: their options, and all that is opened to measure.
 *
 * job_parse(), then job_plan(); then, unless it is a dry run, job_start() and job_end(). */
#pragma once

#include "cmd/command.h"
#include "core/config/hosts.h"
#include "core/config/plan.h"
#include "core/lab/local.h"
#include "core/measure/bench.h"
#include "core/repo/suites.h"

typedef struct {
    /* From the options. */
    PlanOptions axes;
    Commands commands;
    char *filter_text, *db, *threshold_text, *budget_text, *timeout_text, *seed_text, *metric_text;
    gboolean is_json, is_verbose, is_dry_run, has_own_kernels;
    char *command_line;
    char *worker_host, *worker_run; /* in a process that crew_run() has started */
    GPtrArray *operands;            /* all but the kernel files */
    GPtrArray *files;

    Project *project;
    Config *config;
    Plan *plan;
    GRegex *filter;
    LocalSettings settings;
    Bench bench;
} Job;

/* `own` is the command's own table of options, or NULL. */
bool job_parse(Job *job, char ***arguments, const CommandHelp *help, const GOptionEntry *own, GError **error);

/* The part of that which checks --threshold, --budget, --timeout and --seed, for a command that parses by itself. */
bool job_read_numbers(Job *job, GError **error);
/* The values of --threshold and -k, for other commands too. `text` is NULL if the option was not given. */
bool job_read_threshold(const char *text, double *threshold, GError **error);
bool job_read_filter(const char *text, GRegex **filter, GError **error);

/* Reads the configuration, and takes the kernel files out of the operands. */
bool job_plan(Job *job, bool adds_native, GError **error);

/* Reads a point, and resolves its revision. */
Point *job_point(const Job *job, const char *text, GError **error);

/* Splits a lone operand "A..B" in two; of "A...B", the first is their merge base. */
bool job_split_range(Job *job, GError **error);

/* In job_host.c. The first gives NULL if `name` is this machine; the second is job_start()'s way to any other. */
const RemoteHost *job_remote_host(const Job *job, const char *name);
bool job_reach_host(Job *job, GPtrArray *points, GError **error);

/* Opens the store and starts the run, but no lab. */
bool job_begin(Job *job, const char *command, GError **error);

/* Checks the compilers of `points`, which are all on one host, opens the store and the lab, and starts the run. Points
 * with a default compiler that the host lacks are taken out. */
bool job_start(Job *job, const char *command, GPtrArray *points, GError **error);

/* A lab keeps all that it has built, so a long command calls this now and then. The old lab's entries go with it. */
bool job_open_lab(Job *job, GError **error);

/* For when no kernel was found at any of `points`: names what was asked for and the near matches. */
bool job_refuse_kernel(const Job *job, const GPtrArray *points, GError **error);

/* Stores the status, which becomes EXIT_ERROR if `*error` is set, and returns it. */
ExitStatus job_end(Job *job, ExitStatus status, GError **error);

void job_clear(Job *job);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Job, job_clear)
