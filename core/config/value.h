/* The kinds of value that a key of perfhunt.yaml takes, each checked and brought to the form that config.h states. */
#pragma once

#include "core/config/list.h"

/* Replaces `*field`, whose type is given below. */
typedef bool ValueRead(const Value *value, void *field, GError **error);

/* Into a `char **`: */
ValueRead value_read_patterns;     /* within the work tree */
ValueRead value_read_kernels;      /* the same, or absolute */
ValueRead value_read_folders;      /* without wildcards; may be absolute */
ValueRead value_read_flags;        /* split into arguments */
ValueRead value_read_libraries;    /* the same, but may start with a file */
ValueRead value_read_alternatives; /* each a whole string of flags */
ValueRead value_read_names;        /* compilers or targets */
ValueRead value_read_texts;        /* as they are */
ValueRead value_read_environment;  /* NAME=VALUE */

ValueRead value_read_command; /* into a `char *` */
ValueRead value_read_hosts;   /* adds to the `GPtrArray *` of RemoteHost */
ValueRead value_read_cpus;    /* into an `int` */
