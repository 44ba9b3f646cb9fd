#include "core/remote/wire.h"

#include <setjmp.h>
#include <string.h>

#include <cmocka.h>

#if __has_builtin(__builtin_clear_padding)
static void expect_covered(const char *type, const Field *fields, char *members, size_t size)
{
    for (; fields->name; fields++)
        memset(members + fields->offset, 0, fields->size);
    for (size_t i = 0; i < size; i++)
        if (members[i])
            fail_msg("core/remote/wire.c lacks a row for the member of %s at offset %zu", type, i);
}

#define EXPECT_COVERED(type, fields)                                                                                   \
    do {                                                                                                               \
        type members;                                                                                                  \
        memset(&members, 0xff, sizeof members);                                                                        \
        __builtin_clear_padding(&members);                                                                             \
        expect_covered(#type, fields, (char *)&members, sizeof members);                                               \
    } while (0)
#else
#define EXPECT_COVERED(type, fields) (print_message("needs gcc 11's __builtin_clear_padding\n"), skip())
#endif

/* A member without a row would silently stay behind. */
static void test_the_tables_have_every_member(void **state G_GNUC_UNUSED)
{
    EXPECT_COVERED(Point, POINT_FIELDS);
    EXPECT_COVERED(Entry, ENTRY_FIELDS);
    EXPECT_COVERED(Order, ORDER_FIELDS);
    EXPECT_COVERED(Reading, READING_FIELDS);
    EXPECT_COVERED(LocalSettings, SETTINGS_FIELDS);
    EXPECT_COVERED(Commands, COMMANDS_FIELDS);
    EXPECT_COVERED(Lab, LAB_FIELDS);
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
