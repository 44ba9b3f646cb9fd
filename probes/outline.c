#include "probes/outline.h"

#include "probes/text.h"

typedef struct {
    enum { TOKEN_END, TOKEN_WORD, TOKEN_LITERAL, TOKEN_DIRECTIVE, TOKEN_MARK } kind;
    const char *start, *end;
} Token;

static bool is_word_byte(char byte)
{
    return g_ascii_isalnum(byte) || byte == '_' || byte == '$' || (byte & 0x80);
}

static const char *skip_comment(const char *at)
{
    if (at[0] == '/' && at[1] == '/')
        return strchrnul(at, '\n');
    if (at[0] != '/' || at[1] != '*')
        return at;
    const char *end = strstr(at + 2, "*/");
    return end ? end + 2 : strchr(at, '\0');
}

static const char *skip_space(const char *at)
{
    for (const char *before = NULL; at != before; at = skip_comment(at))
        for (before = at; g_ascii_isspace(*at) || *at == '\\';)
            at++;
    return at;
}

static const char *skip_quoted(const char *at)
{
    char quote = *at++;
    for (; *at && *at != quote && *at != '\n'; at++)
        at += at[0] == '\\' && at[1];
    return at + (*at == quote);
}

static const char *skip_directive(const char *at)
{
    while (*at && *at != '\n') {
        const char *next = *at == '"' ? skip_quoted(at) : skip_comment(at);
        if (*at == '\\')
            next = at + 1 + (at[1] == '\r' && at[2] == '\n' ? 2 : at[1] != '\0');
        at = MAX(next, at + 1);
    }
    return at;
}

/* Within a directive, '#' is a mark like any other. */
static Token token_at(const char *at, bool is_in_directive)
{
    at = skip_space(at);
    if (!*at)
        return (Token){TOKEN_END, at, at};
    if (*at == '#' && !is_in_directive)
        return (Token){TOKEN_DIRECTIVE, at, skip_directive(at)};
    if (*at == '"' || *at == '\'')
        return (Token){TOKEN_LITERAL, at, skip_quoted(at)};
    if (!is_word_byte(*at))
        return (Token){TOKEN_MARK, at, at + 1};
    bool is_number = g_ascii_isdigit(*at);
    const char *end = at;
    while (is_word_byte(*end) || (is_number && *end == '\''))
        end++;
    return (Token){is_number ? TOKEN_LITERAL : TOKEN_WORD, at, end};
}

static bool token_is(Token token, const char *text)
{
    size_t length = token.end - token.start;
    return length && *token.start == *text && strlen(text) == length && !memcmp(token.start, text, length);
}

static char token_mark(Token token)
{
    return token.kind == TOKEN_MARK ? *token.start : '\0';
}

static char *token_text(Token token)
{
    return g_strndup(token.start ? token.start : "", token.end - token.start);
}

/* Words whose parentheses hold no parameters. */
static bool is_decoration(Token token)
{
    static const char *const WORDS[] = {
        "__attribute__", "__attribute", "__asm__",  "__asm", "asm",        "__typeof__", "typeof",   "_Alignas",
        "alignas",       "noexcept",    "decltype", "throw", "__declspec", "_Atomic",    "requires", "sizeof"};
    for (size_t i = 0; i < G_N_ELEMENTS(WORDS); i++)
        if (token_is(token, WORDS[i]))
            return true;
    return false;
}

/* What has been seen of the part that is being read. */
typedef struct {
    const char *start;
    Token previous, function, last_word;
    int braces, parentheses;
    bool is_local, is_extern, is_gnu_inline, has_value, has_initialisers, is_scope, is_in_body;
    bool is_in_pointer;      /* the last outermost parenthesis opened with '*' */
    bool has_old_parameters; /* a word follows the parameters, as in a K&R definition */
} Reading;

