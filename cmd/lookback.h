/* What history and report share: their options, and the history that those choose from the store.
 *
 * lookback_parse(), then lookback_read(). */
#pragma once

#include "cmd/command.h"
#include "core/attribute/history.h"
#include "core/config/config.h"
#include "core/repo/project.h"

typedef struct {
    char *span; /* "A..B" or a revision, as typed; or NULL */
    HistoryQuery query;

    Project *project;
    Config *config;   /* NULL without a perfhunt.yaml */
    Archive *archive; /* writers wait until it is closed */
    History *history;
} Lookback;

/* `own` is the command's own table of options, or NULL. The one operand that there may be is the span. */
bool lookback_parse(Lookback *lookback, char ***arguments, const CommandHelp *help, const GOptionEntry *own,
                    GError **error);
bool lookback_read(Lookback *lookback, GError **error);

void lookback_clear(Lookback *lookback);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Lookback, lookback_clear)
