#include "core/lab/allocations.h"

#include "core/build/artifact.h"
#include "core/config/error.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

extern const char embedded_allocations_c[];

static const Artifact *build_library(Workshop *workshop, const char *driver, GError **error)
{
    Digest key = digest_of("allocations", workshop_stamp(workshop, driver), embedded_allocations_c, NULL);
    const Artifact *library = artifact_find(workshop, &key);
    if (library)
        return library;
    g_autofree char *source = cache_named_file(workshop->cache, "allocations.c", embedded_allocations_c, error);
    if (!source)
        return NULL;
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    g_strv_builder_add_many(command, driver, "-O1", "-fno-builtin", "-shared", "-fPIC", "-xc", source, "-ldl", NULL);
    library = artifact_make(workshop, &key, command, workshop->cache->scratch);
    return jobs_finish(workshop->jobs, error) ? library : NULL;
}

static void close_file(void *file)
{
    fclose(file);
}

static FILE *hold_open(Workshop *workshop, const char *path)
{
    Digest key = digest_of("held open", path, NULL);
    FILE *file = workshop_find(workshop, &key);
    if (!file && (file = fopen(path, "re")))
        workshop_keep(workshop, &key, file, close_file);
    return file;
}

/* A path to a descriptor of this process. Unlike the cache's, it has no space or colon, which LD_PRELOAD splits at. */
static char *path_of(int fd)
{
    return g_strdup_printf("/proc/%d/fd/%d", getpid(), fd);
}

int allocations_open(Workshop *workshop, const char *driver, char ***env, GError **error)
{
    const Artifact *library = build_library(workshop, driver, error);
    if (library && library->failure)
        error_set(error, "cannot build the library that counts allocations: %s", library->failure);
    if (!library || library->failure)
        return -1;
    FILE *held = hold_open(workshop, library->path);
    int fd = held ? memfd_create("allocations", 0) : -1;
    if (fd < 0 || ftruncate(fd, 2 * sizeof(uint64_t)) < 0) {
        probe_fail(error, "cannot count allocations");
        return -1;
    }
    g_autofree char *counts = path_of(fd), *own = path_of(fileno(held));
    g_autofree char *preloads = g_strjoin(":", own, g_environ_getenv(*env, "LD_PRELOAD"), NULL);
    *env = g_environ_setenv(g_environ_setenv(*env, "PERFHUNT_ALLOCATIONS", counts, TRUE), "LD_PRELOAD", preloads, TRUE);
    return fd;
}
