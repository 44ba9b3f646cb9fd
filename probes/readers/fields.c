#include "probes/readers/fields.h"

#include <jansson.h>

enum { DEPTHS = 16, LONGEST_KEY = 63, LONGEST_TOKEN = 16384 };

typedef struct {
    char key[LONGEST_KEY + 1];
    bool is_array;
} Level;

typedef enum { IN_GAP, IN_WORD, IN_STRING, IN_ESCAPE, AFTER_STRING } Place;

struct Fields {
    Sheet *sheet;
    FieldAction *action;
    Place place;
    GString *token;            /* a string has its quotes */
    char key[LONGEST_KEY + 1]; /* waiting for its value, or "" */
    /* A ring, since the brackets of other output need not balance and only the innermost levels matter. */
    Level levels[DEPTHS];
    unsigned depth;
};

bool field_is(const Field *field, const char *parent, const char *key)
{
    return field->key && g_str_equal(field->key, key) && (!parent || g_str_equal(field->parent, parent));
}

bool field_ends(const Field *field, const char *parent)
{
    return !field->key && (!parent || g_str_equal(field->parent, parent));
}

double field_number(const Field *field)
{
    return number_read(span_of(field->value));
}

Fields *fields_new(Sheet *sheet, FieldAction *action)
{
    Fields *fields = g_new(Fields, 1);
    *fields = (Fields){.sheet = sheet, .action = action, .token = g_string_new("")};
    return fields;
}

void fields_free(Fields *fields)
{
    if (!fields)
        return;
    g_string_free(fields->token, TRUE);
    g_free(fields);
}

static Level *level(Fields *fields, unsigned outwards)
{
    return &fields->levels[(fields->depth - outwards) % DEPTHS];
}

static const char *unquoted(GString *token)
{
    json_t *decoded = strchr(token->str, '\\') ? json_loads(token->str, JSON_DECODE_ANY, NULL) : NULL;
    if (json_is_string(decoded))
        g_string_assign(token, json_string_value(decoded));
    else
        g_string_erase(g_string_truncate(token, token->len - 1), 0, 1);
    json_decref(decoded);
    return token->str;
}

static void end_value(Fields *fields)
{
    bool is_item = !*fields->key && level(fields, 0)->is_array;
    if ((*fields->key || is_item) && fields->token->len < LONGEST_TOKEN) {
        Field field = {.parent = level(fields, is_item)->key,
                       .key = is_item ? level(fields, 0)->key : fields->key,
                       .value = fields->place == AFTER_STRING ? unquoted(fields->token) : fields->token->str};
        fields->action(fields->sheet, &field);
    }
    *fields->key = '\0';
    fields->place = IN_GAP;
}

static void enter(Fields *fields, bool is_array)
{
    const char *key = !*fields->key && level(fields, 0)->is_array ? level(fields, 0)->key : fields->key;
    fields->depth++;
    g_strlcpy(level(fields, 0)->key, key, LONGEST_KEY + 1);
    level(fields, 0)->is_array = is_array;
    *fields->key = '\0';
}

static void leave(Fields *fields, bool is_array)
{
    if (!is_array)
        fields->action(fields->sheet, &(Field){.parent = level(fields, 0)->key});
    *level(fields, 0)->key = *fields->key = '\0';
    level(fields, 0)->is_array = false;
    fields->depth--;
}

static void keep(Fields *fields, char c)
{
    if (fields->token->len < LONGEST_TOKEN)
        g_string_append_c(fields->token, c);
}

static bool is_in_word(char c)
{
    return g_ascii_isalnum(c) || c == '.' || c == '-' || c == '+';
}

static void take_in_gap(Fields *fields, char c)
{
    if (c == '{' || c == '[') {
        enter(fields, c == '[');
    } else if (c == '}' || c == ']') {
        leave(fields, c == ']');
    } else if (c == '"' || (is_in_word(c) && (*fields->key || level(fields, 0)->is_array))) {
        g_string_append_c(g_string_truncate(fields->token, 0), c);
        fields->place = c == '"' ? IN_STRING : IN_WORD;
    }
}

static void take(Fields *fields, char c)
{
    switch (fields->place) {
    case IN_STRING:
    case IN_ESCAPE:
        keep(fields, c);
        if (c == '\n')
            fields->place = IN_GAP;
        else if (fields->place == IN_ESCAPE)
            fields->place = IN_STRING;
        else if (c == '\\' || c == '"')
            fields->place = c == '"' ? AFTER_STRING : IN_ESCAPE;
        return;
    case AFTER_STRING:
        if (c == ' ')
            return;
        if (c == ':') {
            g_strlcpy(fields->key, unquoted(fields->token), sizeof fields->key);
            fields->place = IN_GAP;
            return;
        }
        end_value(fields);
        break;
    case IN_WORD:
        if (is_in_word(c)) {
            keep(fields, c);
            return;
        }
        end_value(fields);
        break;
    case IN_GAP:
        break;
    }
    take_in_gap(fields, c);
}

void fields_feed(Fields *fields, Span text, bool ends_line)
{
    for (size_t i = 0; i < text.size; i++)
        take(fields, text.start[i]);
    if (ends_line)
        take(fields, '\n');
}
