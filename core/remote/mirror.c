#include "core/remote/mirror.h"

#include "core/build/checkout.h"
#include "core/config/error.h"
#include "probes/text.h"

#include <stdio.h>

struct Mirror {
    Cache *cache;
    Checkouts *checkouts;
    GHashTable *trees; /* name to Snapshot */
    const Snapshot *last;
    GHashTable *known; /* the ids whose content is in the cache, or in `lacking` */
    GPtrArray *lacking;
    char *head;
    Repo *repo;
};

static char *content_path(const Mirror *mirror, const char *id)
{
    Digest key = digest_of("source", id, NULL);
    return cache_path(mirror->cache, &key, ".source");
}

static void put_file(gpointer path G_GNUC_UNUSED, gpointer file, gpointer snapshot)
{
    snapshot_put(snapshot, file);
}

static Snapshot *copy_files(const Snapshot *snapshot)
{
    Snapshot *copy = snapshot_new();
    if (snapshot)
        g_hash_table_foreach(snapshot->files, put_file, copy);
    return copy;
}

static Snapshot *give_snapshot(void *data, const char *id, GError **error)
{
    const Snapshot *listed = g_hash_table_lookup(((Mirror *)data)->trees, id);
    if (!listed) {
        error_set(error, "it was not sent the commit %s", id);
        return NULL;
    }
    Snapshot *copy = copy_files(listed);
    g_ptr_array_unref(copy->missing_submodules);
    copy->missing_submodules = g_ptr_array_ref(listed->missing_submodules);
    return copy;
}

static char *give_path(void *data, const char *id)
{
    return content_path(data, id);
}

static const char *give_head(void *data)
{
    return ((Mirror *)data)->head;
}

static const StandIn STAND_IN = {give_snapshot, give_path, give_head};

Mirror *mirror_new(GError **error)
{
    Cache *cache = cache_open(error);
    if (!cache)
        return NULL;
    Mirror *mirror = g_new(Mirror, 1);
    *mirror = (Mirror){
        .cache = cache,
        .checkouts = checkouts_new(cache),
        .trees = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)snapshot_free),
        .known = text_set_new(),
        .lacking = g_ptr_array_new_with_free_func(g_free),
        .repo = repo_stand_in(&STAND_IN, mirror),
    };
    return mirror;
}

void mirror_free(Mirror *mirror)
{
    checkouts_free(mirror->checkouts);
    g_hash_table_unref(mirror->trees);
    g_hash_table_unref(mirror->known);
    g_ptr_array_unref(mirror->lacking);
    repo_free(mirror->repo);
    cache_close(mirror->cache);
    g_free(mirror->head);
    g_free(mirror);
}

static void note_if_lacking(gpointer path G_GNUC_UNUSED, gpointer value, gpointer data)
{
    Mirror *mirror = data;
    const char *id = ((TreeFile *)value)->id;
    if (g_hash_table_contains(mirror->known, id))
        return;
    g_autofree char *kept = content_path(mirror, id);
    g_hash_table_add(mirror->known, g_strdup(id));
    if (!cache_touch(kept))
        g_ptr_array_add(mirror->lacking, g_strdup(id));
}

/* The one tree that is not built is HEAD, which tells whether the work tree is dirty. */
void mirror_add(Mirror *mirror, GVariant *listing)
{
    const char *name, *path, *id;
    gboolean is_built;
    guchar kind;
    g_autoptr(GVariantIter) changed = NULL;
    g_auto(GStrv) removed = NULL;
    g_auto(GStrv) missing = NULL;
    g_variant_get(listing, "(&sba(ayys)^aay^aay)", &name, &is_built, &changed, &removed, &missing);
    Snapshot *snapshot = copy_files(mirror->last);
    for (char **gone = removed; *gone; gone++)
        snapshot_remove(snapshot, *gone);
    while (g_variant_iter_next(changed, "(^&ayy&s)", &path, &kind, &id)) {
        g_autoptr(TreeFile) file = tree_file_in_repo(path, mirror->repo, id, kind);
        snapshot_put(snapshot, file);
    }
    for (char **submodule = missing; *submodule; submodule++)
        g_ptr_array_add(snapshot->missing_submodules, g_strdup(*submodule));
    g_hash_table_replace(mirror->trees, g_strdup(name), snapshot);
    mirror->last = snapshot;
    if (is_built)
        g_hash_table_foreach(snapshot->files, note_if_lacking, mirror);
    else
        point_set(&mirror->head, name);
}

static gboolean is_forgettable(gpointer name, gpointer snapshot, gpointer data)
{
    const Mirror *mirror = data;
    return snapshot != mirror->last && !g_str_equal(name, MIRROR_WORK_TREE) && g_strcmp0(name, mirror->head) != 0;
}

void mirror_forget_commits(Mirror *mirror)
{
    g_hash_table_foreach_remove(mirror->trees, is_forgettable, mirror);
}

static bool receive_pieces(Peer *client, FILE *file, GError **error)
{
    g_auto(Letter) letter = {0};
    for (gboolean is_last = FALSE; !is_last;) {
        if (!wire_receive(client, &letter, error))
            return false;
        if (!letter_is(&letter, "piece"))
            return error_set(error, "the client stopped in the middle of a file");
        g_autoptr(GVariant) bytes = NULL;
        g_variant_get(letter.body, "(@ayb)", &bytes, &is_last);
        if (g_variant_get_size(bytes) && fwrite(g_variant_get_data(bytes), g_variant_get_size(bytes), 1, file) != 1)
            return probe_fail(error, "cannot write to the build cache");
    }
    return fflush(file) == 0 || probe_fail(error, "cannot write to the build cache");
}

static bool receive_file(Mirror *mirror, Peer *client, const char *id, GError **error)
{
    g_autofree char *draft = cache_scratch_path(mirror->cache, ""), *path = content_path(mirror, id);
    FILE *file = fopen(draft, "we");
    if (!file)
        return probe_fail(error, "cannot write to the build cache");
    bool ok = receive_pieces(client, file, error);
    fclose(file);
    return ok && cache_adopt(mirror->cache, draft, path, error);
}

bool mirror_fetch(Mirror *mirror, Peer *client, GError **error)
{
    GPtrArray *ids = mirror->lacking;
    bool ok = !ids->len || wire_send(client, "need", g_variant_new_strv((const char **)ids->pdata, ids->len), error);
    for (guint i = 0; ok && i < ids->len; i++)
        ok = receive_file(mirror, client, ids->pdata[i], error);
    g_ptr_array_set_size(ids, 0);
    return ok;
}

Project *mirror_project(Mirror *mirror, const char *root, const char *config_path, bool has_repo, GError **error)
{
    const char *top =
        checkouts_hold(mirror->checkouts, g_hash_table_lookup(mirror->trees, MIRROR_WORK_TREE), false, error);
    if (!top)
        return NULL;
    g_autofree char *folder = g_path_get_dirname(config_path);
    Project *project = g_new(Project, 1);
    *project = (Project){.repo = has_repo ? repo_stand_in(&STAND_IN, mirror) : NULL,
                         .root = g_strdup(top),
                         .folder = g_strdup(g_str_equal(folder, ".") ? "" : folder),
                         .config_path = g_build_filename(top, config_path, NULL),
                         .client_root = g_strdup(root)};
    return project;
}
