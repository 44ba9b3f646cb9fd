#include "probes/reader.h"

#include "probes/process.h"
#include "probes/readers/harness.h"
#include "probes/readers/lines.h"
#include "probes/readers/own.h"

enum { SHOWN_LINES = 12, SHOWN_CHARACTERS = 160 };

static const Harness *const HARNESSES[] = {
    &GOOGLE_BENCHMARK, &HYPERFINE, &GO,     &CRITERION,      &LIBTEST,    &CATCH2, &NANOBENCH,
    &PYTEST_BENCHMARK, &PYPERF,    &TIMEIT, &BENCHMARKTOOLS, &CHAIRMARKS, &MOJO,
};

static const Harness OWN_PATTERN = {.rules = (const Rule[]){{0}}};

struct Format {
    const Harness *harness;
    GPtrArray *patterns; /* one for each rule */
    Pattern *own;        /* or NULL */
    char *own_source;
};

struct Reader {
    const Format *format;
    Lines lines;
    Sheet *sheet;
    Fields *fields; /* or NULL */
    Own *own;       /* or NULL */
    GString *start; /* of the output, indented */
    size_t lines_shown;
};

const char **format_names(void)
{
    const char **names = g_new0(const char *, G_N_ELEMENTS(HARNESSES) + 1);
    for (size_t i = 0; i < G_N_ELEMENTS(HARNESSES); i++)
        names[i] = HARNESSES[i]->name;
    return names;
}

static const Harness *harness_named(const char *name, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(HARNESSES); i++)
        if (g_str_equal(name, HARNESSES[i]->name))
            return HARNESSES[i];
    g_autofree const char **names = format_names();
    g_autofree char *all = g_strjoinv(", ", (char **)names);
    g_set_error(error, PROBE_ERROR, PROBE_FAILED, "there is no reader '%s'; give a pattern, or one of: %s", name, all);
    return NULL;
}

Format *format_new(const char *name, const char *pattern, GError **error)
{
    g_autoptr(Format) format = g_new0(Format, 1);
    format->patterns = g_ptr_array_new_with_free_func((GDestroyNotify)pattern_free);
    format->harness = name ? harness_named(name, error) : &OWN_PATTERN;
    if (!format->harness)
        return NULL;
    if (!name) {
        format->own_source = g_strdup(pattern);
        if (!(format->own = own_pattern_new(pattern, error)))
            return NULL;
    }
    for (const Rule *rule = format->harness->rules; rule->pattern; rule++) {
        Pattern *compiled = pattern_new(rule->pattern, error);
        if (!compiled)
            return NULL;
        g_ptr_array_add(format->patterns, compiled);
    }
    return g_steal_pointer(&format);
}

void format_free(Format *format)
{
    if (!format)
        return;
    g_ptr_array_unref(format->patterns);
    pattern_free(format->own);
    g_free(format->own_source);
    g_free(format);
}

bool format_can_select(const Format *format)
{
    return format->harness->steer;
}

char **format_environment(const Format *format, const char *kernel, double run_s)
{
    g_autoptr(GStrvBuilder) settings = g_strv_builder_new();
    if (format->harness->steer)
        format->harness->steer(settings, kernel, run_s);
    return g_strv_builder_end(settings);
}

char *format_narrow(const Format *format, const char *regex)
{
    bool is_plain = g_regex_match_simple("^\\^?\\w(\\w|[/:]|\\|\\w|\\.\\*?)*\\z", regex, G_REGEX_RAW, 0);
    return format->harness->filter_variable && is_plain
               ? g_strconcat(format->harness->filter_variable, "=", regex, NULL)
               : NULL;
}

