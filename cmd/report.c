/* perfhunt report -o report.html
 *
 *   Wrote report.html: 12 series and 8 steps, 71.3 kB.
 */
#include "cmd/lookback.h"
#include "cmd/view/page.h"
#include "cmd/view/table.h"
#include "core/attribute/choice.h"
#include "core/config/error.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

static const CommandHelp help = {
    .operands = "-o FILE.html [A..B]",
    .summary = "Writes what the store holds as one page that needs no server: the regressions, the matrix, history,\n"
               "distributions, scaling, bisects and explanations. It builds and times nothing.",
    .examples = "Examples:\n"
                "  perfhunt report -o report.html\n"
                "  perfhunt report -o argmin.html -k argmin v1.0..HEAD",
};

static bool check_output(const Lookback *lookback, const char *output, GError **error)
{
    g_autofree char *store = project_store_path(lookback->project, lookback->query.db);
    struct stat a, b;
    bool is_store = stat(store, &a) == 0 && stat(output, &b) == 0 && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
    return !is_store || error_set(error, "%s is the store; -o names the page to write, and --db the store", output);
}

static GString *make_page(const Lookback *lookback, GError **error)
{
    g_autoptr(GPtrArray) chosen = choice_make(lookback->history->settings, &lookback->query, error);
    g_autofree char *title = g_path_get_basename(lookback->query.db ? lookback->query.db : lookback->project->root);
    PageSource source = {title, lookback->span, lookback->archive, lookback->history, chosen};
    return chosen ? page_write(&source, error) : NULL;
}

/* In place, since it may be a pipe or a link. */
static bool save(const GString *page, const char *output, GError **error)
{
    FILE *file = fopen(output, "we");
    bool is_written = file && fwrite(page->str, 1, page->len, file) == page->len;
    return (file && fclose(file) == 0 && is_written) ||
           error_set(error, "cannot write %s: %s", output, g_strerror(errno));
}

static bool report(Lookback *lookback, const char *output, GError **error)
{
    if (!output || !*output)
        return error_set(error, "report needs a file to write: perfhunt report -o report.html");
    if (!lookback_read(lookback, error) || !check_output(lookback, output, error))
        return false;
    g_autoptr(GString) page = make_page(lookback, error);
    g_clear_pointer(&lookback->archive, archive_close);
    if (!page)
        return false;
    if (g_str_equal(output, "-")) {
        fputs(page->str, stdout);
        return true;
    }
    if (!save(page, output, error))
        return false;
    g_autofree char *size = g_format_size(page->len), *name = text_printable(output);
    guint steps = lookback->history->steps->len;
    fprintf(stderr, "Wrote %s: %u series and %u step%s, %s.\n", name, lookback->history->series->len, steps,
            steps == 1 ? "" : "s", size);
    return true;
}

ExitStatus report_command(char ***arguments, GError **error)
{
    g_auto(Lookback) lookback = {0};
    g_autofree char *output = NULL;
    const GOptionEntry options[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "The page to write; - is standard output", "FILE"},
        G_OPTION_ENTRY_NULL,
    };
    bool ok = lookback_parse(&lookback, arguments, &help, options, error) && report(&lookback, output, error);
    return ok ? EXIT_ANSWERED : EXIT_ERROR;
}
