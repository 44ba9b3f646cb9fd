#include "core/config/point.h"

#include "core/config/error.h"
#include "core/config/suggest.h"
#include "probes/host.h"
#include "probes/text.h"

static const char *const AXIS_NAMES[AXIS_COUNT + 1] = {"revision", "suite",  "kernel", "cc",
                                                       "flags",    "target", "host",   "env"};

char **point_axis(const Point *point, Axis axis)
{
    char *const *fields[] = {&point->revision, &point->suite,  &point->kernel, &point->cc,
                             &point->flags,    &point->target, &point->host};
    return (char **)fields[axis];
}

const char *axis_name(Axis axis)
{
    return AXIS_NAMES[axis];
}

Point *point_new(void)
{
    Point *point = g_new0(Point, 1);
    point->env = g_new0(char *, 1);
    return point;
}

void point_set(char **axis, const char *value)
{
    char *copy = g_strdup(value);
    g_free(*axis);
    *axis = copy;
}

void point_take(Point *point, const Point *from, Axis axis)
{
    if (axis == AXIS_ENV) {
        g_strfreev(point->env);
        point->env = g_strdupv(from->env);
    } else
        point_set(point_axis(point, axis), *point_axis(from, axis));
    if (axis == AXIS_REVISION)
        point_set(&point->branch, from->branch);
}

Point *point_copy(const Point *point)
{
    Point *copy = point_new();
    for (Axis axis = 0; axis < AXIS_COUNT; axis++)
        point_take(copy, point, axis);
    copy->has_own_kernels = point->has_own_kernels;
    copy->edits = point->edits ? g_hash_table_ref(point->edits) : NULL;
    copy->other = point->other ? point_copy(point->other) : NULL;
    copy->other_paths = g_strdupv(point->other_paths);
    return copy;
}

void point_free(Point *point)
{
    for (Axis axis = 0; axis < AXIS_ENV; axis++)
        g_free(*point_axis(point, axis));
    g_free(point->branch);
    g_strfreev(point->env);
    g_clear_pointer(&point->edits, g_hash_table_unref);
    g_clear_pointer(&point->other, point_free);
    g_strfreev(point->other_paths);
    g_free(point);
}

bool point_differs(const Point *a, const Point *b, Axis axis)
{
    if (axis == AXIS_ENV)
        return !g_strv_equal((const char *const *)a->env, (const char *const *)b->env);
    return g_strcmp0(*point_axis(a, axis), *point_axis(b, axis)) != 0;
}

unsigned point_differences(const Point *a, const Point *b)
{
    unsigned axes = 0;
    for (Axis axis = 0; axis < AXIS_COUNT; axis++)
        axes |= (unsigned)point_differs(a, b, axis) << axis;
    return axes;
}

/* One word of a shell's, with its quotes. */
#define WORD "(?:'[^']*+'|\"(?:\\\\.|[^\"\\\\])*+\"|\\\\.|\\S)++"

static char **typed_words(const char *text)
{
    return text_capture_all("(?s)(" WORD ")", text);
}

/* To GLib, the CR of a CRLF is part of a word. */
char **flags_split(const char *flags)
{
    g_auto(GStrv) typed = typed_words(flags);
    g_autofree char *spaced = g_strjoinv(" ", typed);
    char **words = NULL;
    if (!*spaced)
        return g_new0(char *, 1);
    return g_shell_parse_argv(spaced, NULL, &words, NULL) ? words : NULL;
}

/* Within quotes, anything may be meant. */
static bool check_typing(const char *word, GError **error)
{
    return strpbrk(word, "'\"") || suggest_check_typing(word, error);
}

static bool check_length(const char *text, const char *what, GError **error)
{
    return strlen(text) <= POINT_MOST_BYTES ||
           error_set(error, "%s is over %d KiB long; put the flags in a file, and give @FILE", what,
                     POINT_MOST_BYTES / 1024);
}

bool flags_check(const char *flags, GError **error)
{
    if (!check_length(flags, "a set of flags", error))
        return false;
    g_auto(GStrv) typed = typed_words(flags);
    for (char **word = typed; *word; word++) {
        if (!check_typing(*word, error))
            return false;
        if (**word == '#')
            return error_set(error, "# would make a comment of the rest of the flags %s; remove or quote it", flags);
    }
    g_auto(GStrv) words = flags_split(flags);
    if (!words)
        return error_set(error, "a quote is not closed in the flags %s", flags);
    if (*words && !text_matches("^[-@]", *words))
        return error_set(error, "'%s' is not a flag; start it with -", *words);
    return !text_matches("^-O\\w*,-", flags) ||
           error_set(error, "'%s' is one flag to a compiler; give --flags once for each set of flags", flags);
}

