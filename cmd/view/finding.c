#include "cmd/view/finding.h"

#include "cmd/view/duels.h"
#include "cmd/view/terminal.h"
#include "probes/text.h"

#include <math.h>
#include <stdio.h>

enum { MOST_LISTED = 8 };

static void print_list(Colour colour, const char *lead, char *const *items)
{
    g_autoptr(GString) line = g_string_new(lead);
    guint count = items ? g_strv_length((char **)items) : 0;
    for (guint i = 0; i < MIN(count, MOST_LISTED); i++)
        g_string_append_printf(line, "%s%s", i ? ", " : "", items[i]);
    if (count > MOST_LISTED)
        g_string_append_printf(line, " and %u more", count - MOST_LISTED);
    if (count)
        terminal_line(colour, "%s", line->str);
}

static char *subject_of(const Entry *entry)
{
    g_autofree char *variant = point_variant(entry->point);
    return g_strdup_printf("%s with %s", entry->point->kernel, variant);
}

static bool has_several_subjects(const FindingView *view)
{
    return duels_count(view->finding->ends, view->inquiry->sought) > 1;
}

/* The change that is sought comes first, the largest at the top. */
static int most_sought_first(const void *a, const void *b, void *inquiry)
{
    double x = (*(Duel *const *)a)->pair->ratio, y = (*(Duel *const *)b)->pair->ratio;
    int order = isnan(x) || isnan(y) ? 0 : (x < y) - (x > y);
    return isnan(x) != isnan(y) ? (isnan(x) ? 1 : -1) : ((Inquiry *)inquiry)->sought == VERDICT_SLOWER ? order : -order;
}

static void print_ends(const FindingView *view)
{
    g_autoptr(GPtrArray) duels = g_ptr_array_new();
    g_ptr_array_extend(duels, view->finding->ends->all, NULL, NULL);
    g_ptr_array_sort_with_data(duels, most_sought_first, (void *)view->inquiry);
    g_auto(GStrv) unchanged = NULL;
    g_auto(GStrv) undecided = NULL;
    for (guint i = 0; i < duels->len; i++) {
        const Pair *pair = ((Duel *)duels->pdata[i])->pair;
        const Point *point = pair->candidate->entry->point;
        g_autofree char *variant = point_variant(point), *change = ratio_words(pair->candidate->metric, pair->ratio),
                        *interval = format_change_interval(pair->low, pair->high);
        g_autofree char *subject = subject_of(pair->candidate->entry);
        if (pair->is_bound)
            terminal_line(COLOUR_BOLD, "%s times out at the %s end", subject, pair->ratio > 1 ? "bad" : "good");
        else if (pair->verdict == VERDICT_SLOWER || pair->verdict == VERDICT_FASTER)
            terminal_line(pair->verdict == view->inquiry->sought ? COLOUR_BOLD : COLOUR_NONE,
                          "%s is %s with %s   (99%% interval %s)", point->kernel, change, variant, interval);
        else if (!isnan(pair->ratio))
            text_add_once(pair->verdict == VERDICT_SAME ? &unchanged : &undecided, subject);
    }
    print_list(COLOUR_FAINT, "unchanged: ", unchanged);
    print_list(COLOUR_FAINT, "no clear change: ", undecided);
}

static void print_commit(const FindingView *view, Colour colour, const char *lead, const char *id, const char *trailer)
{
    g_auto(CommitFacts) facts = {0};
    g_autofree char *label = revision_label(id);
    bool is_commit = view->inquiry->project->repo && strlen(id) == 40 &&
                     repo_describe(view->inquiry->project->repo, id, &facts, NULL);
    terminal_line(colour, "  %s%s%s%s%s%s", lead, *id ? label : "Uncommitted changes", is_commit ? "  " : "",
                  is_commit ? facts.subject : "", *trailer ? "   " : "", trailer);
}