/* Whether the word before `token` is the f of `f(int)`, `(f)(int)` or `(*f(int))(int)`. */
static bool follows_function_name(const Reading *reading, Token token)
{
    if (reading->previous.kind != TOKEN_WORD || is_decoration(reading->previous) || reading->has_value ||
        reading->has_initialisers)
        return false;
    char mark = token_mark(token), next = token_mark(token_at(token.end, false));
    if (reading->parentheses == 1)
        return reading->is_in_pointer ? mark == '(' : mark == ')' && next == '(';
    return !reading->parentheses && mark == '(' && !(reading->has_old_parameters && next == '*');
}

static void read_head(Reading *reading, Token token)
{
    char mark = token_mark(token);
    bool is_outermost = !reading->parentheses;
    if (follows_function_name(reading, token)) {
        reading->function = reading->previous;
        reading->has_old_parameters = false;
    }
    if (mark == '(' && is_outermost)
        reading->is_in_pointer = token_mark(token_at(token.end, false)) == '*';
    reading->parentheses = MAX(reading->parentheses + (mark == '(') - (mark == ')'), 0);
    reading->is_gnu_inline |= token_is(token, "__gnu_inline__") || token_is(token, "gnu_inline");
    if (!is_outermost)
        return;
    bool follows_parameters = reading->function.start && token_mark(reading->previous) == ')';
    reading->has_initialisers |= mark == ':' && follows_parameters;
    reading->has_value |= mark == '=' && !reading->is_scope;
    if (token.kind != TOKEN_WORD || is_decoration(token))
        return;
    reading->has_old_parameters |= follows_parameters;
    reading->is_local |= token_is(token, "static") || token_is(token, "typedef");
    reading->is_extern |= token_is(token, "extern");
    reading->is_scope |= token_is(token, "namespace");
    if (token_is(token, "operator")) {
        reading->function = token;
        reading->is_scope = reading->has_initialisers = true;
    }
    if (!reading->has_value)
        reading->last_word = token;
}

static guint64 hash_tokens(const char *start, const char *end)
{
    guint64 hash = 0xcbf29ce484222325;
    for (Token token = token_at(start, true); token.start < end; token = token_at(token.end, true)) {
        for (const char *at = token.start; at < token.end; at++)
            hash = (hash ^ (guchar)*at) * 0x100000001b3;
        hash *= 0x100000001b3;
    }
    return hash;
}

typedef struct {
    const char *text;
    GArray *parts;
    Reading reading;
    Reading old_style;  /* the last part that may be the head of a K&R definition */
    guint old_style_at; /* its index */
} Outline;

static void add_part(Outline *outline, PartKind kind, Token name, const char *start, const char *end, bool is_exported)
{
    Part part = {kind,       token_text(name), hash_tokens(start, end), start - outline->text, end - outline->text,
                 is_exported};
    g_array_append_val(outline->parts, part);
}

static void add_directive(Outline *outline, Token directive)
{
    Token word = token_at(directive.start + 1, true);
    bool is_macro = token_is(word, "define"), is_line_marker = word.kind == TOKEN_LITERAL;
    if (!is_line_marker)
        add_part(outline, is_macro ? PART_MACRO : PART_OTHER, is_macro ? token_at(word.end, true) : (Token){0},
                 directive.start, directive.end, false);
}

static void end_part(Outline *outline, const char *end)
{
    const Reading *reading = &outline->reading;
    bool is_prototype = reading->function.start && !reading->has_value && !reading->is_local;
    PartKind kind = reading->is_in_body ? PART_FUNCTION : is_prototype ? PART_PROTOTYPE : PART_OTHER;
    bool is_elsewhere = reading->is_extern && (reading->is_in_body ? reading->is_gnu_inline : !reading->has_value);
    if (reading->has_old_parameters && !reading->is_in_body) {
        outline->old_style = *reading;
        outline->old_style_at = outline->parts->len;
    }
    add_part(outline, kind, kind == PART_OTHER ? reading->last_word : reading->function, reading->start, end,
             !reading->is_local && !is_elsewhere);
    outline->reading = (Reading){0};
}