char *flags_join(char *const *words)
{
    GString *text = g_string_new(NULL);
    for (char *const *word = words; *word; word++) {
        g_autofree char *quoted = text_matches("^[\\w@%+=:,./^~-]+\\z", *word) ? g_strdup(*word) : g_shell_quote(*word);
        g_string_append_printf(text, "%s%s", word == words ? "" : " ", quoted);
    }
    return g_string_free(text, FALSE);
}

char **env_assign(char **env, char *const *assignments, bool overwrites)
{
    for (; assignments && *assignments; assignments++) {
        g_auto(GStrv) parts = g_strsplit(*assignments, "=", 2);
        env = g_environ_setenv(env, parts[0], parts[1], overwrites);
    }
    return env;
}

bool env_is_assignment(const char *text)
{
    return text_matches("^[^=\\s]+=", text);
}

/* The axis that `word` sets, or AXIS_REVISION. */
static Axis axis_set_by(const char *word)
{
    for (Axis axis = AXIS_SUITE; axis < AXIS_COUNT; axis++)
        if (g_str_has_prefix(word, AXIS_NAMES[axis]) && word[strlen(AXIS_NAMES[axis])] == '=')
            return axis;
    return AXIS_REVISION;
}

static char *unquoted(const char *word)
{
    char *text = g_shell_unquote(word, NULL);
    return text ? text : g_strdup(word);
}

static bool take_bare_word(Point *point, const char *word, GError **error)
{
    g_autofree char *name = text_capture("^([A-Za-z_]+)=", word);
    if (name) {
        g_autofree char *near = suggest_near(name, AXIS_NAMES + 1);
        return error_set(error, "unknown axis '%s'%s; there are cc, flags, target, env, host, suite and kernel", name,
                         near);
    }
    if (text_matches("^--(cc|flags|target|env|host|suite|kernel)=", word))
        return error_set(error, "within a point, write %s", word + 2);
    if (*word == '-')
        return error_set(error, "'%s' is not a revision; write flags as 'flags=%s'", word, word);
    if (point->revision)
        return error_set(error, "two revisions, '%s' and '%s'; give each point as an argument of its own",
                         point->revision, word);
    point->revision = unquoted(word);
    return true;
}

static bool take_axis(Point *point, Axis axis, const char *raw, GError **error)
{
    g_autofree char *value = axis == AXIS_FLAGS ? g_strdup(raw) : unquoted(raw);
    if (axis == AXIS_ENV) {
        if (!env_is_assignment(value))
            return error_set(error, "write the environment as env=NAME=VALUE, not env=%s", value);
        g_auto(GStrv) parts = g_strsplit(value, "=", 2);
        point->env = g_environ_setenv(point->env, parts[0], parts[1], TRUE);
        return true;
    }
    if (*point_axis(point, axis))
        return error_set(error, "%s= is given twice", AXIS_NAMES[axis]);
    if ((axis == AXIS_TARGET || (axis == AXIS_CC && !strchr(value, '/'))) && text_matches(",(?![-+])", value))
        return error_set(error, "a point has one %s, and spaces between its axes; for several, give --%s %s",
                         AXIS_NAMES[axis], AXIS_NAMES[axis], value);
    if (!*value && axis != AXIS_FLAGS && axis != AXIS_TARGET)
        return error_set(error, "%s= needs a value", AXIS_NAMES[axis]);
    if (axis == AXIS_TARGET && g_str_equal(value, POINT_NO_TARGET))
        *value = '\0';
    *point_axis(point, axis) = g_steal_pointer(&value);
    return true;
}

/* flags='-O2 -g' is how a shell's user writes two flags, not one with a space in it. */
static char *tidy_flags(const char *typed)
{
    g_auto(GStrv) words = flags_split(typed);
    bool is_wrapped =
        words && g_strv_length(words) == 1 && text_matches("^\\s*['\"]", typed) && (!**words || strstr(*words, " -"));
    return is_wrapped ? tidy_flags(words[0]) : g_strstrip(g_strdup(typed));
}

/* Braces hold a revision together, as in HEAD@{2 days ago}. */
static char *first_word(const char *text, bool is_in_flags)
{
    bool is_revision = !is_in_flags && axis_set_by(text) == AXIS_REVISION;
    return text_capture(is_revision ? "(?s)^([^\\s{'\"]*+(?:\\{[^}]*+\\}[^\\s{]*+)++|" WORD ")" : "(?s)^(" WORD ")",
                        text);
}

