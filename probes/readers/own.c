#include "probes/readers/own.h"

#include "probes/process.h"
#include "probes/text.h"

#include <math.h>

/* Text that does not end is searched a window at a time. Windows overlap by the longest match that is sure to be
 * found. */
enum { WINDOW = 32768, OVERLAP = 4096, LONGEST_WORD = 40 };

/* The groups that can hold the value, and the unit that each implies. */
static const struct {
    const char *group, *unit;
} VALUES[] = {{"value", NULL}, {"ns", "ns"}, {"us", "us"}, {"ms", "ms"}, {"seconds", "s"}, {"rate", "/s"}};

struct Own {
    Sheet *sheet;
    Pattern *pattern;
    bool spans_lines;
    GString *window;
    size_t searched; /* the bytes before this are there only for ^, \b and look-behind */
};

Pattern *own_pattern_new(const char *source, GError **error)
{
    g_autoptr(Pattern) pattern = pattern_new(source, error);
    if (!pattern)
        return NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(VALUES); i++)
        if (pattern_has_group(pattern, VALUES[i].group))
            return g_steal_pointer(&pattern);
    g_set_error(error, PROBE_ERROR, PROBE_FAILED,
                "the pattern '%s' has no group named 'value'; name its groups as in "
                "'(?<kernel>\\w+): (?<value>[\\d.]+) (?<unit>\\S+)'",
                source);
    return NULL;
}

Own *own_new(Sheet *sheet, Pattern *pattern, const char *source)
{
    Own *own = g_new(Own, 1);
    /* A line break within brackets, as in [^\n], is not one that must be crossed. */
    static const char SPELLS_BREAK[] =
        "^(?:\\[\\^?+\\]?+(?:\\\\.|[^]])*+\\]|\\\\[^nR]|[^\\\\\\n])*+(?:\\\\[nR]|\\n(?!$))|"
        "\\(\\?[a-z]*s[a-z]*[:)]";
    *own = (Own){.sheet = sheet,
                 .pattern = pattern,
                 .spans_lines = text_matches(SPELLS_BREAK, source),
                 .window = g_string_new("")};
    return own;
}

void own_free(Own *own)
{
    if (!own)
        return;
    g_string_free(own->window, TRUE);
    g_free(own);
}

static bool is_in_number(char c)
{
    return g_ascii_isdigit(c) || (c && strchr(".,eE+-", c));
}

/* [\d.]+ alone would read "1,250" as 250 and "1.5e-3" as 3. Where the pattern says nothing of what stands beside the
 * value, the value is the whole number. */
static Span whole_number(Span value, Span match, Span text)
{
    const char *start = value.start, *end = span_end(value);
    while (value.start == match.start && start > text.start && value.start - start < LONGEST_WORD &&
           is_in_number(start[-1]))
        start--;
    while (span_end(value) == span_end(match) && end < span_end(text) && end - span_end(value) < LONGEST_WORD &&
           is_in_number(*end))
        end++;
    while (start < value.start && !g_ascii_isdigit(*start))
        start++;
    while (end > span_end(value) && !g_ascii_isdigit(end[-1]))
        end--;
    Span whole = {start, end - start};
    return isnan(number_read(whole)) ? value : whole;
}

/* The unit that the text at `start` begins with: the first one, two or three words that make one. */
static Unit unit_at(const char *start, Span text)
{
    Unit unit = {0};
    const char *end = start;
    for (int words = 0; words < 3 && !unit.scale; words++) {
        while (end < span_end(text) && end - start < LONGEST_WORD && *end == ' ')
            end++;
        while (end < span_end(text) && end - start < LONGEST_WORD &&
               (g_ascii_isalpha(*end) || *end == '/' || *end == '_' || *end & 0x80))
            end++;
        unit = unit_read((Span){start, end - start});
    }
    return unit;
}

/* (?<unit>\w+) takes only the "MB" of "MB/s", and a pattern may leave the unit out. */
static Unit unit_of(Span unit, Span value, Span text)
{
    if (!unit.size) {
        Unit following = unit_at(span_end(value), text);
        return following.scale ? following : (Unit){.scale = 1};
    }
    Unit captured = unit_read(unit);
    return captured.scale ? captured : unit_at(unit.start, text);
}

static void read_match(Own *own, Span text)
{
    Sheet *sheet = own->sheet;
    row_opens(sheet, own->pattern);
    for (size_t i = 0; i < G_N_ELEMENTS(VALUES); i++) {
        Span value = pattern_group(own->pattern, VALUES[i].group), unit = pattern_group(own->pattern, "unit");
        if (!value.start)
            continue;
        value = whole_number(value, pattern_matched(own->pattern), text);
        sheet->value = number_read(value);
        sheet->unit = VALUES[i].unit ? unit_read(span_of(VALUES[i].unit)) : unit_of(unit, value, text);
        if (VALUES[i].unit && sheet->unit.is_rate && unit_of(unit, value, text).is_rate)
            sheet->unit = unit_of(unit, value, text);
        sheet->has_value = sheet->unit.scale != 0;
        if (!sheet->has_value && !sheet->advice->len)
            g_string_printf(sheet->advice,
                            "the pattern matches, but '%.*s' is no unit of time (ns, us, ms, s) or rate (MB/s, ops/s)",
                            (int)unit.size, unit.start);
        break;
    }
    sheet_close(sheet);
}

/* Reads the matches that start before `limit`, and returns where the next search starts. */
static size_t search(Own *own, size_t limit)
{
    Span text = {own->window->str, own->window->len};
    size_t from = own->searched;
    while (from < limit && !own->sheet->error) {
        MatchOutcome outcome = pattern_find(own->pattern, text, from);
        if (outcome == MATCH_TOO_COSTLY)
            g_set_error(&own->sheet->error, PROBE_ERROR, PROBE_FAILED,
                        "the pattern backtracks too much on line %zu of the output; simplify it, and avoid a repeat "
                        "within a repeat such as (a+)+",
                        own->sheet->line_number);
        if (outcome != MATCH_FOUND || pattern_matched(own->pattern).start >= text.start + limit)
            break;
        read_match(own, text);
        from = span_end(pattern_matched(own->pattern)) - text.start;
    }
    return MAX(from, limit);
}

static size_t start_of_character(const GString *text, size_t at)
{
    while (at && (text->str[at] & 0xC0) == 0x80)
        at--;
    return at;
}

void own_feed(Own *own, Span text, bool ends_line)
{
    g_string_append_len(own->window, text.start, text.size);
    if (ends_line && !own->spans_lines) {
        own_finish(own);
        return;
    }
    if (ends_line)
        g_string_append_c(own->window, '\n');
    if (own->window->len < WINDOW)
        return;
    size_t next = search(own, start_of_character(own->window, own->window->len - OVERLAP));
    size_t dropped = start_of_character(own->window, next - LONGEST_WORD);
    g_string_erase(own->window, 0, dropped);
    own->searched = next - dropped;
}

void own_finish(Own *own)
{
    search(own, own->window->len);
    g_string_truncate(own->window, 0);
    own->searched = 0;
}
