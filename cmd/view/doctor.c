#include "cmd/view/doctor.h"

#include "cmd/view/json.h"
#include "cmd/view/table.h"
#include "cmd/view/terminal.h"
#include "probes/compiler.h"
#include "probes/host.h"
#include "probes/text.h"

#include <math.h>

/* The clocks of /proc/stat go by ticks, so less than these may be nothing. */
static const double NOTABLE_STEAL = 0.02, NOTABLE_OTHERS_CPUS = 0.2;

typedef struct {
    const char *name;
    char *state;
    const char *advice; /* NULL if it adds no noise */
} Source;

enum { SOURCE_COUNT = 7 };

typedef struct {
    Source all[SOURCE_COUNT];
} Sources;

static void sources_clear(Sources *sources)
{
    for (int i = 0; i < SOURCE_COUNT; i++)
        g_free(sources->all[i].state);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sources, sources_clear)

static char *format_or(const char *otherwise, double number, const char *unit)
{
    return isfinite(number) ? g_strdup_printf("%.1f%s", number, unit) : g_strdup(otherwise);
}

static Sources list_sources(const Checkup *checkup)
{
    const NoiseSources *noise = &checkup->sources;
    const char *hidden = noise->is_virtual ? "hidden by the hypervisor" : "unknown";
    bool is_scaling = noise->governor && !g_str_equal(noise->governor, "performance");
    return (Sources){{
        {"governor", g_strdup(noise->governor ? noise->governor : hidden),
         is_scaling ? "The clock rate follows the load; `cpupower frequency-set -g performance` holds it." : NULL},
        {"boost",
         g_strdup(noise->boost == NOISE_UNKNOWN ? hidden
                  : noise->boost == NOISE_ON    ? "on"
                                                : "off"),
         noise->boost == NOISE_ON ? "The clock rate follows the temperature; the firmware can turn that off." : NULL},
        {"quota", format_or("none", noise->quota_cpus, " CPUs"),
         noise->quota_cpus < checkup->cpus ? "Work stalls once the cgroup's quota is spent; give whole CPUs instead, "
                                             "as with `docker run --cpuset-cpus`."
                                           : NULL},
        {"siblings",
         noise->shared_cpus ? g_strdup_printf("%d of %d CPUs", noise->shared_cpus, checkup->cpus)
                            : g_strdup(noise->is_virtual ? "none shown" : "none"),
         noise->shared_cpus ? "Work on a core's other thread slows a kernel; keep it idle, or turn SMT off." : NULL},
        {"cores", g_strdup(noise->is_mixed ? "of several kinds" : "all alike"),
         noise->is_mixed ? "Times depend on the kind that a round falls on; `taskset -c` keeps perfhunt to one."
                         : NULL},
        {"steal", format_or("unknown", 100 * checkup->stolen_share, "%"),
         checkup->stolen_share > NOTABLE_STEAL ? "The hypervisor runs other guests on these CPUs; dedicated ones help."
                                               : NULL},
        {"load", format_or("unknown", checkup->others_cpus, " CPUs"),
         checkup->others_cpus > NOTABLE_OTHERS_CPUS ? "Other programs were running, and share the caches." : NULL},
    }};
}

static const Entry *variant_at(const Checkup *checkup, guint index)
{
    return checkup->variants->pdata[index];
}

static char **list_compilers(const Checkup *checkup)
{
    char **names = g_new0(char *, 1);
    for (guint i = 0; i < checkup->variants->len; i++)
        text_add_once(&names, variant_at(checkup, i)->point->cc);
    return names;
}

static bool has_cxx(const char *cc)
{
    g_autofree char *path = g_find_program_in_path(cc), *cxx = path ? compiler_for_cxx(path) : NULL;
    return cxx;
}

static Table *table_with(const char *const *headings, size_t left_count)
{
    Table *table = table_new("  ");
    for (size_t i = 0; headings[i]; i++)
        table_add(table, i < left_count ? ALIGN_LEFT : ALIGN_RIGHT, terminal_colour(COLOUR_FAINT), "%s", headings[i]);
    table_end_row(table);
    return table;
}

