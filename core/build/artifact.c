#include "core/build/artifact.h"

#include "core/config/error.h"

static void artifact_free(Artifact *artifact)
{
    g_clear_pointer(&artifact->object, object_free);
    g_strfreev(artifact->argv);
    g_free(artifact->failure);
    g_free(artifact->path);
    g_free(artifact->draft);
    g_free(artifact);
}

static Artifact *artifact_new(Workshop *workshop, const Digest *key)
{
    Artifact *artifact = g_new(Artifact, 1);
    *artifact = (Artifact){.path = cache_path(workshop->cache, key, ".o"), .workshop = workshop};
    return workshop_keep(workshop, key, artifact, (GDestroyNotify)artifact_free);
}

Artifact *artifact_find(Workshop *workshop, const Digest *key)
{
    Artifact *artifact = workshop_find(workshop, key);
    g_autofree char *path = cache_path(workshop->cache, key, ".o");
    return artifact ? artifact : cache_touch(path) && object_is_whole(path) ? artifact_new(workshop, key) : NULL;
}

static bool on_made(const JobResult *result, void *data, GError **error)
{
    Artifact *artifact = data;
    g_auto(GStrv) argv = g_steal_pointer(&artifact->argv);
    artifact->is_busy = false;
    artifact->elapsed_s = result->elapsed_s;
    if (artifact->check && !artifact->check(artifact->check_data, error))
        return false;
    if (result->succeeded && object_is_whole(artifact->draft))
        return cache_adopt(artifact->workshop->cache, artifact->draft, artifact->path, error);
    artifact->failure = result->succeeded ? g_strdup_printf("%s wrote no file; does a flag stop it early?", argv[0])
                                          : workshop_describe_failure(artifact->workshop, argv, result, error);
    return artifact->failure;
}

Artifact *artifact_make(Workshop *workshop, const Digest *key, GStrvBuilder *command, const char *folder)
{
    Artifact *artifact = artifact_new(workshop, key);
    artifact->is_busy = true;
    artifact->draft = cache_scratch_path(workshop->cache, ".o");
    g_strv_builder_add_many(command, "-o", artifact->draft, NULL);
    artifact->argv = g_strv_builder_end(command);
    jobs_add(workshop->jobs, g_strdupv(artifact->argv), folder, on_made, artifact);
    return artifact;
}

const Object *artifact_object(Artifact *artifact)
{
    if (!artifact->is_read)
        artifact->object = object_read(artifact->path);
    artifact->is_read = true;
    return artifact->object;
}
