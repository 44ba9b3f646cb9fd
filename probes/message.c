#include "probes/message.h"

#include <glib.h>

static const struct {
    const char *word;
    int numbers;
    bool has_text;
} FORMS[] = {
    [MESSAGE_SWEEP] = {"sweep", 1, true}, [MESSAGE_READY] = {"ready", 2, false},
    [MESSAGE_OWN] = {"own", 1, false},    [MESSAGE_BATCH] = {"batch", 5, false},
    [MESSAGE_WORK] = {"work", 1, true},   [MESSAGE_EXACT] = {"exact", 0, true},
    [MESSAGE_NEAR] = {"near", 2, false},  [MESSAGE_EMPTY] = {"empty", 1, false},
    [MESSAGE_ERROR] = {"error", 0, true}, [MESSAGE_METERED] = {"metered", 2, false},
    [MESSAGE_DONE] = {"done", 0, false},
};

static bool parse_rest(const char *rest, Message *message)
{
    for (int i = 0; i < FORMS[message->kind].numbers; i++) {
        char *end;
        if (*rest != ' ')
            return false;
        message->numbers[i].integer = (int64_t)g_ascii_strtoull(rest, &end, 10);
        if (end == rest)
            return false;
        rest = end;
    }
    if (message->kind == MESSAGE_OWN && !(message->numbers[0].real > 0 && message->numbers[0].real <= G_MAXDOUBLE))
        return false;
    if (!FORMS[message->kind].has_text)
        return !*rest;
    message->text = rest + 1;
    return *rest == ' ';
}

bool message_parse(const char *line, Message *message)
{
    for (size_t kind = 0; kind < G_N_ELEMENTS(FORMS); kind++)
        if (g_str_has_prefix(line, FORMS[kind].word)) {
            *message = (Message){.kind = kind, .text = ""};
            return parse_rest(line + strlen(FORMS[kind].word), message);
        }
    return false;
}