/* A failure that is not the target's is told once for a compiler. */
static void add_compiler(Table *table, const Checkup *checkup, const char *cc, char ***notes)
{
    g_autoptr(GString) targets = g_string_new(NULL);
    const char *version = "", *native = "";
    bool has_failed = false;
    for (guint i = 0; i < checkup->variants->len; i++) {
        const Entry *entry = variant_at(checkup, i);
        if (!g_str_equal(entry->point->cc, cc))
            continue;
        const char *target = *entry->point->target ? entry->point->target : POINT_NO_TARGET;
        version = entry->cc_version ? entry->cc_version : version;
        native = g_str_equal(target, "native") && entry->target_meaning ? entry->target_meaning : native;
        g_autofree char *note = g_strdup_printf("%s, %s target: %s", cc, target, entry->detail ? entry->detail : "");
        if (entry->status == STATUS_OK)
            g_string_append_printf(targets, "%s%s", targets->len ? ", " : "", target);
        else if (!has_failed)
            text_add_once(notes, note);
        has_failed |= entry->status != STATUS_OK && entry->status != STATUS_UNSUPPORTED;
    }
    table_add(table, ALIGN_LEFT, "", "%s", cc);
    g_autofree char *number = text_capture("(\\d\\S*)", version);
    table_add(table, ALIGN_LEFT, "", "%s", number ? number : version);
    table_add(table, ALIGN_LEFT, "", "%s", has_cxx(cc) ? "yes" : "no");
    table_add(table, ALIGN_LEFT, "", "%.*s", (int)strcspn(native, " "), native);
    table_add(table, ALIGN_LEFT, terminal_colour(targets->len ? COLOUR_NONE : COLOUR_BAD), "%s",
              targets->len ? targets->str : "none");
    table_end_row(table);
}

static void print_compilers(const Checkup *checkup)
{
    g_autoptr(Table) table =
        table_with((const char *[]){"compiler", "version", "C++", "native is", "targets that run here", NULL}, 5);
    g_auto(GStrv) compilers = list_compilers(checkup);
    g_auto(GStrv) notes = g_new0(char *, 1);
    for (char **cc = compilers; *cc; cc++)
        add_compiler(table, checkup, *cc, &notes);
    putchar('\n');
    terminal_line(COLOUR_BOLD, "Compilers");
    table_print(table, stdout);
    fputs(*notes ? "\n" : "", stdout);
    for (char **note = notes; *note; note++)
        terminal_line(COLOUR_NONE, "  %s", *note);
}

static void print_noise(const Checkup *checkup)
{
    g_auto(Sources) sources = list_sources(checkup);
    g_autoptr(Table) table = table_new("  ");
    for (const Source *source = sources.all; source < sources.all + SOURCE_COUNT; source++) {
        table_add(table, ALIGN_LEFT, "", "%s", source->name);
        table_add(table, ALIGN_LEFT, terminal_colour(source->advice ? COLOUR_WARNING : COLOUR_NONE), "%s",
                  source->state);
        if (source->advice)
            table_add(table, ALIGN_LEFT, "", "%s", source->advice);
        table_end_row(table);
    }
    putchar('\n');
    terminal_line(COLOUR_BOLD, "Noise");
    table_print(table, stdout);
}

/* The one that resolves least. */
static const Resolution *worst_of(const Checkup *checkup)
{
    const Resolution *worst = NULL;
    for (guint i = 0; i < checkup->resolutions->len; i++) {
        const Resolution *resolution = &g_array_index(checkup->resolutions, Resolution, i);
        worst = !worst || resolution->least_default > worst->least_default ? resolution : worst;
    }
    return worst;
}

static void print_conclusion(const Resolution *worst)
{
    if (!isfinite(worst->least_default))
        terminal_line(COLOUR_WARNING, "There were too few rounds to tell; give a longer --budget.");
    else if (worst->least_default <= DEFAULT_THRESHOLD)
        terminal_line(COLOUR_GOOD, "The default threshold of %g%% is within reach here.", 100 * DEFAULT_THRESHOLD);
    else
        terminal_line(COLOUR_WARNING,
                      "Kernels like '%s' may be inconclusive here at the default %g%%; give them a threshold of "
                      "%.0f%%, or a longer --budget.",
                      worst->entry->point->kernel, 100 * DEFAULT_THRESHOLD, ceil(100 * worst->least_default));
}

static void add_percent(Table *table, double fraction)
{
    if (isfinite(fraction))
        table_add(table, ALIGN_RIGHT, "", "%.*f%%", fraction < 0.01 ? 2 : 1, 100 * fraction);
    else
        table_add(table, ALIGN_RIGHT, "", "unknown");
}

