/* hyperfine: the mean that it prints, or the median of its JSON. A result is named by its command. */
#include "probes/readers/harness.h"

static void read_field(Sheet *sheet, const Field *field)
{
    if (field_is(field, "results", "command")) {
        sheet_open(sheet);
        g_string_assign(sheet->name, field->value);
        sheet->rank = RANK_EXACT;
    } else if (field_is(field, "results", "median")) {
        sheet_set_value(sheet, field_number(field), "s");
    } else if (field_is(field, "results", "exit_codes") && !g_str_equal(field->value, "0")) {
        if (g_str_equal(field->value, "null"))
            g_string_assign(sheet->failure, "the command was killed");
        else
            g_string_printf(sheet->failure, "the command exited with status %s", field->value);
    } else if (field_ends(field, "results")) {
        sheet_close(sheet);
    }
}

static const Rule RULES[] = {
    {"^Benchmark #?[0-9]++: (?<kernel>.+)", row_opens},
    {"^ *+Time \\((?:mean|abs) [^)]*+\\): *+" TIME, row_adds},
    {"^ *+(?:Warning: (?<failure>Ignoring non-zero exit code)|Error: (?<failure>Command terminated[^.]*+))", row_adds},
    {0},
};

const Harness HYPERFINE = {.name = "hyperfine", .rules = RULES, .read_field = read_field};
