/* What is wrong with a YAML text as such, in words for someone who does not know YAML's corners. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <yaml.h>

enum {
    SYNTAX_MAX_DEPTH = 32,
    SYNTAX_MAX_ALIASES = 1000,               /* anchors and aliases together */
    SYNTAX_MAX_EXPANDED_BYTES = 1024 * 1024, /* with every alias written out */
};

/* Whether `text` is at most one document, within the limits and without cycles, so that loading it and walking the
 * result are both quick. libyaml's loader has no limits of its own. Errors start with "NAME:LINE: ". */
bool syntax_check(const char *name, const GString *text, GError **error);

/* Sets `error` from a `parser` that failed on `text`, and returns false. */
bool syntax_fail(const char *name, const GString *text, const yaml_parser_t *parser, GError **error);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(yaml_parser_t, yaml_parser_delete)
