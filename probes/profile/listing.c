#include "probes/profile/listing.h"

#include "probes/text.h"

enum { LONGEST_LINE = 2000, MOST_REMARKS = 400 };

char *listing_plain_name(const char *symbol)
{
    char *name = text_capture(
        "^(.+?)(?:\\.(?:isra|constprop|part|cold|lto_priv|llvm|localalias|specialized|__uniq|\\d+)\\b|@|\\+0x)",
        symbol);
    return name ? name : g_strdup(symbol);
}

/* With single spaces, and without the comment or the prefixes that only pad. */
static char *tidy(const char *raw, bool is_arm)
{
    const char *comment = strstr(raw, is_arm ? "//" : " #"), *end = comment ? comment : raw + strlen(raw);
    GString *text = g_string_new(NULL);
    for (const char *at = raw; at < end; at++)
        if (!g_ascii_isspace(*at))
            g_string_append_c(text, *at);
        else if (text->len && text->str[text->len - 1] != ' ')
            g_string_append_c(text, ' ');
    g_autofree char *padding = text_capture("^((?:(?:cs|ds|data16|notrack|bnd|addr32|repz(?= ret)) )+)", text->str);
    g_string_erase(text, 0, padding ? (gssize)strlen(padding) : 0);
    return g_strchomp(g_string_free(text, FALSE));
}

/* "call 1040 <malloc@plt>" keeps the name; a jump within the function and the address of data keep nothing. */
static char *take_target(const char *text, const char *function, uint64_t *target)
{
    g_autofree char *address = text_capture("[ ,](?:0x)?([0-9a-f]+) <.*>$", text),
                    *symbol = text_capture("[ ,](?:0x)?[0-9a-f]+ <(.*)>$", text),
                    *head = text_capture("^(.*?[ ,])(?:0x)?[0-9a-f]+ <.*>$", text);
    if (!address) {
        address = text_capture("^(?:j\\w+|callq?|bl?|b\\.\\w+|[ct]bn?z .*,) 0x([0-9a-f]+)$", text);
        *target = address ? g_ascii_strtoull(address, NULL, 16) : 0;
        return g_strndup(text, strlen(text) - (address ? strlen(address) + strlen(" 0x") : 0));
    }
    g_autofree char *name = listing_plain_name(symbol);
    bool is_data = text_matches("^(adrp?|ldr\\w*) ", text);
    bool is_named = !is_data && !strstr(symbol, "+0x") && !strstr(symbol, "-0x") &&
                    (!g_str_equal(name, function) || text_matches("^(callq?|bl) ", text));
    *target = is_data ? 0 : g_ascii_strtoull(address, NULL, 16);
    return g_strchomp(g_strconcat(head, is_named ? name : "", NULL));
}

static void drop_displacement(char *text)
{
    char *base = strstr(text, "(%rip)"), *start = base;
    while (start && start > text && !strchr(" ,*", start[-1]))
        start--;
    if (base)
        memmove(start, base, strlen(base) + 1);
}

static void add_instruction(Profile *profile, Listing *listing, const char *line, const char *function)
{
    char *rest;
    Instruction one = {.address = g_ascii_strtoull(line, &rest, 16)};
    if (rest == line || !g_str_has_prefix(rest, ":\t"))
        return;
    g_autofree char *tidied = tidy(rest + 2, listing->is_arm), *text = take_target(tidied, function, &one.target);
    drop_displacement(text);
    one.text = profile_keep(profile, text);
    if (*text)
        g_array_append_val(listing->instructions, one);
}

void listing_parse(Profile *profile, Listing *listing, const char *output)
{
    g_autofree char *function = g_strdup("");
    for (const char *at = output; *at && listing->instructions->len < LISTING_MOST_INSTRUCTIONS;) {
        size_t length = strcspn(at, "\n");
        g_autofree char *line = g_strndup(at, MIN(length, LONGEST_LINE));
        g_autofree char *heading = *at == ' ' ? NULL : text_capture("^[0-9a-f]+ <(.*)>:$", line);
        if (heading) {
            g_free(function);
            function = listing_plain_name(heading);
        } else
            add_instruction(profile, listing, line, function);
        at += length + (at[length] == '\n');
    }
}

const char *const *remarks_options(bool is_clang)
{
    static const char *const CLANG[] = {"-Rpass=inline|vectorize",        "-Rpass-missed=inline|loop-vectorize",
                                        "-Rpass-analysis=loop-vectorize", "-fno-caret-diagnostics",
                                        "-fno-color-diagnostics",         NULL};
    static const char *const GCC[] = {"-fopt-info-vec-inline-optimized-missed", NULL};
    return is_clang ? CLANG : GCC;
}

static char *line_key(const char *file, int line)
{
    return g_strdup_printf("%s:%d", basename(file), line);
}

/* A remark on a loop names the line of its head, which may have no instruction. */
static GHashTable *listed_lines(const Profile *profile)
{
    GHashTable *lines = text_set_new();
    for (guint i = 0; i < profile->listings->len; i++)
        for (guint j = 0; j < ((Listing *)profile->listings->pdata[i])->instructions->len; j++) {
            const Location *location = listing_at(profile->listings->pdata[i], j)->location;
            for (guint k = 0; k < location->frames->len; k++)
                for (int before = 0;
                     before < 2 && location_frame(location, k)->file && !location_frame(location, k)->is_library;
                     before++)
                    g_hash_table_add(
                        lines, line_key(location_frame(location, k)->file, location_frame(location, k)->line - before));
        }
    return lines;
}

void remarks_parse(Profile *profile, const char *errors)
{
    g_autoptr(GHashTable) lines = listed_lines(profile);
    g_autoptr(GHashTable) seen = text_set_new();
    g_auto(GStrv) all = text_capture_all("(?m)^([^:\\n]+:\\d+:\\d+: (?:remark|optimized|missed): .*)$", errors);
    for (char **one = all; *one && profile->remarks->len < MOST_REMARKS; one++) {
        g_autofree char *file = g_strndup(*one, strcspn(*one, ":"));
        int line = (int)g_ascii_strtoll(*one + strlen(file) + 1, NULL, 10);
        g_autofree char *key = line_key(file, line),
                        *text = text_capture("(?:remark|optimized|missed): +(.*?)(?: at callsite .*| \\[-R.*)?$", *one);
        bool is_noise =
            text_matches("\\bph_(?!kernel_)|clobbers memory|definition is unavailable|body not available", text);
        if (is_noise || !g_hash_table_contains(lines, key) || !g_hash_table_add(seen, g_strconcat(key, text, NULL)))
            continue;
        Remark remark = {profile_keep(profile, file), line, text_matches(": missed: |-Rpass-(missed|analysis)", *one),
                         profile_keep(profile, text)};
        g_array_append_val(profile->remarks, remark);
    }
}
