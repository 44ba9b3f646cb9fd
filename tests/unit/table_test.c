#include "cmd/view/table.h"

#include <setjmp.h>
#include <stdint.h>

#include <cmocka.h>

#define RED "\033[31m"
#define RESET "\033[0m"

static void assert_prints(const Table *table, const char *expected)
{
    g_autofree char *printed = NULL;
    size_t size;
    FILE *out = open_memstream(&printed, &size);
    table_print(table, out);
    assert_int_equal(fclose(out), 0);
    assert_string_equal(printed, expected);
}

static void assert_printable(const char *text, const char *expected)
{
    g_autofree char *printable = text_printable(text);
    assert_string_equal(printable, expected);
}

static void add_pair(Table *table, const char *left, const char *right)
{
    table_add(table, ALIGN_LEFT, "", "%s", left);
    table_add(table, ALIGN_RIGHT, "", "%s", right);
    table_end_row(table);
}

static void columns_are_as_wide_as_their_widest_cell(G_GNUC_UNUSED void **state)
{
    g_autoptr(Table) table = table_new("> ");
    add_pair(table, "cc", "ns");
    add_pair(table, "clang", "1234");
    assert_prints(table, "> cc       ns\n"
                         "> clang  1234\n");
}

static void widths_are_in_terminal_columns(G_GNUC_UNUSED void **state)
{
    g_autoptr(Table) table = table_new("");
    add_pair(table, "日本", "1");
    add_pair(table, "µs", "2");
    add_pair(table, "e\u0301", "3");
    add_pair(table, "a\n", "4");
    assert_prints(table, "日本  1\nµs    2\ne\u0301     3\na\\n   4\n");
}

static void colour_takes_no_width(G_GNUC_UNUSED void **state)
{
    g_autoptr(Table) table = table_new("");
    table_add(table, ALIGN_LEFT, RED, "%s", "a");
    table_add(table, ALIGN_RIGHT, RED, "%.1fx", 2.0);
    table_end_row(table);
    add_pair(table, "bbb", "10.0x");
    assert_prints(table, RED "a" RESET "     " RED "2.0x" RESET "\nbbb  10.0x\n");
}

static void no_line_ends_in_spaces(G_GNUC_UNUSED void **state)
{
    g_autoptr(Table) table = table_new("  ");
    add_pair(table, "long", "1 ");
    add_pair(table, "a", "");
    table_end_row(table);
    table_add(table, ALIGN_LEFT, RED, "b ");
    table_add(table, ALIGN_LEFT, RED, "%s", "");
    table_end_row(table);
    assert_prints(table, "  long  1\n  a\n\n  " RED "b" RESET "\n");
}

static void rows_may_be_ragged_or_unfinished(G_GNUC_UNUSED void **state)
{
    g_autoptr(Table) table = table_new("");
    assert_prints(table, "");
    table_add(table, ALIGN_LEFT, "", "one");
    table_end_row(table);
    table_add(table, ALIGN_LEFT, "", "a ");
    table_add(table, ALIGN_LEFT, "", "b");
    assert_prints(table, "one\na    b\n");
}

static void text_cannot_steer_a_terminal(G_GNUC_UNUSED void **state)
{
    assert_printable("plain µs \\ 100%", "plain µs \\ 100%");
    assert_printable("a\tb\r\n", "a\\tb\\r\\n");
    assert_printable("\033[2J\177", "\\x1b[2J\\x7f");
    assert_printable("\xc2\x9b \xe2\x80\xa8 \xe2\x80\x8f", "\\u009b \\u2028 \\u200f");
    assert_printable("a\xff", "a\uFFFD");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(columns_are_as_wide_as_their_widest_cell),
        cmocka_unit_test(widths_are_in_terminal_columns),
        cmocka_unit_test(colour_takes_no_width),
        cmocka_unit_test(no_line_ends_in_spaces),
        cmocka_unit_test(rows_may_be_ragged_or_unfinished),
        cmocka_unit_test(text_cannot_steer_a_terminal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
