/* perfhunt history -k argmin --cc clang
 *
 *   kernel           with                      commits                                 first     last
 *   argmin/n=512000  clang -O3 -march=native        41  ▁▁▁▁▁▁▁▁▁▁▁▁▁▁▁▁▁▁███████████  252 µs  2.24 ms
 *   argmin/n=512000  clang -O3 -march=x86-64        41  ▄▄▄▄▄▄▄▄▄▄▄▄▄▄▄▄▄▄▄▄▄▄▄▄▄▄▄▄▄  251 µs   252 µs
 *
 *   3f9c2ab1d0  Treat NaN as the smallest value
 *     argmin/n=512000 with clang -O3 -march=native: 8.9x slower, 252 µs → 2.24 ms
 *       perfhunt bisect 77e01c52aa 3f9c2ab1d0 -k '^argmin/n=512000$' --suite stats --cc clang --flags=-O3 --target
 * native
 */
#include "cmd/view/history.h"
#include "cmd/lookback.h"

static const CommandHelp help = {
    .operands = "[A..B | REV]",
    .summary =
        "Shows what the store has for each kernel, variant and host, in commit order, and the steps in it. Each step\n"
        "comes with the bisect that would settle it. Nothing is built or timed. Without a range, it is HEAD's history.",
    .examples = "Examples:\n"
                "  perfhunt matrix --rev v1.0..HEAD && perfhunt history\n"
                "  perfhunt history v1.0..v2.0 -k argmin --cc clang\n"
                "  perfhunt history origin/main --threshold 10 --json",
};

ExitStatus history_command(char ***arguments, GError **error)
{
    gboolean is_json = false;
    const GOptionEntry OWN[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &is_json, "Print one JSON object", NULL},
        G_OPTION_ENTRY_NULL,
    };
    g_auto(Lookback) lookback = {0};
    if (!lookback_parse(&lookback, arguments, &help, OWN, error) || !lookback_read(&lookback, error))
        return EXIT_ERROR;
    /* A pager may hold the output up for hours, and must not keep a measurement from being stored. */
    g_clear_pointer(&lookback.archive, archive_close);
    if (is_json)
        history_print_json(lookback.history);
    else
        history_print(lookback.history);
    return EXIT_ANSWERED;
}
