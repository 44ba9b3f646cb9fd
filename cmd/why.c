#include "cmd/why.h"

#include "core/explain/explain.h"

enum { LONGEST_POINT = 100 };

static void add_option(GStrvBuilder *words, const char *option, const char *value)
{
    g_autofree char *joined = value && *value == '-' ? g_strconcat(option, "=", value, NULL) : NULL;
    if (value && *value)
        g_strv_builder_add_many(words, joined ? joined : option, joined ? NULL : value, NULL);
}

/* A search may have spelled a target out in dozens of flags; then the ends say the same more briefly. */
static void choose_points(const Finding *finding, const Point **a, const Point **b)
{
    const Effect *effect = &culprit_worst(finding->culprits->pdata[0])->effect;
    *a = effect->baseline->point;
    *b = effect->candidate->point;
    if (MAX(strlen((*a)->flags), strlen((*b)->flags)) <= LONGEST_POINT || !point_differs(*a, *b, AXIS_FLAGS))
        return;
    const Point *mixed = *b;
    for (guint i = finding->ends->all->len; i > 0; i--) {
        const Pair *ends = ((Duel *)finding->ends->all->pdata[i - 1])->pair;
        bool is_alike =
            (ends->verdict == VERDICT_SLOWER || ends->verdict == VERDICT_FASTER) &&
            !(point_differences(ends->candidate->entry->point, mixed) & ~(1U << AXIS_FLAGS | 1U << AXIS_TARGET));
        *a = is_alike ? ends->baseline->entry->point : *a;
        *b = is_alike ? ends->candidate->entry->point : *b;
    }
}

/* The part of a case's name along which the ends grow differently, or 0 for none. */
static guint find_sweep(const Duels *ends, const char *name)
{
    for (guint i = 0; i < ends->all->len; i++) {
        const Pair *pair = ((Duel *)ends->all->pdata[i])->pair;
        Growth a, b;
        if (g_str_equal(pair->candidate->entry->point->kernel, name) && explain_growth(ends, pair, &a, &b) &&
            (growth_is_steeper(&a, &b) || growth_is_steeper(&b, &a)))
            return a.index + 1;
    }
    return 0;
}

/* The one case; with its other sizes only if they are needed to show a change of order. */
static void add_kernel(GStrvBuilder *words, const Duels *ends, const char *name)
{
    guint swept = find_sweep(ends, name);
    g_auto(GStrv) parts = g_strsplit(name, "/", -1);
    g_autoptr(GString) pattern = g_string_new("^");
    for (guint i = 0; parts[i]; i++) {
        g_autofree char *part = g_regex_escape_string(parts[i], -1);
        g_string_append_printf(pattern, "%s%s", i && i == swept ? "[^/]+" : part, parts[i + 1] ? "/" : "$");
    }
    add_option(words, "-k", pattern->str);
}

static void add_shared(GStrvBuilder *words, const Job *job, const Point *point, unsigned spelled)
{
    const char *const values[AXIS_ENV] = {
        [AXIS_SUITE] = job->config->suites->len > 1 ? point->suite : NULL,
        [AXIS_CC] = g_str_equal(point->cc, POINT_OWN_CC) ? NULL : point->cc,
        [AXIS_FLAGS] = point->flags,
        [AXIS_TARGET] = point->target,
        [AXIS_HOST] = job_remote_host(job, point->host) ? point->host : NULL,
    };
    for (Axis axis = 0; axis < AXIS_ENV; axis++) {
        g_autofree char *option = g_strconcat("--", axis_name(axis), NULL);
        add_option(words, option, spelled & 1U << axis ? NULL : values[axis]);
    }
    for (char **assignment = point->env; !(spelled & 1U << AXIS_ENV) && *assignment; assignment++)
        add_option(words, "--env", *assignment);
}

static void add_job(GStrvBuilder *words, const Job *job)
{
    const char *const OPTIONS[][2] = {{"--build", job->commands.build}, {"--run", job->commands.run},
                                      {"--read", job->commands.read},   {"--pattern", job->commands.pattern},
                                      {"--timeout", job->timeout_text}, {"--db", job->db}};
    for (size_t i = 0; i < G_N_ELEMENTS(OPTIONS); i++)
        add_option(words, OPTIONS[i][0], OPTIONS[i][1]);
    for (char **path = job->commands.overlay; path && *path; path++)
        add_option(words, "--overlay", *path);
    if (job->has_own_kernels)
        g_strv_builder_add(words, "--own-kernels");
    for (guint i = 0; i < job->files->len; i++)
        g_strv_builder_add(words, job->files->pdata[i]);
}

char *why_command(const Job *job, const Finding *finding)
{
    const Effect *effect = finding->culprits->len ? &culprit_worst(finding->culprits->pdata[0])->effect : NULL;
    if (!effect || effect->is_bound || job->bench.metric != METRIC_TIME)
        return NULL;
    const Point *a, *b;
    choose_points(finding, &a, &b);
    unsigned spelled = point_differences(a, b) | 1U << AXIS_REVISION;
    /* An option cannot say "none", which the file may have values in place of. */
    const Suite *suite = config_suite(job->config, b->suite);
    spelled |= (unsigned)(!*b->flags && (*job->config->flags || !(suite->build || suite->run))) << AXIS_FLAGS |
               (unsigned)(*b->target ? strchr(b->target, ',') != NULL : *job->config->target != NULL) << AXIS_TARGET;
    bool is_gain = effect->ratio < 1;
    g_autofree char *fast = point_words(is_gain ? b : a, spelled), *slow = point_words(is_gain ? a : b, spelled);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, "perfhunt", "explain", fast, slow, NULL);
    if (!(spelled & 1U << AXIS_KERNEL))
        add_kernel(words, finding->ends, b->kernel);
    add_shared(words, job, b, spelled);
    add_job(words, job);
    g_auto(GStrv) all = g_strv_builder_end(words);
    return flags_join(all);
}
