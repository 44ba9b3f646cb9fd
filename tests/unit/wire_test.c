#include "core/remote/wire.h"

#include <setjmp.h>

#include <cmocka.h>

/* A member without a row would silently stay behind. Only one that fits into padding escapes this. */
static void expect_covered(const Field *fields, size_t size)
{
    size_t end = 0;
    for (; fields->name; fields++) {
        if (fields->offset < end || fields->offset - end >= MIN(fields->size, sizeof(void *)))
            fail_msg("wire.c lacks a row before '%s', or has it out of order", fields->name);
        end = fields->offset + fields->size;
    }
    assert_in_range(size - end, 0, sizeof(void *) - 1);
}

static void test_the_tables_have_every_member(void **state G_GNUC_UNUSED)
{
    expect_covered(POINT_FIELDS, sizeof(Point));
    expect_covered(ENTRY_FIELDS, sizeof(Entry));
    expect_covered(ORDER_FIELDS, sizeof(Order));
    expect_covered(READING_FIELDS, sizeof(Reading));
    expect_covered(SETTINGS_FIELDS, sizeof(LocalSettings));
    expect_covered(COMMANDS_FIELDS, sizeof(Commands));
    expect_covered(LAB_FIELDS, sizeof(Lab));
}

static void test_a_point_crosses_with_any_bytes(void **state G_GNUC_UNUSED)
{
    g_autoptr(Point) point = point_parse("v1 cc=gcc target= env=A=1", NULL), copy = point_new();
    g_autoptr(GBytes) content = g_bytes_new("a\0\n\xff", 4);
    point_set(&point->flags, "-D\xff\n");
    point->other = point_parse("cc=clang", NULL);
    point->edits = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_bytes_unref);
    g_hash_table_insert(point->edits, g_strdup("edited\xfe.c"), g_bytes_ref(content));
    g_hash_table_insert(point->edits, g_strdup("removed.c"), NULL);

    g_autoptr(GVariant) packed = g_variant_ref_sink(wire_pack(POINT_FIELDS, point));
    wire_unpack(POINT_FIELDS, packed, copy);
    assert_int_equal(point_differences(point, copy), 0);
    assert_null(copy->kernel);
    assert_string_equal(copy->other->cc, "clang");
    assert_true(g_bytes_equal(g_hash_table_lookup(copy->edits, "edited\xfe.c"), content));
    assert_true(g_hash_table_contains(copy->edits, "removed.c"));
    assert_null(g_hash_table_lookup(copy->edits, "removed.c"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_tables_have_every_member),
        cmocka_unit_test(test_a_point_crosses_with_any_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
