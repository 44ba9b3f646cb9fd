/* Any text passes for the output of objdump and for a compiler's remarks, and the profile made from it can travel. */
#include "probes/profile/listing.h"

static void add_listing(Profile *profile, const Location *location, const char *text, bool is_arm)
{
    Listing *listing = profile_add_listing(profile, is_arm);
    listing_parse(profile, listing, text);
    for (guint i = 0; i < listing->instructions->len; i++) {
        Instruction *instruction = &g_array_index(listing->instructions, Instruction, i);
        g_assert_true(*instruction->text && g_utf8_validate(instruction->text, -1, NULL));
        g_assert_cmpint(listing_find(listing, instruction->address + 1), <, (int)listing->instructions->len);
        instruction->location = location;
    }
    if (!listing->instructions->len)
        g_ptr_array_remove(profile->listings, listing);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
    g_autoptr(Profile) profile = profile_new();
    Location *location = profile_add_location(profile, "program", 0);
    g_array_append_vals(location->frames, &(Frame){.function = "sum", .file = "sum.c", .line = 4}, 1);
    add_listing(profile, location, text, false);
    add_listing(profile, location, text, true);
    remarks_parse(profile, text);

    g_autofree char *written = profile_write(profile);
    g_autoptr(Profile) read = profile_read(written);
    g_assert_nonnull(read);
    g_autofree char *again = profile_write(read);
    g_assert_cmpstr(written, ==, again);
    return 0;
}
