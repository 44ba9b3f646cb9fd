/* perfhunt doctor
 *
 *     Compilers
 *       compiler  version     C++  native  targets that run here
 *       gcc       gcc 12.2.0  yes  znver3  default, x86-64-v2, x86-64-v3, native
 *
 *     Noise
 *       governor  powersave  The clock rate follows the load: `cpupower frequency-set -g performance` holds it.
 *
 *     Smallest change, with gcc -O2
 *       kernel         time  rounds  spread  against itself  measured  with 10 s
 *       arithmetic  8.21 µs     212    0.4%          1.000x      0.1%       0.0%
 */
#include "cmd/job.h"

#include "cmd/view/doctor.h"
#include "cmd/view/terminal.h"
#include "core/build/cache.h"
#include "core/config/error.h"
#include "core/repo/suites.h"
#include "probes/compiler.h"
#include "probes/host.h"
#include "probes/process.h"
#include "probes/text.h"

extern const char embedded_doctor_kernels_c[];

static const CommandHelp HELP = {
    "",
    "Shows which compilers and targets work on this machine and what adds noise, and measures the smallest change\n"
    "that a comparison can tell here. It needs no project, and stores nothing.",
    "Examples:\n"
    "  perfhunt doctor\n"
    "  perfhunt doctor --cc clang --target znver4,skylake-avx512\n"
    "  perfhunt doctor --budget 10      # as long as a comparison may take by default\n"
    "\nExit status: 0 a kernel could be built and timed; 2 none could.\n",
};

/* Of several names for one program, the first: gcc, not gcc-12. */
static char **distinct_compilers(void)
{
    g_auto(GStrv) installed = compiler_installed();
    g_autoptr(GHashTable) programs = text_set_new();
    char **names = g_new0(char *, 1);
    for (char *const *family = (char *[]){"gcc", "clang", NULL}; *family; family++)
        for (char **name = installed; *name; name++) {
            g_autofree char *path = g_str_has_prefix(*name, *family) ? g_find_program_in_path(*name) : NULL;
            char *real = path ? realpath(path, NULL) : NULL;
            /* ccache's links all lead to ccache. */
            if (real && (g_hash_table_add(programs, real) || !strstr(basename(real), *family)))
                text_add_once(&names, *name);
        }
    return names;
}

/* The project is an empty one, whatever the current folder holds. */
static GPtrArray *plan(Job *job, char *kernel_file, GError **error)
{
    static char *X86_TARGETS[] = {"", "x86-64-v2", "x86-64-v3", "x86-64-v4", "native", NULL};
    static char *ARM_TARGETS[] = {"", "armv8.2-a", "armv8.6-a", "armv9-a", "native", NULL};
    job->project = g_memdup2(&(Project){.root = g_strdup("/"), .folder = g_strdup("")}, sizeof(Project));
    g_autoptr(GPtrArray) files = g_ptr_array_new();
    g_ptr_array_add(files, kernel_file);
    if (!(job->config = suites_load(job->project, files, &job->commands, error)))
        return NULL;
    g_strfreev(job->config->cc);
    job->config->cc = distinct_compilers();
    job->axes.target = job->axes.target ? job->axes.target : g_strdupv(host_is_arm() ? ARM_TARGETS : X86_TARGETS);
    job->plan = plan_new(job->config, &job->axes, false, error);
    g_autoptr(Point) open = point_new();
    return job->plan ? plan_points(job->plan, open, error) : NULL;
}

static bool examine(Job *job, Cache *cache, GError **error)
{
    g_autofree char *file = cache_named_file(cache, "doctor.c", embedded_doctor_kernels_c, error);
    g_autoptr(GPtrArray) points = file ? plan(job, file, error) : NULL;
    if (!points)
        return false;
    job->settings.project = job->project;
    job->settings.config = job->config;
    job->bench.progress = job->settings.progress = terminal_progress();
    interrupt_catch();
    g_auto(Checkup) checkup = {0};
    if (!job_open_lab(job, error) || !checkup_run(&job->bench, points, "arithmetic", &checkup, error))
        return false;
    terminal_clear_progress();
    (job->is_json ? doctor_print_json : doctor_print)(&checkup, job->bench.lab->cpu);
    return checkup.resolutions->len || error_set(error, "no compiler here can build a kernel that runs");
}

ExitStatus doctor_command(char ***arguments, GError **error)
{
    g_auto(Job) job = {.bench.budget_s = 1};
    const GOptionEntry OPTIONS[] = {
        {"cc", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &job.axes.cc, "Compilers (every gcc and clang on the PATH)",
         "CC,..."},
        {"target", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &job.axes.target,
         "Target CPUs (the default, the architecture's levels and native)", "CPU,..."},
        {"budget", 0, 0, G_OPTION_ARG_FILENAME, &job.budget_text, "How long to time each of three kernels (1)",
         "SECONDS"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &job.is_json, "Print one JSON object", NULL},
        G_OPTION_ENTRY_NULL,
    };
    bool ok = command_parse(arguments, &HELP, (const GOptionEntry *[]){OPTIONS, NULL}, error) &&
              job_read_numbers(&job, error) &&
              (!(*arguments)[1] || error_set(error, "doctor takes options alone, not '%s'", (*arguments)[1]));
    Cache *cache = ok ? cache_open(error) : NULL;
    ok = cache && examine(&job, cache, error);
    g_clear_pointer(&cache, cache_close);
    return job_end(&job, ok ? EXIT_ANSWERED : EXIT_ERROR, error);
}