static bool take_words(Point *point, const char *text, GError **error)
{
    g_autoptr(GString) more_flags = g_string_new(NULL);
    for (bool is_in_flags = false; *(text += strspn(text, " \t\n\v\f\r"));) {
        g_autofree char *word = first_word(text, is_in_flags);
        text += strlen(word);
        if (!check_typing(word, error))
            return false;
        Axis axis = axis_set_by(word);
        is_in_flags = axis == AXIS_FLAGS || (is_in_flags && axis == AXIS_REVISION);
        if (axis == AXIS_REVISION && is_in_flags)
            g_string_append_printf(more_flags, " %s", word);
        else if (!(axis == AXIS_REVISION ? take_bare_word(point, word, error)
                                         : take_axis(point, axis, strchr(word, '=') + 1, error)))
            return false;
    }
    if (!point->flags)
        return true;
    g_autofree char *flags = tidy_flags(g_string_prepend(more_flags, point->flags)->str);
    point_set(&point->flags, flags);
    return flags_check(flags, error);
}

Point *point_parse(const char *text, GError **error)
{
    if (!check_length(text, "a point", error))
        return NULL;
    g_autoptr(Point) point = point_new();
    if (take_words(point, text, error))
        return g_steal_pointer(&point);
    g_prefix_error(error, "in the point '%s': ", text);
    return NULL;
}

/* In `-D host=x`, the second word must not be read as an axis. */
static char *spell_flags(const char *flags)
{
    g_auto(GStrv) words = typed_words(flags);
    GString *text = g_string_new(NULL);
    for (char **word = words; *word; word++) {
        int name_length = axis_set_by(*word) == AXIS_REVISION ? 0 : (int)strcspn(*word, "=");
        g_string_append_printf(text, "%s%.*s%s%s", word == words ? "" : " ", name_length, *word,
                               name_length ? "\\" : "", *word + name_length);
    }
    return g_string_free(text, FALSE);
}

static void add_word(GString *text, Axis axis, const char *value)
{
    g_autofree char *quoted =
        axis == AXIS_FLAGS || !*value ? spell_flags(value) : flags_join((char *[]){(char *)value, NULL});
    g_string_append_printf(text, "%s%s=%s", text->len ? " " : "", AXIS_NAMES[axis], quoted);
}

char *revision_label(const char *revision)
{
    if (!revision || !*revision)
        return g_strdup("the work tree");
    return text_matches("^[0-9a-f]{40}$", revision) ? g_strndup(revision, 10) : g_strdup(revision);
}

char *point_words(const Point *point, unsigned axes)
{
    g_autofree char *revision = axes & POINT_FULL_IDS ? g_strdup(point->revision) : revision_label(point->revision);
    GString *text = g_string_new(axes & 1U << AXIS_REVISION && point->revision ? revision : NULL);
    for (Axis axis = AXIS_SUITE; axis < AXIS_ENV; axis++)
        if (axes & 1U << axis && *point_axis(point, axis))
            add_word(text, axis, *point_axis(point, axis));
    for (char **assignment = point->env; axes & 1U << AXIS_ENV && *assignment; assignment++)
        add_word(text, AXIS_ENV, *assignment);
    return g_string_free(text, FALSE);
}

char **target_options(const char *target, bool is_arm)
{
    char **options = g_strsplit(target, ",", -1);
    g_autoptr(GString) arm = g_string_new(NULL);
    for (char **option = options; *option; option++) {
        g_autofree char *part = *option;
        bool is_off = *part == '-', is_feature = is_off || *part == '+';
        if (is_feature)
            g_string_append_printf(arm, "+%s%s", is_off ? "no" : "", part + 1);
        else
            g_string_append_printf(arm, "-m%s=%s", g_str_has_prefix(part, "armv") ? "arch" : "cpu", part);
        *option = g_strconcat(is_off ? "-mno-" : is_feature ? "-m" : "-march=", part + is_feature, NULL);
    }
    if (!is_arm || !*options)
        return options;
    g_strfreev(options);
    return g_strdupv((char *[]){arm->str, NULL});
}

char *point_variant(const Point *point)
{
    g_auto(GStrv) options = target_options(point->target, host_is_arm());
    bool is_own = !g_strcmp0(point->cc, POINT_OWN_CC);
    GString *text = g_string_new(is_own ? "" : point->cc);
    if (*point->flags)
        g_string_append_printf(text, " %s", point->flags);
    for (char **option = options; *option; option++)
        g_string_append_printf(text, " %s", *option);
    for (char **assignment = point->env; *assignment; assignment++)
        g_string_append_printf(text, " %s", *assignment);
    return g_strchug(g_string_free(text->len || !is_own ? text : g_string_assign(text, "its defaults"), FALSE));
}
