#include "probes/files.h"

#include <dirent.h>
#include <fts.h>
#include <stdio.h>
#include <sys/stat.h>

static int64_t nanoseconds(struct timespec time)
{
    return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

static void add_status(GChecksum *sum, const struct stat *status)
{
    int64_t facts[] = {status->st_ino, status->st_size, nanoseconds(status->st_mtim), nanoseconds(status->st_ctim)};
    digest_add_bytes(sum, facts, sizeof facts);
}

void files_stamp(GChecksum *sum, const char *path)
{
    struct stat status = {0};
    stat(path, &status);
    add_status(sum, &status);
}

void files_stamp_names(GChecksum *sum, const char *folder)
{
    struct stat status = {0};
    stat(folder, &status);
    add_status(sum, &status);
    /* Two links mean that it has no folders in it, which saves reading most of /usr/include. */
    DIR *listing = status.st_nlink == 2 ? NULL : opendir(folder);
    for (struct dirent *entry; listing && (entry = readdir(listing));) {
        if (*entry->d_name == '.' || (entry->d_type != DT_DIR && entry->d_type != DT_UNKNOWN))
            continue;
        g_autofree char *inner = g_build_filename(folder, entry->d_name, NULL);
        if (entry->d_type == DT_DIR || !g_file_test(inner, G_FILE_TEST_IS_SYMLINK))
            files_stamp_names(sum, inner);
    }
    if (listing)
        closedir(listing);
}

int64_t files_now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME_COARSE, &now);
    return nanoseconds(now);
}

bool files_changed_since(const char *path, int64_t time_ns)
{
    /* A stamp from the future comes from another machine's clock, and says nothing. */
    struct stat status;
    return stat(path, &status) == 0 && nanoseconds(status.st_ctim) > time_ns &&
           nanoseconds(status.st_ctim) <= (g_get_real_time() + 1) * 1000;
}

void files_remove(const char *path)
{
    FTS *walk = fts_open((char *[]){(char *)path, NULL}, FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, NULL);
    for (FTSENT *entry; walk && (entry = fts_read(walk));)
        if (entry->fts_info == FTS_D)
            chmod(entry->fts_path, S_IRWXU);
        else
            remove(entry->fts_path);
    if (walk)
        fts_close(walk);
}