static void open_outer_brace(Outline *outline, Token brace)
{
    Reading *reading = &outline->reading;
    bool is_linkage = reading->is_extern && reading->previous.kind == TOKEN_LITERAL;
    if (is_linkage || (reading->is_scope && !reading->function.start)) {
        *reading = (Reading){0};
        return;
    }
    if (reading->start == brace.start && outline->old_style.start) {
        *reading = outline->old_style;
        g_array_set_size(outline->parts, outline->old_style_at);
    }
    outline->old_style = (Reading){0};
    reading->is_in_body = reading->function.start && !reading->has_value && !reading->parentheses;
    reading->braces = 1;
}

static void read_token(Outline *outline, Token token)
{
    Reading *reading = &outline->reading;
    char mark = token_mark(token);
    if (reading->braces) {
        reading->braces += (mark == '{') - (mark == '}');
        if (!reading->braces && reading->is_in_body)
            end_part(outline, token.end);
    } else if (reading->start || (mark != '}' && mark != ';')) {
        reading->start = reading->start ? reading->start : token.start;
        if (mark == '{')
            open_outer_brace(outline, token);
        else if (mark == ';')
            end_part(outline, token.end);
        else
            read_head(reading, token);
    }
    reading->previous = token;
}

static void part_clear(Part *part)
{
    g_free(part->name);
}

GArray *outline_read(const char *text)
{
    Outline outline = {.text = text, .parts = g_array_new(FALSE, FALSE, sizeof(Part))};
    g_array_set_clear_func(outline.parts, (GDestroyNotify)part_clear);
    Token token = token_at(text, false);
    for (; token.kind != TOKEN_END; token = token_at(token.end, false))
        if (token.kind != TOKEN_DIRECTIVE)
            read_token(&outline, token);
        else if (!outline.reading.start)
            add_directive(&outline, token);
    /* Branches of an #if can leave a brace open. What was swallowed belongs to no one function. */
    if (outline.reading.start)
        add_part(&outline, PART_OTHER, (Token){0}, outline.reading.start, token.end, true);
    return outline.parts;
}

void outline_add_mentions(const char *text, const Part *part, GHashTable *names)
{
    for (Token token = token_at(text + part->start, true); token.start < text + part->end;
         token = token_at(token.end, true))
        if (token.kind == TOKEN_WORD)
            g_hash_table_add(names, token_text(token));
}

/* Every word that is neither a function nor inside braces or a list of parameters. */
static void add_variables(const char *text, const Part *part, GHashTable *names)
{
    int braces = 0, parentheses = 0;
    bool is_pointer = false;
    for (Token token = token_at(text + part->start, false), next; token.start < text + part->end; token = next) {
        char mark = token_mark(token);
        next = token_at(token.end, false);
        braces += (mark == '{') - (mark == '}');
        parentheses += (mark == '(') - (mark == ')');
        if (mark == '(' || mark == ')')
            is_pointer = mark == '(' && parentheses == 1 && token_mark(next) == '*';
        if (token.kind == TOKEN_WORD && !braces && (!parentheses || is_pointer) && token_mark(next) != '(')
            g_hash_table_add(names, token_text(token));
    }
}

char **outline_definitions(const char *text)
{
    g_autoptr(GArray) parts = outline_read(text);
    g_autoptr(GHashTable) names = text_set_new();
    for (guint i = 0; i < parts->len; i++) {
        const Part *part = &g_array_index(parts, Part, i);
        if (part->is_exported && part->kind == PART_FUNCTION)
            g_hash_table_add(names, g_strdup(part->name));
        else if (part->is_exported)
            add_variables(text, part, names);
    }
    g_autofree const char **sorted = text_sorted_keys(names);
    return g_strdupv((char **)sorted);
}

bool outline_has_hidden_effects(const char *text)
{
    return text_matches("(?:__attribute(?:__)?\\s*\\(\\s*\\((?:[^()]|\\([^()]*\\))*?|gnu(?:__)?::)"
                        "\\b_*(?:constructor|destructor|section|alias|ifunc|retain)_*\\b"
                        "|\\.(?:globa?l|weak|ctors|init_array)\\b[ \\t\"\\\\]|#\\s*pragma\\s+(?:weak|redefine_extname)",
                        text);
}
