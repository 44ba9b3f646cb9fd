#include "core/config/syntax.h"

#include "core/config/error.h"
#include "core/config/suggest.h"

#include <string.h>

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(yaml_event_t, yaml_event_delete)

/* libyaml says what it expected; `cure` says what the writer most likely did. The first row that fits is taken. */
static const struct {
    const char *words; /* in libyaml's context or problem */
    const char *cure;
} cures[] = {
    {"scanning an alias", "a leading * starts an alias in YAML, so quote the pattern: '*.c'"},
    {"tab character", "indent with spaces, not tabs"},
    {"cannot start any token", "indent with spaces, not tabs, and quote a value that starts with @, ` or %"},
    {"escape", "a backslash starts an escape inside \"...\", so use '...', and / between folders"},
    {"hexdecimal", "a backslash starts an escape inside \"...\", so use '...', and / between folders"},
    {"quoted scalar", "close the quote"},
    {"a tag", "quote a value that starts with !"},
    {"duplicate anchor", "give each &anchor its own name"},
    {"flow", "close the bracket, put commas between values, and quote a value that holds any of [ ] { } : #"},
    {"mapping values", "check the indentation, write each key as 'key: value', and quote a value that holds ': '"},
    {"simple key", "write each key as 'key: value', with a space after the colon"},
    {"", "check the indentation, and that any quotes enclose the whole value"},
};

typedef struct {
    GHashTable *anchor_bytes; /* for each finished anchor, what an alias of it adds */
    GPtrArray *open_anchors;  /* for each open list or mapping, its anchor or NULL */
    size_t open_at_bytes[SYNTAX_MAX_DEPTH];
    size_t expanded_bytes;
    int aliases;
    int documents;
} Tally;

static size_t line_at_offset(const GString *text, size_t offset)
{
    size_t line = 1;
    for (size_t i = 0; i < MIN(offset, text->len); i++)
        line += text->str[i] == '\n';
    return line;
}

/* Whether the line that libyaml numbers `index` is free of the marks of pasting, which it cannot name. */
static bool check_pasting(const char *name, const GString *text, size_t index, GError **error)
{
    g_auto(GStrv) lines = g_strsplit(text->str, "\n", -1);
    const char *line = index < g_strv_length(lines) ? g_strstrip(lines[index]) : "";
    bool ok = g_str_has_prefix(line, "```") ? error_set(error, "``` is Markdown's code fence; delete this line")
                                            : suggest_check_typing(line, error);
    g_prefix_error(error, "%s:%zu: ", name, index + 1);
    return ok;
}

bool syntax_fail(const char *name, const GString *text, const yaml_parser_t *parser, GError **error)
{
    if (parser->error == YAML_READER_ERROR)
        return error_set(error, "%s:%zu: %s; save the file as UTF-8 text", name,
                         line_at_offset(text, parser->problem_offset), parser->problem);
    if ((parser->context && !check_pasting(name, text, parser->context_mark.line, error)) ||
        !check_pasting(name, text, parser->problem_mark.line, error))
        return false;

    g_autofree char *problem = parser->context ? g_strdup_printf("%s, %s that starts on line %zu", parser->problem,
                                                                 parser->context, parser->context_mark.line + 1)
                                               : g_strdup(parser->problem ? parser->problem : "out of memory");
    size_t row = 0;
    while (!strstr(problem, cures[row].words))
        row++;
    return error_set(error, "%s:%zu: not valid YAML: %s (%s)", name, parser->problem_mark.line + 1, cures[row].cure,
                     problem);
}

static bool check_tag(const yaml_char_t *tag, GError **error)
{
    if (tag && !g_str_has_prefix((const char *)tag, "tag:yaml.org,"))
        return error_set(error, "YAML reads '%s' as a tag; quote a command, and list files to leave out in 'exclude'",
                         tag);
    return true;
}

static void finish_anchor(Tally *tally, const char *anchor, size_t start_bytes)
{
    if (!anchor)
        return;
    g_hash_table_insert(tally->anchor_bytes, g_strdup(anchor), GSIZE_TO_POINTER(tally->expanded_bytes - start_bytes));
    tally->aliases++;
}

