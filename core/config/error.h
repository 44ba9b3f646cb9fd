/* The one error domain of core/. A message names what failed, where, and the next step. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define CORE_ERROR g_quark_from_static_string("perfhunt-core")

/* Sets `error` and returns false, so that failing is one statement. */
bool error_set(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
