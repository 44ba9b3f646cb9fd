#include "core/repo/setup.h"

#include "core/repo/snapshot.h"

static void add_settings(GChecksum *sum, const Suite *suite)
{
    char **const lists[] = {suite->kernels, suite->sources, suite->exclude, suite->include, suite->overlay,
                            suite->data,    suite->flags,   suite->cflags,  suite->libs,    suite->cxxflags,
                            suite->compat,  suite->env,     suite->names,   suite->link};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        digest_add_all(sum, lists[i]);
    const char *const texts[] = {suite->name, suite->prepare, suite->build, suite->run, suite->read, suite->pattern};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        digest_add(sum, texts[i] ? texts[i] : "");
    digest_add_number(sum, suite->cpus);
    digest_add_number(sum, suite->has_own_kernels);
}

static void add_files(GChecksum *sum, const Snapshot *work_tree, char *const *patterns)
{
    g_autoptr(GPtrArray) paths = snapshot_match(work_tree, patterns, NULL);
    for (guint i = 0; i < paths->len; i++) {
        digest_add(sum, paths->pdata[i]);
        digest_add(sum, tree_file_id(snapshot_find(work_tree, paths->pdata[i])));
    }
    for (; *patterns; patterns++) {
        g_autoptr(TreeFile) outside =
            g_path_is_absolute(*patterns) ? tree_file_on_disk(*patterns, *patterns, FILE_PLAIN) : NULL;
        digest_add(sum, outside ? tree_file_id(outside) : "");
    }
}

Digest setup_digest(const Project *project, const Config *config)
{
    g_autoptr(Snapshot) work_tree = snapshot_of_folder(project->root);
    GChecksum *sum = digest_start();
    digest_add(sum, project->folder);
    for (guint i = 0; i < config->suites->len; i++) {
        const Suite *suite = config->suites->pdata[i];
        add_settings(sum, suite);
        add_files(sum, work_tree, suite->kernels);
        add_files(sum, work_tree, suite->overlay);
        add_files(sum, work_tree, suite->data);
    }
    return digest_end(sum);
}
