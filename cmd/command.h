/* What a subcommand is: a function in a file of its own, and a row in main.c. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define PERFHUNT_VERSION "0.1.0"

typedef enum {
    EXIT_ANSWERED = 0,
    EXIT_NEGATIVE = 1, /* `compare` found something slower, or `bisect` found nothing slower */
    EXIT_ERROR = 2,
    EXIT_INCONCLUSIVE = 3,
} ExitStatus;

/* `arguments` starts with the command's name; the command may take options out of it. If it sets `error`, main()
 * prints that and the status is EXIT_ERROR. */
typedef ExitStatus CommandRun(char ***arguments, GError **error);

CommandRun matrix_command;
CommandRun compare_command;
CommandRun bisect_command;
CommandRun explain_command;
CommandRun history_command;
CommandRun sql_command;
CommandRun merge_command;
CommandRun init_command;
CommandRun doctor_command;
CommandRun cache_command;
CommandRun serve_command;
CommandRun report_command;

typedef struct {
    const char *operands; /* "QUERY" */
    const char *summary;  /* what the command does */
    const char *examples; /* printed under the options */
} CommandHelp;

/* Takes the options of the NULL-terminated `tables` out of `arguments`, leaving the command's name and its operands.
 * On --help, prints the help and exits. Use G_OPTION_ARG_FILENAME for text: it passes bytes through in any locale. */
bool command_parse(char ***arguments, const CommandHelp *help, const GOptionEntry *const *tables, GError **error);