static void remember_start(Reader *reader, Span line)
{
    if (reader->lines_shown > SHOWN_LINES || !span_trim(line).size)
        return;
    if (reader->lines_shown++ == SHOWN_LINES)
        line = span_of("...");
    bool is_cut = g_utf8_strlen(line.start, line.size) > SHOWN_CHARACTERS;
    int size = is_cut ? g_utf8_offset_to_pointer(line.start, SHOWN_CHARACTERS) - line.start : (int)line.size;
    g_string_append_len(g_string_append(reader->start, "\n    "), line.start, size);
    g_string_append(reader->start, is_cut ? "..." : "");
}

/* A line that takes a rule past its limits is none that the harness wrote. */
static void apply_rules(Reader *reader, Span line)
{
    const Format *format = reader->format;
    reader->sheet->line = line;
    for (guint i = 0; i < format->patterns->len; i++) {
        const Rule *rule = &format->harness->rules[i];
        Pattern *pattern = format->patterns->pdata[i];
        for (size_t from = 0; pattern_find(pattern, line, from) == MATCH_FOUND;) {
            rule->action(reader->sheet, pattern);
            if (!g_str_has_prefix(rule->pattern, "\\G"))
                break;
            from = span_end(pattern_matched(pattern)) - line.start;
        }
    }
}

static void read_text(void *data, Span text, bool starts_line, bool ends_line)
{
    Reader *reader = data;
    if (starts_line) {
        reader->sheet->line_number++;
        remember_start(reader, text);
    }
    if (starts_line && ends_line)
        apply_rules(reader, text);
    if (reader->fields)
        fields_feed(reader->fields, text, ends_line);
    if (reader->own)
        own_feed(reader->own, text, ends_line);
}

Reader *reader_new(const Format *format, char *const *names)
{
    Reader *reader = g_new0(Reader, 1);
    reader->format = format;
    reader->lines.action = read_text;
    reader->lines.data = reader;
    reader->sheet = sheet_new(names, format->harness->state_size);
    reader->start = g_string_new("");
    if (format->harness->read_field)
        reader->fields = fields_new(reader->sheet, format->harness->read_field);
    if (format->own)
        reader->own = own_new(reader->sheet, format->own, format->own_source);
    return reader;
}

void reader_free(Reader *reader)
{
    if (!reader)
        return;
    own_free(reader->own);
    fields_free(reader->fields);
    sheet_free(reader->sheet);
    g_string_free(reader->start, TRUE);
    g_free(reader);
}

void reader_feed(Reader *reader, const char *bytes, size_t size)
{
    if (!reader->sheet->error)
        lines_feed(&reader->lines, bytes, size);
}

double result_own_ns(const Result *result, double blocked_ns)
{
    bool has_cpu_time = result->calls > 0 && result->cpu_ns > 0;
    return has_cpu_time ? MIN(result->ns, result->cpu_ns + MAX(blocked_ns, 0) / result->calls) : result->ns;
}

static void explain_no_result(const Reader *reader, GError **error)
{
    const Format *format = reader->format;
    g_autoptr(GString) message = g_string_new("");
    if (format->own)
        g_string_printf(message, "the pattern '%s' finds no result in the output", format->own_source);
    else
        g_string_printf(message, "there is no %s result in the output", format->harness->name);
    const char *advice = reader->sheet->advice->len ? reader->sheet->advice->str : format->harness->advice;
    if (advice)
        g_string_append_printf(message, " (%s)", advice);
    g_string_append(message, reader->start->len ? ". It starts:" : ", which is empty");
    g_set_error(error, PROBE_ERROR, PROBE_FAILED, "%s%s", message->str, reader->start->str);
}

GArray *reader_finish(Reader *reader, GError **error)
{
    Sheet *sheet = reader->sheet;
    lines_finish(&reader->lines);
    if (reader->own)
        own_finish(reader->own);
    sheet_close(sheet);
    if (sheet->error) {
        g_propagate_error(error, g_error_copy(sheet->error));
        return NULL;
    }
    g_autoptr(GArray) results = tally_results(sheet->tally, sheet->suffix->str);
    if (results->len)
        return g_steal_pointer(&results);
    explain_no_result(reader, error);
    return NULL;
}
