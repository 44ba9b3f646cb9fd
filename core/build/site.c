#include "core/build/site.h"

#include "core/config/error.h"
#include "probes/files.h"
#include "probes/text.h"

#include <fcntl.h>
#include <fts.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define BUILD_SUFFIX ".build"

void site_walk(const char *top, SiteVisit *visit, void *data)
{
    FTS *walk = fts_open((char *[]){(char *)top, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    for (FTSENT *entry; walk && (entry = fts_read(walk));)
        if (entry->fts_info == FTS_F && entry->fts_level)
            visit(entry->fts_path + strlen(top) + 1, entry->fts_path, entry->fts_statp, data);
    if (walk)
        fts_close(walk);
}

static void forget_read(const char *path G_GNUC_UNUSED, const char *full_path, const struct stat *status,
                        void *data G_GNUC_UNUSED)
{
    if (status->st_atime)
        utimensat(AT_FDCWD, full_path, (struct timespec[]){{0}, {.tv_nsec = UTIME_OMIT}}, 0);
}

void site_forget_reads(const char *top)
{
    site_walk(top, forget_read, NULL);
}

static void add_if_read(const char *path, const char *full_path G_GNUC_UNUSED, const struct stat *status, void *paths)
{
    if (status->st_atime)
        g_hash_table_add(paths, g_strdup(path));
}

GHashTable *site_list_reads(const char *top)
{
    GHashTable *paths = text_set_new();
    site_walk(top, add_if_read, paths);
    return paths;
}

int64_t site_next_tick_ns(void)
{
    int64_t before_ns = g_get_real_time() * 1000;
    while (files_now_ns() <= before_ns)
        g_usleep(1000);
    return files_now_ns();
}

static void site_free(Site *site)
{
    site_mount(site, NULL, NULL);
    files_remove(site->here);
    GHashTableIter each;
    gpointer home, place;
    for (g_hash_table_iter_init(&each, site->homes); g_hash_table_iter_next(&each, &home, &place);)
        cache_adopt(site->cache, home, place, NULL);
    g_hash_table_unref(site->homes);
    close(site->lock_fd);
    g_free(site->folder);
    g_free(site->here);
    g_free(site->mounted);
    g_free(site);
}

Site *site_get(Workshop *workshop, GError **error)
{
    Digest key = digest_of("site", NULL);
    Site *site = workshop_find(workshop, &key);
    for (int number = 0; !site; number++) {
        g_autofree char *folder = g_strdup_printf("%s/sites/%d", workshop->cache->root, number);
        int fd = g_mkdir_with_parents(folder, 0700) == 0 ? open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
        if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0) {
            site = workshop_keep(workshop, &key, g_new(Site, 1), (GDestroyNotify)site_free);
            *site = (Site){g_strdup(folder),
                           g_build_filename(folder, "here", NULL),
                           workshop->cache,
                           fd,
                           g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                           NULL};
            break;
        }
        int cause = errno;
        if (fd >= 0)
            close(fd);
        if (cause != EWOULDBLOCK) {
            error_set(error, "cannot use %s: %s; XDG_CACHE_HOME chooses where builds go", folder, g_strerror(cause));
            break;
        }
    }
    return site;
}

static char *new_home(Site *site, const Digest *key)
{
    char *home = cache_scratch_path(site->cache, "");
    if (key)
        g_hash_table_insert(site->homes, g_strdup(home), cache_path(site->cache, key, BUILD_SUFFIX));
    return home;
}

char *site_recall(Site *site, const Digest *key)
{
    g_autofree char *place = cache_path(site->cache, key, BUILD_SUFFIX),
                    *home = cache_touch(place) ? new_home(site, key) : NULL;
    return home && rename(place, home) == 0 ? g_steal_pointer(&home) : NULL;
}

static bool move(const char *from, const char *to, GError **error)
{
    return rename(from, to) == 0 || error_set(error, "cannot move %s to %s: %s", from, to, g_strerror(errno));
}

bool site_mount(Site *site, const char *home, GError **error)
{
    if (home && !g_strcmp0(home, site->mounted))
        return true;
    g_autofree char *leaving = g_steal_pointer(&site->mounted);
    if (!leaving)
        files_remove(site->here);
    if ((leaving && !move(site->here, leaving, error)) || (home && !move(home, site->here, error)))
        return false;
    site->mounted = g_strdup(home);
    return true;
}

char *site_adopt(Site *site, const Digest *key)
{
    site->mounted = new_home(site, key);
    return g_strdup(site->mounted);
}
