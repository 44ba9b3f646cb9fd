#include "core/search/axes.h"

#include "core/lab/machine.h"
#include "core/search/spelled.h"
#include "probes/options.h"
#include "probes/text.h"

/* The two lists of options merged into one, so that every mixture keeps their order. */
typedef struct {
    const char *text;
    bool is_in_good, is_in_bad;
    guint change; /* unless it is in both */
} Option;

typedef struct {
    const Point *good;
    GArray *options;
    GPtrArray *names; /* of the changes: the option that comes, else the one that goes */
} Mixture;

/* Arguments grouped into options, so that "-mllvm -x" or "--param a=1" stays whole. */
static char **group_options(const char *flags)
{
    g_auto(GStrv) all = flags_split(flags);
    GPtrArray *options = g_ptr_array_new();
    for (char **words = all; *words; words++) {
        bool has_argument =
            words[1] &&
            text_matches("^(-mllvm|--param|-X\\w+|-i(nclude|macros|system|quote|dirafter)|-[IDULxzT]|-?-target)$",
                         *words);
        g_ptr_array_add(options, flags_join((char *[]){words[0], has_argument ? words[1] : NULL, NULL}));
        words += has_argument;
    }
    g_ptr_array_add(options, NULL);
    return (char **)g_ptr_array_free(options, FALSE);
}

/* By their longest common subsequence. */
static GArray *merge_options(char *const *good, char *const *bad)
{
    size_t rows = g_strv_length((char **)good) + 1, columns = g_strv_length((char **)bad) + 1;
    g_autofree guint *common = g_new0(guint, rows * columns);
    for (size_t i = rows - 1; i-- > 0;)
        for (size_t j = columns - 1; j-- > 0;)
            common[i * columns + j] = g_str_equal(good[i], bad[j])
                                          ? common[(i + 1) * columns + j + 1] + 1
                                          : MAX(common[(i + 1) * columns + j], common[i * columns + j + 1]);
    GArray *options = g_array_new(FALSE, FALSE, sizeof(Option));
    for (size_t i = 0, j = 0; good[i] || bad[j];) {
        bool is_shared = good[i] && bad[j] && g_str_equal(good[i], bad[j]);
        bool goes = !is_shared && good[i] && (!bad[j] || common[(i + 1) * columns + j] >= common[i * columns + j + 1]);
        g_array_append_vals(options, &(Option){goes ? good[i] : bad[j], is_shared || goes, !goes, 0}, 1);
        i += is_shared || goes;
        j += !goes;
    }
    return options;
}

/* Options that set the same thing, such as -O2 and -O3, are one change. */
static void number_changes(Mixture *mixture)
{
    g_autoptr(GPtrArray) keys = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < mixture->options->len; i++) {
        Option *option = &g_array_index(mixture->options, Option, i);
        if (option->is_in_good && option->is_in_bad)
            continue;
        char *key = option_key(option->text);
        bool is_known = g_ptr_array_find_with_equal_func(keys, key, g_str_equal, &option->change);
        for (guint j = 0; is_known && j < i; j++) {
            const Option *other = &g_array_index(mixture->options, Option, j);
            is_known = other->change != option->change || other->is_in_good != option->is_in_good ||
                       other->is_in_bad != option->is_in_bad;
        }
        if (is_known)
            g_free(key);
        else {
            option->change = keys->len;
            g_ptr_array_add(keys, key);
            g_ptr_array_add(mixture->names, (gpointer)option->text);
        }
        if (option->is_in_bad)
            mixture->names->pdata[option->change] = (gpointer)option->text;
    }
    g_ptr_array_add(mixture->names, NULL);
}

static Point *mixed_point(const void *data, const guint8 *chosen)
{
    const Mixture *mixture = data;
    g_autoptr(GString) flags = g_string_new(NULL);
    for (guint i = 0; i < mixture->options->len; i++) {
        const Option *option = &g_array_index(mixture->options, Option, i);
        if (chosen[option->change] ? option->is_in_bad : option->is_in_good)
            g_string_append_printf(flags, "%s%s", flags->len ? " " : "", option->text);
    }
    Point *point = point_copy(mixture->good);
    point_set(&point->flags, flags->str);
    return point;
}