static void print_resolutions(const Checkup *checkup, const Resolution *worst)
{
    g_autofree char *by_default = g_strdup_printf("likely in %g s", DEFAULT_BUDGET_S);
    g_autoptr(Table) table = table_with((const char *[]){"kernel", "time", "timed for", "spread", "against itself",
                                                         "smallest change", by_default, NULL},
                                        1);
    for (guint i = 0; i < checkup->resolutions->len; i++) {
        const Resolution *resolution = &g_array_index(checkup->resolutions, Resolution, i);
        g_autofree char *time = format_time(resolution->ns), *ratio = format_ratio(resolution->ratio);
        table_add(table, ALIGN_LEFT, "", "%s", resolution->entry->point->kernel);
        table_add(table, ALIGN_RIGHT, "", "%s", time);
        table_add(table, ALIGN_RIGHT, "", "%.1f s", resolution->spent_s);
        add_percent(table, resolution->spread);
        table_add(table, ALIGN_RIGHT, "", "%s", ratio);
        add_percent(table, resolution->least);
        add_percent(table, resolution->least_default);
        table_end_row(table);
    }
    g_autofree char *variant = point_variant(worst->entry->point);
    putchar('\n');
    terminal_line(COLOUR_BOLD, "What a comparison can tell, with %s", variant);
    table_print(table, stdout);
    putchar('\n');
    print_conclusion(worst);
}

void doctor_print(const Checkup *checkup, const char *cpu)
{
    terminal_line(COLOUR_BOLD, "%s: %s, %d %s%s", host_name(), cpu, checkup->cpus,
                  checkup->sources.is_virtual ? "virtual " : "", checkup->cpus == 1 ? "CPU" : "CPUs");
    print_compilers(checkup);
    print_noise(checkup);
    const Resolution *worst = worst_of(checkup);
    if (worst)
        print_resolutions(checkup, worst);
}

static json_t *json_of_compiler(const Checkup *checkup, const char *cc)
{
    json_t *targets = json_array();
    const char *version = NULL;
    for (guint i = 0; i < checkup->variants->len; i++) {
        const Entry *entry = variant_at(checkup, i);
        if (!g_str_equal(entry->point->cc, cc))
            continue;
        version = version ? version : entry->cc_version;
        json_array_append_new(targets,
                              json_pack("{so ss so so}", "target", json_of_text(entry->point->target), "status",
                                        status_name(entry->status), "detail", json_of_text(entry->detail),
                                        "target_meaning", json_of_text(entry->target_meaning)));
    }
    return json_pack("{so so sb so}", "cc", json_of_text(cc), "cc_version", json_of_text(version), "cxx", has_cxx(cc),
                     "targets", targets);
}

static json_t *json_of_resolution(const Resolution *resolution)
{
    return json_pack("{ss so sI so so so so so}", "kernel", resolution->entry->point->kernel, "ns",
                     json_of_number(resolution->ns), "rounds", (json_int_t)resolution->rounds, "timing_s",
                     json_of_number(resolution->spent_s), "spread", json_of_number(resolution->spread), "ratio",
                     json_of_number(resolution->ratio), "smallest_change", json_of_number(resolution->least),
                     "smallest_change_by_default", json_of_number(resolution->least_default));
}

void doctor_print_json(const Checkup *checkup, const char *cpu)
{
    json_t *compilers = json_array(), *noise = json_array(), *resolutions = json_array();
    g_auto(GStrv) names = list_compilers(checkup);
    for (char **cc = names; *cc; cc++)
        json_array_append_new(compilers, json_of_compiler(checkup, *cc));
    g_auto(Sources) sources = list_sources(checkup);
    for (const Source *source = sources.all; source < sources.all + SOURCE_COUNT; source++)
        json_array_append_new(noise, json_pack("{ss so so}", "source", source->name, "state",
                                               json_of_text(source->state), "advice", json_of_text(source->advice)));
    for (guint i = 0; i < checkup->resolutions->len; i++)
        json_array_append_new(resolutions, json_of_resolution(&g_array_index(checkup->resolutions, Resolution, i)));
    json_print(json_pack("{so so si sb so so so}", "host", json_of_text(host_name()), "cpu", json_of_text(cpu), "cpus",
                         checkup->cpus, "virtual", checkup->sources.is_virtual, "compilers", compilers, "noise", noise,
                         "resolutions", resolutions));
}
