#include "core/config/plan.h"

#include <glib.h>
#include <setjmp.h>
#include <string.h>

#include <cmocka.h>

/* The points that `a`, or the pair of `a` and `b`, stands for, a line each; or the error. */
static char *planned(const PlanOptions *options, const char *a, const char *b)
{
    g_autoptr(Config) config = config_new();
    g_ptr_array_add(config->suites, suite_new("main"));
    g_strfreev(config->cc);
    config->cc = g_strsplit("one two", " ", -1);
    g_autoptr(GError) error = NULL;
    g_autoptr(Point) first = point_parse(a, NULL);
    g_autoptr(Point) second = b ? point_parse(b, NULL) : NULL;
    g_autoptr(Plan) plan = plan_new(config, options, false, &error);
    g_autoptr(GPtrArray) points = !plan ? NULL
                                  : b   ? plan_pairs(plan, first, second, &error)
                                        : plan_points(plan, first, &error);
    GString *text = g_string_new(error ? error->message : "");
    for (guint i = 0; points && i < points->len; i++) {
        g_autofree char *variant = point_variant(points->pdata[i]);
        g_string_append_printf(text, "%s\n", variant);
    }
    return g_string_free(text, FALSE);
}

static void expect(PlanOptions options, const char *a, const char *b, const char *expected)
{
    g_autofree char *text = planned(&options, a, b);
    assert_string_equal(text, expected);
}

static void test_a_point_outranks_options_which_outrank_the_configuration(void **state G_GNUC_UNUSED)
{
    expect((PlanOptions){0}, "", NULL, "one -O2\ntwo -O2\n");
    expect((PlanOptions){.cc = (char *[]){"a, b", "a", NULL}}, "", NULL, "a -O2\nb -O2\n");
    expect((PlanOptions){.cc = (char *[]){"a,b", NULL}}, "cc=c", NULL, "c -O2\n");
}

static void test_an_open_axis_has_one_value_in_each_pair(void **state G_GNUC_UNUSED)
{
    expect((PlanOptions){0}, "flags=-O1", "flags=-O3", "one -O1\none -O3\ntwo -O1\ntwo -O3\n");
    expect((PlanOptions){0}, "cc=c", "", "c -O2\none -O2\nc -O2\ntwo -O2\n");
    expect((PlanOptions){0}, "cc=c", "cc=d", "c -O2\nd -O2\n");
}

static void test_a_repeated_variable_is_an_axis(void **state G_GNUC_UNUSED)
{
    PlanOptions options = {.env = (char *[]){"A=1", "B=x,y", "A=2", NULL}};
    expect(options, "cc=c", NULL, "c -O2 A=1 B=x,y\nc -O2 A=2 B=x,y\n");
    expect(options, "cc=c env=A=3", NULL, "c -O2 A=3 B=x,y\n");
}

static void test_commas_in_flags(void **state G_GNUC_UNUSED)
{
    expect((PlanOptions){.flags = (char *[]){"-Wl,-z,now", NULL}}, "cc=c", NULL, "c -Wl,-z,now\n");
    expect((PlanOptions){.flags = (char *[]){"-O2,-O3", NULL}}, "", NULL,
           "'-O2,-O3' is one flag to a compiler; give --flags once for each set of flags");
}

static void test_a_grid_has_a_bound(void **state G_GNUC_UNUSED)
{
    g_auto(GStrv) assignments = g_new0(char *, 61);
    for (int i = 0; i < 60; i++)
        assignments[i] = g_strdup_printf("V%d=%d", i / 2, i % 2);
    expect((PlanOptions){.env = assignments}, "", NULL, "the grid has over 10000 points; narrow an axis");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_point_outranks_options_which_outrank_the_configuration),
        cmocka_unit_test(test_an_open_axis_has_one_value_in_each_pair),
        cmocka_unit_test(test_a_repeated_variable_is_an_axis),
        cmocka_unit_test(test_commas_in_flags),
        cmocka_unit_test(test_a_grid_has_a_bound),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
