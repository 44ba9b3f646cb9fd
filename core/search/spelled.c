#include "core/search/spelled.h"

#include "probes/options.h"
#include "probes/text.h"

Point *point_with_option(const Point *point, const char *option)
{
    Point *copy = point_copy(point);
    g_autofree char *flags = g_strconcat(point->flags, *point->flags && *option ? " " : "", option, NULL);
    point_set(&copy->flags, flags);
    return copy;
}

bool offer_cure(const Inquiry *inquiry, Culprit *culprit, const Point *bad, const Point *cured, const char *words,
                GError **error)
{
    double size = inquiry_size(inquiry, culprit_worst(culprit)->effect.ratio);
    double given_back = culprit->cure ? -inquiry_size(inquiry, culprit->cured.ratio) : 0;
    if (inquiry->sought != VERDICT_SLOWER || given_back > 0.8 * size)
        return true;
    progress_say(&inquiry->bench->progress, 0, "trying a cure: %s", words);
    g_autoptr(Contest) contest = inquiry_duel(inquiry, bad, cured, size, error);
    const Pair *pair = contest ? contest->pairs->pdata[0] : NULL;
    if (pair && pair->verdict == VERDICT_FASTER && !pair->is_bound &&
        -pair->estimate.mean > MAX(given_back, size / 4)) {
        point_set(&culprit->cure, words);
        culprit->cured = effect_of(pair);
    }
    return contest;
}

typedef struct {
    const Point *good;
    char **good_options;
    char **changes;
} Spelling;

static Point *spelled_point(const void *data, const guint8 *chosen)
{
    const Spelling *spelling = data;
    g_autoptr(GString) options = g_string_new(NULL);
    for (guint i = 0; spelling->changes[i]; i++)
        if (chosen[i])
            g_string_append_printf(options, "%s%s", options->len ? " " : "", spelling->changes[i]);
    return point_with_option(spelling->good, options->str);
}

/* The option of the list that sets the same thing. */
static const char *counterpart(char *const *options, const char *option)
{
    g_autofree char *key = option_key(option);
    for (; *options; options++) {
        g_autofree char *other = option_key(*options);
        if (g_str_equal(key, other))
            return *options;
    }
    return NULL;
}

/* A feature goes off before those that it implies, and comes on after them. */
static char **list_changes(char *const *good, char *const *bad)
{
    char **changes = g_new0(char *, 1);
    for (guint i = g_strv_length((char **)good); i-- > 0;) {
        g_autofree char *negation =
            g_str_has_prefix(good[i], "-m") && !counterpart(bad, good[i]) ? option_negation(good[i]) : NULL;
        if (negation)
            text_add_once(&changes, negation);
    }
    for (; *bad; bad++)
        if (!g_strv_contains((const char *const *)good, *bad))
            text_add_once(&changes, *bad);
    return changes;
}

static bool offer_option(const Inquiry *inquiry, Culprit *culprit, const Point *bad, const char *option, GError **error)
{
    g_autoptr(Point) cured = point_with_option(bad, option);
    g_autofree char *words = g_strconcat("add ", option, NULL);
    return offer_cure(inquiry, culprit, bad, cured, words, error);
}

static bool find_cure(const Inquiry *inquiry, const Spelling *spelling, Culprit *culprit, const Point *bad,
                      GError **error)
{
    /* Ways to keep a feature and lose only one use of it. */
    static const char *const MILDER[][2] = {
        {"-mfma", "-ffp-contract=off"},
        {"-mavx2", "-mno-gather"},
        {"-mavx512f", "-mno-gather"},
        {"-mavx512f", "-mprefer-vector-width=256"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(MILDER); i++)
        if (g_strv_contains((const char *const *)culprit->flags, MILDER[i][0]) &&
            !offer_option(inquiry, culprit, bad, MILDER[i][1], error))
            return false;
    for (guint i = g_strv_length(culprit->flags); i-- > 0;) {
        const char *before = counterpart(spelling->good_options, culprit->flags[i]);
        g_autofree char *undoing = before ? g_strdup(before) : option_negation(culprit->flags[i]);
        if (undoing && !offer_option(inquiry, culprit, bad, undoing, error))
            return false;
    }
    return true;
}

static void note_shortfall(Finding *finding, Question question, const Effect *whole)
{
    const Point *good = whole->baseline->point, *bad = whole->candidate->point;
    if (question == QUESTION_TARGET)
        finding_note(finding,
                     "With %s, the features and tuning that can be set one by one do not add up to the target.",
                     bad->cc);
    else
        finding_note(finding,
                     "With %s, the single flags by which %s differs from %s do not add up to the level: it also does "
                     "what no flag turns on.",
                     bad->cc, bad->flags, good->flags);
}

bool search_spelled_out(const Inquiry *inquiry, Question question, const Harm *whole, const Point *bad,
                        GPtrArray *culprits, Finding *finding, GError **error)
{
    Lab *lab = inquiry->bench->lab;
    const Point *good = whole->effect.baseline->point;
    g_auto(GStrv) before = lab->ops->inspect(lab, good, question, error);
    g_auto(GStrv) after = before ? lab->ops->inspect(lab, whole->effect.candidate->point, question, error) : NULL;
    if (!after || !*after)
        return after;
    g_auto(GStrv) changes = list_changes(before, after);
    Spelling spelling = {good, before, changes};
    Subset subset = {changes, question == QUESTION_TARGET ? "features" : "flags", spelled_point, &spelling};
    bool adds_up;
    g_autoptr(GPtrArray) causes =
        subset_search_within(inquiry, &subset, inquiry_size(inquiry, whole->effect.ratio), &adds_up, finding, error);
    if (causes && !adds_up)
        note_shortfall(finding, question, &whole->effect);
    for (guint i = 0; causes && i < causes->len; i++) {
        const Cause *cause = causes->pdata[i];
        /* The options together may do more or less than what they spell. */
        double part = inquiry_size(inquiry, cause->effect.ratio) / inquiry_size(inquiry, whole->effect.ratio);
        Culprit *culprit =
            culprit_new(&cause->effect, whole->share * (part < 0.85 * cause->share ? part : cause->share));
        g_ptr_array_add(culprits, culprit);
        culprit->flags = g_strdupv(cause->names);
        if (!find_cure(inquiry, &spelling, culprit, bad, error))
            return false;
    }
    return causes;
}