static void print_commits(const FindingView *view, const Culprit *culprit)
{
    guint count = g_strv_length(culprit->commits);
    if (culprit->is_drift) {
        terminal_line(COLOUR_BAD, "  No single commit: it drifts over %u commits.", count);
        return;
    }
    if (count > 1)
        terminal_line(COLOUR_BAD, "  One of these %u commits; only the last could be timed:", count);
    guint file_count = g_strv_length(culprit->files);
    g_autofree char *files = count > 1        ? g_strdup("")
                             : file_count > 3 ? g_strdup_printf("%u of the kernel's files", file_count)
                                              : g_strjoinv(" ", culprit->files);
    for (guint i = 0; i < count; i++)
        if (i < MOST_LISTED || i + 1 == count)
            print_commit(view, count > 1 ? COLOUR_NONE : COLOUR_BAD, "", culprit->commits[i], files);
        else if (i == MOST_LISTED)
            terminal_line(COLOUR_NONE, "  ... %u more; --json has them all", count - MOST_LISTED - 1);
}

static void print_cause(const FindingView *view, const Culprit *culprit)
{
    int axes = !!culprit->commits + !!culprit->compilers + !!culprit->others +
               (culprit->flags ? (int)g_strv_length(culprit->flags) : 0);
    if (axes > 1)
        terminal_line(COLOUR_NONE, "  It takes these together:");
    if (culprit->commits)
        print_commits(view, culprit);
    print_list(COLOUR_BAD, culprit->compilers && culprit->compilers[1] ? "  One of " : "  ", culprit->compilers);
    for (char **flag = culprit->flags; flag && *flag; flag++)
        terminal_line(COLOUR_BAD, "  %s%s",
                      culprit->removed && g_strv_contains((const char *const *)culprit->removed, *flag) ? "dropping "
                                                                                                        : "",
                      *flag);
    print_list(COLOUR_BAD, "  ", culprit->others);
}

/* The ends of the same kernel and variant, where the cause is a commit; else NULL. */
static const Pair *ends_of(const FindingView *view, const Effect *effect)
{
    const GPtrArray *duels = view->finding->ends->all;
    for (guint i = 0; i < duels->len; i++) {
        const Pair *pair = ((Duel *)duels->pdata[i])->pair;
        if (!(point_differences(pair->candidate->entry->point, effect->candidate->point) & ~(1U << AXIS_REVISION)))
            return pair;
    }
    return NULL;
}

/* Whether later steps have given part of it back. */
static bool exceeds_ends(const FindingView *view, const Effect *effect)
{
    const Pair *ends = ends_of(view, effect);
    double margin = 1 + bench_threshold(view->inquiry->bench, effect->candidate);
    return ends && !ends->is_bound && !effect->is_bound &&
           (effect->ratio > 1 ? effect->low > ends->high * margin : effect->high < ends->low / margin);
}

static void print_harm(const FindingView *view, const Harm *harm, bool names_subject)
{
    const Effect *effect = &harm->effect;
    Metric metric = view->inquiry->bench->metric;
    g_autofree char *before = format_value(metric, effect->before_ns), *after = format_value(metric, effect->after_ns),
                    *subject = subject_of(effect->candidate);
    g_autofree char *change = ratio_words(metric, effect->ratio),
                    *interval = format_change_interval(effect->low, effect->high);
    bool is_more = exceeds_ends(view, effect), is_whole = !is_more && harm->share > 0.995;
    g_autofree char *size = effect->is_bound ? g_strdup_printf("%s timing out", effect->ratio > 1 ? "starts" : "stops")
                            : is_whole       ? g_strdup_printf("%s → %s", before, after)
                                             : g_strdup_printf("%s → %s, %s (%s)", before, after, change, interval);
    g_autofree char *share = is_more    ? g_strdup("more than the whole")
                             : is_whole ? g_strdup("the whole")
                                        : g_strdup_printf("%.0f%% of the", 100 * harm->share);
    terminal_line(COLOUR_NONE, "  %s%s%s, which is %s difference between %s and %s", names_subject ? subject : "",
                  names_subject ? ": " : "", size, share, view->good, view->bad);
}

/* Tabs and line ends are part of a patch. */
static void print_patch(const char *patch)
{
    putchar('\n');
    for (const char *at = patch; *at; at++)
        putchar(g_ascii_iscntrl(*at) && !strchr("\t\r\n", *at) ? '?' : *at);
}