static bool count_scalar(Tally *tally, const yaml_event_t *event, GError **error)
{
    const char *text = (const char *)event->data.scalar.value;
    size_t start_bytes = tally->expanded_bytes;

    if (strlen(text) != event->data.scalar.length)
        return error_set(error, "a value holds a NUL character; use '...' around a backslash, not \"...\"");
    if (event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE && !suggest_check_typing(text, error))
        return false;
    tally->expanded_bytes += event->data.scalar.length + 1;
    finish_anchor(tally, (const char *)event->data.scalar.anchor, start_bytes);
    return check_tag(event->data.scalar.tag, error);
}

static bool count_alias(Tally *tally, const char *anchor, GError **error)
{
    size_t bytes = GPOINTER_TO_SIZE(g_hash_table_lookup(tally->anchor_bytes, anchor));

    if (bytes == 0)
        return error_set(error, "*%s is an alias, but no &%s ends before it; if it is a pattern, quote it: '*%s'",
                         anchor, anchor, anchor);
    tally->expanded_bytes += bytes;
    tally->aliases++;
    return true;
}

static bool count_opening(Tally *tally, const yaml_char_t *anchor, const yaml_char_t *tag, GError **error)
{
    if (tally->open_anchors->len == SYNTAX_MAX_DEPTH)
        return error_set(error, "nested more than %d deep; look for brackets left open", SYNTAX_MAX_DEPTH);
    tally->open_at_bytes[tally->open_anchors->len] = tally->expanded_bytes++;
    g_ptr_array_add(tally->open_anchors, g_strdup((const char *)anchor));
    return check_tag(tag, error);
}

static void count_closing(Tally *tally)
{
    guint innermost = tally->open_anchors->len - 1;
    finish_anchor(tally, tally->open_anchors->pdata[innermost], tally->open_at_bytes[innermost]);
    g_ptr_array_remove_index(tally->open_anchors, innermost);
}

static bool count_event(Tally *tally, const yaml_event_t *event, GError **error)
{
    switch (event->type) {
    case YAML_DOCUMENT_START_EVENT:
        return tally->documents++ == 0 || error_set(error, "a second document starts here; remove the '---'");
    case YAML_SCALAR_EVENT:
        return count_scalar(tally, event, error);
    case YAML_ALIAS_EVENT:
        return count_alias(tally, (const char *)event->data.alias.anchor, error);
    case YAML_SEQUENCE_START_EVENT:
        return count_opening(tally, event->data.sequence_start.anchor, event->data.sequence_start.tag, error);
    case YAML_MAPPING_START_EVENT:
        return count_opening(tally, event->data.mapping_start.anchor, event->data.mapping_start.tag, error);
    case YAML_SEQUENCE_END_EVENT:
    case YAML_MAPPING_END_EVENT:
        count_closing(tally);
        return true;
    default:
        return true;
    }
}

static bool check_totals(const Tally *tally, GError **error)
{
    if (tally->aliases > SYNTAX_MAX_ALIASES)
        return error_set(error, "more than %d anchors and aliases; write the values out", SYNTAX_MAX_ALIASES);
    if (tally->expanded_bytes > SYNTAX_MAX_EXPANDED_BYTES)
        return error_set(error, "aliases expand the file past %d KiB; use fewer aliases of aliases",
                         SYNTAX_MAX_EXPANDED_BYTES / 1024);
    return true;
}

bool syntax_check(const char *name, const GString *text, GError **error)
{
    g_autoptr(GHashTable) anchor_bytes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) open_anchors = g_ptr_array_new_with_free_func(g_free);
    Tally tally = {.anchor_bytes = anchor_bytes, .open_anchors = open_anchors};
    g_auto(yaml_parser_t) parser = {0};

    yaml_parser_initialize(&parser);
    yaml_parser_set_input_string(&parser, (const guchar *)text->str, text->len);
    for (;;) {
        g_auto(yaml_event_t) event = {0};
        if (!yaml_parser_parse(&parser, &event))
            return syntax_fail(name, text, &parser, error);
        if (event.type == YAML_STREAM_END_EVENT)
            return true;
        if (!count_event(&tally, &event, error) || !check_totals(&tally, error)) {
            g_prefix_error(error, "%s:%zu: ", name, event.start_mark.line + 1);
            return false;
        }
    }
}
