#include "probes/noise.h"

#include "probes/files.h"

#include <math.h>
#include <setjmp.h>
#include <unistd.h>

#include <cmocka.h>

#define CPU "sys/devices/system/cpu/"

/* `files` holds paths and contents in turn. The process may use CPUs 0 and 2. */
static NoiseSources read_machine(const char *const *files, NoiseClocks *clocks)
{
    g_autofree char *root = g_dir_make_tmp("perfhunt-noise-XXXXXX", NULL);
    for (; *files; files += 2) {
        g_autofree char *path = g_build_filename(root, files[0], NULL), *folder = g_path_get_dirname(path);
        g_mkdir_with_parents(folder, 0700);
        assert_true(g_file_set_contents_full(path, files[1], -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    }
    cpu_set_t cpus = {0};
    CPU_SET(0, &cpus);
    CPU_SET(2, &cpus);
    NoiseSources sources;
    noise_read_sources(root, &cpus, &sources);
    if (clocks)
        *clocks = noise_read_clocks(root, &cpus);
    files_remove(root);
    return sources;
}

static void test_a_machine_that_tells_nothing(void **state G_GNUC_UNUSED)
{
    NoiseClocks clocks;
    g_auto(NoiseSources) sources = read_machine((const char *[]){NULL}, &clocks);
    assert_null(sources.governor);
    assert_int_equal(sources.boost, NOISE_UNKNOWN);
    assert_true(isinf(sources.quota_cpus));
    assert_false(sources.shared_cpus || sources.is_mixed || sources.is_virtual || clocks.all_s);
}

static void test_only_the_usable_cpus_count(void **state G_GNUC_UNUSED)
{
    const char *const files[][2] = {
        {CPU "cpu0/cpufreq/scaling_governor", "performance\n"},
        {CPU "cpu1/cpufreq/scaling_governor", "ondemand\n"},
        {CPU "cpu2/cpufreq/scaling_governor", "powersave\n"},
        {CPU "cpu0/topology/thread_siblings_list", "0-1\n"},
        {CPU "cpu1/topology/thread_siblings_list", "0-1\n"},
        {CPU "cpu2/topology/thread_siblings_list", "2\n"},
        {CPU "cpu0/cache/index2/size", "1280K\n"},
        {CPU "cpu2/cache/index2/size", "2048K\n"},
        {CPU "intel_pstate/no_turbo", "0\n"},
        {"proc/cpuinfo", "flags\t\t: fpu hypervisor avx\n"},
        {"proc/stat", "cpu  9 9 9 9 9 9 9 9 9 9\ncpu0 100 10 40 800 0 0 0 50 70 0\ncpu1 9 9 9 9 9 9 9 9 9 9\n"
                      "cpu2 50 0 0 925 0 0 0 25 0 0\n"},
        {NULL},
    };
    NoiseClocks clocks;
    g_auto(NoiseSources) sources = read_machine((const char *const *)files, &clocks);
    assert_string_equal(sources.governor, "powersave");
    assert_int_equal(sources.boost, NOISE_ON);
    assert_int_equal(sources.shared_cpus, 1);
    assert_true(sources.is_mixed && sources.is_virtual);
    double ticks = (double)sysconf(_SC_CLK_TCK);
    assert_int_equal(lround(clocks.all_s * ticks), 2000);
    assert_int_equal(lround(clocks.busy_s * ticks), 200);
    assert_int_equal(lround(clocks.stolen_s * ticks), 75);
}

static double quota_of(const char *const *files)
{
    g_auto(NoiseSources) sources = read_machine(files, NULL);
    return sources.quota_cpus;
}

static void test_the_tightest_quota_above_the_process_counts(void **state G_GNUC_UNUSED)
{
    const char *const nested[][2] = {
        {"proc/self/cgroup", "0::/a/b/c\n"},
        {"sys/fs/cgroup/a/b/c/cpu.max", "max 100000\n"},
        {"sys/fs/cgroup/a/b/cpu.max", "400000 100000\n"},
        {"sys/fs/cgroup/a/cpu.max", "150000 100000\n"},
        {"sys/fs/cgroup/other/cpu.max", "1000 100000\n"},
        {NULL},
    };
    const char *const first_version_in_a_container[][2] = {
        {"proc/self/cgroup", "5:cpuset:/x\n4:cpu,cpuacct:/docker/1234\n0::/\n"},
        {"sys/fs/cgroup/cpu/cpu.cfs_quota_us", "50000\n"},
        {"sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n"},
        {"sys/fs/cgroup/cpu/docker/cpu.cfs_quota_us", "-1\n"},
        {"sys/fs/cgroup/cpu/docker/cpu.cfs_period_us", "100000\n"},
        {NULL},
    };
    assert_true(quota_of((const char *const *)nested) == 1.5);
    assert_true(quota_of((const char *const *)first_version_in_a_container) == 0.5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_machine_that_tells_nothing),
        cmocka_unit_test(test_only_the_usable_cpus_count),
        cmocka_unit_test(test_the_tightest_quota_above_the_process_counts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