static void print_culprit(const FindingView *view, const Culprit *culprit)
{
    putchar('\n');
    print_cause(view, culprit);
    for (guint i = 0; i < MIN(culprit->harms->len, MOST_LISTED); i++)
        print_harm(view, &g_array_index(culprit->harms, Harm, i), has_several_subjects(view));
    if (culprit->harms->len > MOST_LISTED)
        terminal_line(COLOUR_NONE, "  and %u more; --json has them all", culprit->harms->len - MOST_LISTED);
    if (culprit->cure) {
        Metric metric = view->inquiry->bench->metric;
        g_autofree char *before = format_value(metric, culprit->cured.before_ns),
                        *after = format_value(metric, culprit->cured.after_ns),
                        *change = ratio_words(metric, culprit->cured.ratio);
        terminal_line(COLOUR_GOOD, "  Cure: %s (%s → %s, %s)", culprit->cure, before, after, change);
    }
    print_list(COLOUR_NONE, "  It hurts in ", culprit->sources);
    if (culprit->pass)
        terminal_line(COLOUR_NONE, "  It first appears at pass %s", culprit->pass);
    if (culprit->patch)
        print_patch(culprit->patch);
}

static void print_suspects(const FindingView *view)
{
    const GArray *suspects = view->finding->suspects;
    if (suspects->len)
        puts("\nThe candidates that are left:");
    for (guint i = 0; i < suspects->len; i++) {
        g_autofree char *chance = g_strdup_printf("%3.0f%%  ", 100 * g_array_index(suspects, Suspect, i).probability);
        print_commit(view, COLOUR_NONE, chance, g_array_index(suspects, Suspect, i).name, "");
    }
}

static void print_cost(const FindingView *view)
{
    const Finding *finding = view->finding;
    const Bench *bench = view->inquiry->bench;
    g_autoptr(GString) line = g_string_new(NULL);
    if (finding->commit_count)
        g_string_append_printf(line, "%u %s, ", finding->commit_count,
                               finding->commit_count == 1 ? "commit" : "commits");
    if (finding->candidate_count && finding->candidate_count < finding->commit_count && !has_several_subjects(view))
        g_string_append_printf(line, "%u touching the kernel, ", finding->candidate_count);
    putchar('\n');
    guint timed = g_hash_table_size(bench->timed);
    terminal_line(COLOUR_FAINT, "%s%u %s timed, %d built, %.1f s", line->str, timed,
                  timed == 1 ? "program" : "programs", bench->lab->builds, view->elapsed_s);
}

void finding_print(const FindingView *view)
{
    const Finding *finding = view->finding;
    if (duels_count(finding->ends, view->inquiry->sought))
        print_ends(view);
    else {
        terminal_line(COLOUR_BOLD, "%s %s at %s (B) than at %s (A).",
                      finding->verdict == BISECT_NONE ? "Nothing is" : "Inconclusive: nothing is clearly",
                      verdict_name(view->inquiry->sought), view->bad, view->good);
        duels_print(finding->ends, view->is_verbose);
    }
    for (guint i = 0; i < MIN(finding->charts->len, view->is_verbose ? G_MAXUINT : 1); i++) {
        const Chart *chart = finding->charts->pdata[i];
        if (chart->levels->len > 3 && (view->is_verbose || finding->commit_count)) {
            g_autofree char *subject = subject_of(chart->entry);
            putchar('\n');
            if (has_several_subjects(view))
                terminal_line(COLOUR_FAINT, "%10s%s", "", subject);
            chart_print(chart, view->good, view->bad);
        }
    }
    for (guint i = 0; i < finding->culprits->len; i++)
        print_culprit(view, finding->culprits->pdata[i]);
    print_suspects(view);
    fputs(finding->notes->len ? "\n" : "", stdout);
    for (guint i = 0; i < finding->notes->len; i++)
        terminal_line(COLOUR_NONE, "%s", (char *)finding->notes->pdata[i]);
    print_cost(view);
    if (view->why)
        terminal_line(COLOUR_NONE, "Why: %s", view->why);
}
