/* Any text is a point or a named mistake, and a point that perfhunt prints can be pasted back. */
#include "core/config/point.h"

#include <stdint.h>

/* Only a commit's id is ever printed, and flags count by their words. */
static void assert_same(Point *point, Point *again)
{
    g_auto(GStrv) flags = flags_split(point->flags ? point->flags : "");
    g_auto(GStrv) flags_again = flags_split(again->flags ? again->flags : "");
    g_assert_cmpstrv(flags, flags_again);
    g_assert_cmpuint(point_differences(point, again) & ~(1U << AXIS_REVISION | 1U << AXIS_FLAGS), ==, 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
    g_autoptr(GError) error = NULL;
    g_autoptr(Point) point = point_parse(text, &error);
    g_assert_true(!point != !error);
    if (!point)
        return 0;
    g_autofree char *words = point_words(point, ~(1U << AXIS_REVISION));
    g_autoptr(Point) again = point_parse(words, &error);
    g_assert_no_error(error);
    assert_same(point, again);
    for (int is_arm = 0; point->target && is_arm < 2; is_arm++)
        g_strfreev(target_options(point->target, is_arm));
    return 0;
}
