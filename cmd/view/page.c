#include "cmd/view/page.h"

#include "cmd/view/page_data.h"
#include "core/config/error.h"

enum { MOST_DATA_BYTES = 9700000 };

extern const char embedded_report_html[], embedded_report_css[], embedded_report_data_js[], embedded_report_words_js[],
    embedded_report_parts_js[], embedded_report_plot_js[], embedded_report_regressions_js[],
    embedded_report_matrix_js[], embedded_report_history_js[], embedded_report_spread_js[],
    embedded_report_bisects_js[], embedded_report_explanations_js[], embedded_report_main_js[];

/* In JSON a `<` can only stand in a string, where its escape keeps it from ending the element. */
static char *dump(const json_t *data)
{
    g_autofree char *json = json_dumps(data, JSON_COMPACT | JSON_REAL_PRECISION(9));
    GString *text = g_string_new(NULL);
    for (const char *at = json; *at; at++)
        if (*at == '<')
            g_string_append(text, "\\u003c");
        else
            g_string_append_c(text, *at);
    return g_string_free(text, FALSE);
}

static size_t thinnable_bytes(const json_t *data, const PagePoints *points)
{
    g_autofree char *commits = dump(json_object_get(data, "commits"));
    return (points->bytes + strlen(commits)) * points->thinnable / MAX(points->count, 1);
}

static char *fitted_data(const PageSource *source, GError **error)
{
    for (PageLimits limits = {.stride = 1, .series = 20000, .steps = 4000};;) {
        PagePoints points;
        json_auto_t *data = page_data(source, &limits, &points, error);
        if (!data)
            return NULL;
        g_autofree char *text = dump(data);
        size_t size = strlen(text);
        if (size <= MOST_DATA_BYTES)
            return g_steal_pointer(&text);
        if (thinnable_bytes(data, &points) > size / 3)
            limits.stride *= 2;
        else if (limits.series > 1)
            limits = (PageLimits){limits.stride, limits.series / 2, limits.steps / 2};
        else {
            error_set(error, "the page would take over 10 MB; narrow it with -k or a range");
            return NULL;
        }
    }
}

/* The policy lets this script run and no other. */
static char *script_hash(const char *script)
{
    guint8 digest[32];
    gsize size = sizeof digest;
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(sum, (const guchar *)script, -1);
    g_checksum_get_digest(sum, digest, &size);
    return g_base64_encode(digest, size);
}

GString *page_write(const PageSource *source, GError **error)
{
    g_autofree char *data = fitted_data(source, error);
    if (!data)
        return NULL;
    g_autofree char *script =
        g_strjoin("\n", embedded_report_data_js, embedded_report_words_js, embedded_report_parts_js,
                  embedded_report_plot_js, embedded_report_regressions_js, embedded_report_matrix_js,
                  embedded_report_history_js, embedded_report_spread_js, embedded_report_bisects_js,
                  embedded_report_explanations_js, embedded_report_main_js, NULL);
    g_autofree char *hash = script_hash(script);
    GString *page = g_string_new(embedded_report_html);
    g_string_replace(page, "@HASH@", hash, 1);
    g_string_replace(page, "@STYLE@", embedded_report_css, 1);
    g_string_replace(page, "@SCRIPT@", script, 1);
    /* Last, since the user's text may hold any of these marks. */
    g_string_replace(page, "@DATA@", data, 1);
    return page;
}
