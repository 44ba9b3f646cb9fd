/* Any bytes are a configuration that keeps the promises of config.h, or a mistake with a line number. */
#include "core/config/glob.h"
#include "core/config/plan.h"
#include "probes/text.h"

#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

static Config *load(const uint8_t *data, size_t size, GError **error)
{
    int fd = memfd_create(CONFIG_FILE_NAME, 0);
    g_assert_cmpint(write(fd, data, size), ==, size);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    Config *config = config_load(path, "a/b", error);
    close(fd);
    return config;
}

static void check_paths(char **paths, bool may_be_absolute)
{
    for (; *paths; paths++) {
        g_assert_false(text_matches("^\\z|(^|/)\\.\\.(/|\\z)|(^|/)\\./", *paths));
        g_assert_true(may_be_absolute || !g_path_is_absolute(*paths));
        g_assert_true(glob_matches(*paths, *paths));
    }
}

static void check_flags(char **sets)
{
    for (; *sets; sets++) {
        g_auto(GStrv) words = flags_split(*sets);
        g_assert_nonnull(words);
    }
}

static void check_suite(const Suite *suite)
{
    char **const inner[] = {suite->sources, suite->exclude, suite->overlay, suite->data};
    for (size_t i = 0; i < G_N_ELEMENTS(inner); i++)
        check_paths(inner[i], false);
    check_paths(suite->kernels, true);
    check_paths(suite->include, true);
    check_flags(suite->compat);
    for (char **assignment = suite->env; *assignment; assignment++)
        g_assert_true(env_is_assignment(*assignment));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Config) config = load(data, size, &error);
    g_assert_true(config ? !error : text_matches("^\\d+:\\d+: .", error->message));
    if (!config)
        return 0;
    for (guint i = 0; i < config->suites->len; i++)
        check_suite(config->suites->pdata[i]);
    check_flags(config->flags);
    g_autoptr(Plan) plan = plan_new(config, &(PlanOptions){0}, true, &error);
    g_autoptr(Point) open = point_new();
    g_autoptr(GPtrArray) points = plan ? plan_points(plan, open, &error) : NULL;
    g_assert_true(points ? points->len > 0 : error != NULL);
    return 0;
}