static const char *option_of_change(const Mixture *mixture, guint change, bool in_bad)
{
    for (guint i = 0; i < mixture->options->len; i++) {
        const Option *option = &g_array_index(mixture->options, Option, i);
        if (option->change == change && option->is_in_bad == in_bad && option->is_in_good != in_bad)
            return option->text;
    }
    return NULL;
}

/* Undoing any one of the changes that only hurt together is a cure. */
static bool add_culprit(const Inquiry *inquiry, const Mixture *mixture, const Cause *cause, const Point *bad,
                        GPtrArray *culprits, GError **error)
{
    Culprit *culprit = culprit_new(&cause->effect, cause->share);
    g_ptr_array_add(culprits, culprit);
    culprit->flags = g_strdupv(cause->names);
    guint count = mixture->names->len - 1;
    g_autofree guint8 *others = g_new(guint8, count);
    for (guint i = count; i-- > 0;) {
        const char *before = option_of_change(mixture, i, false), *after = option_of_change(mixture, i, true);
        if (!cause->members[i])
            continue;
        if (!after)
            text_add_once(&culprit->removed, before);
        memset(others, 1, count);
        others[i] = 0;
        g_autoptr(Point) cured = mixed_point(mixture, others);
        g_autofree char *words = before && after ? g_strdup_printf("use %s in place of %s", before, after)
                                                 : g_strconcat(after ? "drop " : "add ", after ? after : before, NULL);
        if (!offer_cure(inquiry, culprit, bad, cured, words, error))
            return false;
    }
    return true;
}

bool search_flags(const Inquiry *inquiry, const Pair *ends, GPtrArray *culprits, Finding *finding, GError **error)
{
    const Point *good = ends->baseline->entry->point, *bad = ends->candidate->entry->point;
    g_auto(GStrv) before = group_options(good->flags);
    g_auto(GStrv) after = group_options(bad->flags);
    g_autoptr(GArray) options = merge_options(before, after);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    Mixture mixture = {good, options, names};
    number_changes(&mixture);
    g_autoptr(GPtrArray) causes =
        subset_search(inquiry, &(Subset){(char **)names->pdata, "flags", mixed_point, &mixture}, ends, finding, error);
    for (guint i = 0; causes && i < causes->len; i++) {
        const Cause *cause = causes->pdata[i];
        guint known = culprits->len;
        bool is_level = g_str_has_prefix(cause->names[0], "-O"), is_target = text_matches("^-march=", cause->names[0]);
        if (!cause->names[1] && (is_level || is_target) &&
            !search_spelled_out(inquiry, is_level ? QUESTION_LEVEL : QUESTION_TARGET,
                                &(Harm){cause->effect, cause->share}, bad, culprits, finding, error))
            return false;
        if (culprits->len == known && !add_culprit(inquiry, &mixture, cause, bad, culprits, error))
            return false;
    }
    return causes;
}

bool search_target(const Inquiry *inquiry, const Pair *ends, GPtrArray *culprits, Finding *finding, GError **error)
{
    Harm whole = {effect_of(ends), 1};
    const Point *bad = whole.effect.candidate->point;
    guint known = culprits->len;
    if (!search_spelled_out(inquiry, QUESTION_TARGET, &whole, bad, culprits, finding, error))
        return false;
    if (culprits->len > known)
        return true;
    Culprit *culprit = culprit_new(&whole.effect, 1);
    g_ptr_array_add(culprits, culprit);
    culprit->flags = machine_target_options(inquiry->bench->lab,
                                            *bad->target ? bad->target : whole.effect.baseline->point->target, error);
    culprit->removed = *bad->target ? NULL : g_strdupv(culprit->flags);
    return culprit->flags;
}
