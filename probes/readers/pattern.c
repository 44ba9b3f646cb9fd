#include "probes/readers/pattern.h"

#include "probes/process.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

enum { MATCH_LIMIT = 1000000, MEMORY_LIMIT_KIB = 4096, FIRST_STACK_KIB = 32 };

struct Pattern {
    pcre2_code *code;
    pcre2_match_context *limits;
    pcre2_jit_stack *stack;
    pcre2_match_data *match;
    const char *text;
    uint32_t shortest_match;
};

Span span_of(const char *text)
{
    return (Span){text, strlen(text)};
}

const char *span_end(Span span)
{
    return span.start + span.size;
}

Span span_trim(Span span)
{
    while (span.size && g_ascii_isspace(span.start[0]))
        span.start++, span.size--;
    while (span.size && g_ascii_isspace(span.start[span.size - 1]))
        span.size--;
    return span;
}

bool span_is(Span span, const char *text)
{
    return span.size == strlen(text) && span_ends_with(span, text);
}

bool span_ends_with(Span span, const char *text)
{
    size_t size = strlen(text);
    return span.start && span.size >= size && memcmp(span.start + span.size - size, text, size) == 0;
}

void span_assign(GString *string, Span span)
{
    g_string_append_len(g_string_truncate(string, 0), span.start, span.size);
}

Pattern *pattern_new(const char *source, GError **error)
{
    /* With UCP, \w takes both micro signs. \C could split a character, which matching does not check for. */
    uint32_t options = PCRE2_UTF | PCRE2_UCP | PCRE2_NEVER_BACKSLASH_C | PCRE2_MULTILINE | PCRE2_DUPNAMES;
    int problem;
    size_t offset;
    pcre2_code *code = pcre2_compile((PCRE2_SPTR)source, PCRE2_ZERO_TERMINATED, options, &problem, &offset, NULL);
    if (!code) {
        PCRE2_UCHAR reason[256];
        pcre2_get_error_message(problem, reason, sizeof reason);
        g_set_error(error, PROBE_ERROR, PROBE_FAILED, "the pattern '%s' is not valid at offset %zu: %s", source, offset,
                    (char *)reason);
        return NULL;
    }
    pcre2_jit_compile(code, PCRE2_JIT_COMPLETE);

    Pattern *pattern = g_new0(Pattern, 1);
    pattern->code = code;
    pattern->match = pcre2_match_data_create_from_pattern(code, NULL);
    pattern->limits = pcre2_match_context_create(NULL);
    pattern->stack = pcre2_jit_stack_create((size_t)FIRST_STACK_KIB << 10, (size_t)MEMORY_LIMIT_KIB << 10, NULL);
    pcre2_jit_stack_assign(pattern->limits, NULL, pattern->stack);
    pcre2_set_match_limit(pattern->limits, MATCH_LIMIT);
    pcre2_set_heap_limit(pattern->limits, MEMORY_LIMIT_KIB);
    pcre2_pattern_info(code, PCRE2_INFO_MINLENGTH, &pattern->shortest_match);
    return pattern;
}

void pattern_free(Pattern *pattern)
{
    if (!pattern)
        return;
    pcre2_match_data_free(pattern->match);
    pcre2_match_context_free(pattern->limits);
    pcre2_jit_stack_free(pattern->stack);
    pcre2_code_free(pattern->code);
    g_free(pattern);
}

bool pattern_has_group(const Pattern *pattern, const char *name)
{
    return pcre2_substring_number_from_name(pattern->code, (PCRE2_SPTR)name) != PCRE2_ERROR_NOSUBSTRING;
}

MatchOutcome pattern_find(Pattern *pattern, Span text, size_t from)
{
    if (text.size - from < pattern->shortest_match)
        return MATCH_NONE;
    pattern->text = text.start;
    int outcome = pcre2_match(pattern->code, (PCRE2_SPTR)text.start, text.size, from,
                              PCRE2_NO_UTF_CHECK | PCRE2_NOTEMPTY, pattern->match, pattern->limits);
    return outcome >= 0 ? MATCH_FOUND : outcome == PCRE2_ERROR_NOMATCH ? MATCH_NONE : MATCH_TOO_COSTLY;
}

static Span numbered_group(const Pattern *pattern, size_t number)
{
    const size_t *ends = pcre2_get_ovector_pointer(pattern->match) + 2 * number;
    return ends[0] == PCRE2_UNSET ? (Span){0} : (Span){pattern->text + ends[0], ends[1] - ends[0]};
}

Span pattern_matched(const Pattern *pattern)
{
    return numbered_group(pattern, 0);
}

Span pattern_group(const Pattern *pattern, const char *name)
{
    PCRE2_SPTR first, last;
    int entry_size = pcre2_substring_nametable_scan(pattern->code, (PCRE2_SPTR)name, &first, &last);
    if (entry_size < 0)
        return (Span){0};
    /* Alternatives may share a name. An entry starts with its group's number, high byte first. */
    for (PCRE2_SPTR entry = first; entry <= last; entry += entry_size) {
        Span group = numbered_group(pattern, entry[0] << 8 | entry[1]);
        if (group.start)
            return group;
    }
    return (Span){0};
}
