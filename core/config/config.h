/* perfhunt.yaml, read and checked. Every list here is NULL-terminated and never NULL itself. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define CONFIG_FILE_NAME "perfhunt.yaml"

enum { SUITE_CPUS_DETECT = 0, SUITE_CPUS_ALL = -1 };

/* Paths and patterns are normalised (no "./", "..", or trailing "/") and start at the top of the work tree, which is
 * ".". Only `include` and `kernels` may hold absolute paths. */
typedef struct {
    char *name;
    int line;             /* where the suite starts in the file; 0 if it came from the command line */
    char **kernels;       /* patterns; taken from the work tree */
    char **sources;       /* patterns; matched in each revision */
    char **exclude;       /* patterns that take files out of `sources` */
    char **include;       /* folders */
    char **overlay;       /* patterns; taken from the work tree */
    char **data;          /* patterns; input files */
    char **flags;         /* single arguments, already split as a shell would */
    char **cflags;        /* likewise, for C only */
    char **cxxflags;      /* likewise, for C++ only */
    char **libs;          /* likewise, for the link */
    char **compat;        /* alternatives, each a string of flags that g_shell_parse_argv() accepts, or "" */
    char **env;           /* NAME=VALUE */
    char *prepare;        /* a shell command, or NULL */
    char *build, *run;    /* likewise */
    char *read, *pattern; /* a harness's name, or a regular expression, for the output of `run`; or NULL */
    char **names;         /* for its results that have none */
    char **link;          /* libraries that `build` makes, from the file's folder, and flags */
    int cpus;             /* a count, SUITE_CPUS_DETECT or SUITE_CPUS_ALL */
    bool has_own_kernels; /* set by an option: a revision that has the kernel files keeps its own */
} Suite;

typedef struct {
    GPtrArray *suites; /* of Suite, in the file's order */
    char **cc;         /* the `matrix` axes, as typed; empty where the file leaves one out */
    char **flags;      /* each a string of flags that g_shell_parse_argv() accepts, or "" */
    char **target;
    char *anchor;       /* the revision that `matrix` times beside every point, as typed; or NULL */
    GArray *thresholds; /* of Threshold */
    GPtrArray *hosts;   /* of RemoteHost */
} Config;

/* A suite with every list empty. */
Suite *suite_new(const char *name);
void suite_free(Suite *suite);

/* Whether it has the project's own commands in place of kernel files. */
bool suite_is_command(const Suite *suite);

/* As `read`, it asks for the process to be measured whole, whatever it prints. */
#define READ_NONE "none"
bool suite_has_reader(const Suite *suite);

/* Whether `cc` may be a path to what its `build` makes, with which its kernel files are then compiled. */
bool suite_builds_compiler(const Suite *suite, const char *cc);

/* Whether `build` or `run` names PERFHUNT_TARGET. */
bool suite_names_target(const Suite *suite);

/* A configuration with no suites and no axes. */
Config *config_new(void);

/* Reads the file at `path`. `folder` is where it lies within the work tree ("" at the top, else "a/b"): the paths in
 * the file are relative to that. Errors read "perfhunt.yaml:LINE: what is wrong". */
Config *config_load(const char *path, const char *folder, GError **error);
void config_free(Config *config);

/* NULL if there is none of that name. */
Suite *config_suite(const Config *config, const char *name);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Suite, suite_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Config, config_free)
