/* Every reader takes any bytes, keeps the promises of reader.h, and finds the same however they are cut. */
#include "tests/support/reading.h"

#include <stdint.h>

static const char *const PATTERNS[] = {
    "(?<kernel>\\w+): (?<value>[\\d.]+) (?<unit>\\w+)",
    "(?<value>\\S+)(?: (?<allocations>\\d+) (?<bytes>.*))?$",
    "^(?<kernel>.+)\\n\\s+(?<rate>[\\d.]+)",
};

static GPtrArray *every_format(void)
{
    GPtrArray *formats = g_ptr_array_new();
    g_autofree const char **names = format_names();
    for (const char **name = names; *name; name++)
        g_ptr_array_add(formats, format_new(*name, NULL, NULL));
    for (size_t i = 0; i < G_N_ELEMENTS(PATTERNS); i++)
        g_ptr_array_add(formats, format_new(NULL, PATTERNS[i], NULL));
    return formats;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static GPtrArray *formats;
    if (!formats)
        formats = every_format();
    g_autoptr(GRand) random = g_rand_new_with_seed(size);
    for (guint i = 0; i < formats->len; i++) {
        g_autofree char *whole = reading_of(formats->pdata[i], NULL, (const char *)data, size, NULL);
        g_autofree char *cut = reading_of(formats->pdata[i], NULL, (const char *)data, size, random);
        g_assert_cmpstr(whole, ==, cut);
    }
    return 0;
}
