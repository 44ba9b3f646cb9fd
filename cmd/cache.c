/* $ perfhunt cache
 * place  /home/ada/.cache/perfhunt
 * size   412.3 MiB in 5310 items
 * bound  2048.0 MiB (PERFHUNT_CACHE_MB)
 */
#include "cmd/command.h"

#include "cmd/view/json.h"
#include "cmd/view/terminal.h"
#include "core/build/stock.h"
#include "core/config/error.h"

static const CommandHelp HELP = {
    "",
    "Shows where builds are kept and how much room they take, and frees some or all of it.\n"
    "The cache keeps within its bound by itself. What a running perfhunt uses always stays, and so does the store.",
    "Examples:\n"
    "  perfhunt cache\n"
    "  perfhunt cache --trim 500\n"
    "  perfhunt cache --clear\n"
    "  PERFHUNT_CACHE_MB=8192 perfhunt bisect v1.0 HEAD\n",
};

static char *format_bytes(int64_t bytes)
{
    return g_strdup_printf("%.1f MiB", (double)bytes / (1 << 20));
}

static void print_text(const char *root, const Stock *stock, int64_t bound_bytes, bool has_trimmed)
{
    g_autofree char *size = format_bytes(stock->bytes), *bound = format_bytes(bound_bytes);
    g_autofree char *held = format_bytes(stock->held_bytes), *scratch = format_bytes(stock->scratch_bytes);
    g_autofree char *freed = format_bytes(stock->freed_bytes);
    terminal_line(COLOUR_NONE, "place  %s", root);
    terminal_line(COLOUR_NONE, "size   %s in %" G_GINT64_FORMAT " item%s", size, stock->items,
                  stock->items == 1 ? "" : "s");
    terminal_line(COLOUR_NONE, "bound  %s (PERFHUNT_CACHE_MB)", bound);
    if (stock->runs)
        terminal_line(COLOUR_NONE, "held   %s, and %s of scratch files, until %d running perfhunt%s", held, scratch,
                      stock->runs, stock->runs == 1 ? " ends" : "s end");
    if (has_trimmed)
        terminal_line(COLOUR_NONE, "freed  %s", freed);
}

static void print_json(const char *root, const Stock *stock, int64_t bound_bytes)
{
    json_print(json_pack("{so sI sI sI sI sI sI si}", "path", json_of_text(root), "bytes", (json_int_t)stock->bytes,
                         "items", (json_int_t)stock->items, "bound_bytes", (json_int_t)bound_bytes, "held_bytes",
                         (json_int_t)stock->held_bytes, "scratch_bytes", (json_int_t)stock->scratch_bytes,
                         "freed_bytes", (json_int_t)stock->freed_bytes, "running", stock->runs));
}

ExitStatus cache_command(char ***arguments, GError **error)
{
    g_autofree char *trim_text = NULL;
    gboolean clears = FALSE, is_json = FALSE;
    const GOptionEntry OPTIONS[] = {
        {"trim", 0, 0, G_OPTION_ARG_FILENAME, &trim_text, "Keep at most this much, of what was used last", "MEGABYTES"},
        {"clear", 0, 0, G_OPTION_ARG_NONE, &clears, "Keep nothing", NULL},
        {"json", 0, 0, G_OPTION_ARG_NONE, &is_json, "Print one JSON object", NULL},
        G_OPTION_ENTRY_NULL,
    };
    int64_t bound_bytes, most_bytes = G_MAXINT64;
    if (!command_parse(arguments, &HELP, (const GOptionEntry *[]){OPTIONS, NULL}, error) ||
        !stock_bound(&bound_bytes, error) || (trim_text && !stock_parse_size("--trim", trim_text, &most_bytes, error)))
        return EXIT_ERROR;
    if ((*arguments)[1]) {
        error_set(error, "cache takes options alone, not '%s'; there are --trim MEGABYTES and --clear",
                  (*arguments)[1]);
        return EXIT_ERROR;
    }
    g_autofree char *root = stock_root();
    Stock stock;
    if (!stock_trim(root, clears ? 0 : most_bytes, &stock, error))
        return EXIT_ERROR;
    if (is_json)
        print_json(root, &stock, bound_bytes);
    else
        print_text(root, &stock, bound_bytes, clears || trim_text);
    return EXIT_ANSWERED;
}
