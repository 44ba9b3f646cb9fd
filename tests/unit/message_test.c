#include "probes/message.h"

#include <glib.h>
#include <setjmp.h>
#include <string.h>

#include <cmocka.h>

static void test_numbers_and_text(void **state G_GNUC_UNUSED)
{
    Message message;
    assert_true(message_parse("sweep -9223372036854775808 two words", &message));
    assert_int_equal(message.kind, MESSAGE_SWEEP);
    assert_true(message.numbers[0].integer == INT64_MIN);
    assert_string_equal(message.text, "two words");

    assert_true(message_parse("batch 1 2 3 4 5", &message));
    for (int i = 0; i < MESSAGE_MAX_NUMBERS; i++)
        assert_int_equal(message.numbers[i].integer, i + 1);
}

static void test_other_lines_are_refused(void **state G_GNUC_UNUSED)
{
    static const char *const LINES[] = {"",
                                        "hello",
                                        "own",
                                        "own x",
                                        "own1",
                                        "own 1x",
                                        "own 1 2",
                                        "done 1",
                                        "doner",
                                        "exact",
                                        "sweep 1",
                                        "own 0",
                                        "own 46367372913546362885"};
    for (size_t i = 0; i < G_N_ELEMENTS(LINES); i++)
        if (message_parse(LINES[i], &(Message){0}))
            fail_msg("'%s' was accepted", LINES[i]);
}

static void test_any_double_arrives_whole_and_no_shorter_line_lacks_one(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 2000; i++) {
        guint64 bits = (guint64)g_rand_int(random) << 32 | g_rand_int(random);
        g_autofree char *line = g_strdup_printf("near %" G_GUINT64_FORMAT " 0", bits);
        Message message;
        assert_true(message_parse(line, &message));
        assert_memory_equal(&message.numbers[0].real, &bits, sizeof bits);
        g_autofree char *cut = g_strndup(line, g_rand_int_range(random, 0, strlen(line)));
        assert_false(message_parse(cut, &message));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_numbers_and_text),
        cmocka_unit_test(test_other_lines_are_refused),
        cmocka_unit_test(test_any_double_arrives_whole_and_no_shorter_line_lacks_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
