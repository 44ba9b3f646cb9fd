#include "probes/files.h"

#include <dirent.h>
#include <fcntl.h>
#include <fts.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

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

int64_t files_changed_ns(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 ? nanoseconds(status.st_ctim) : 0;
}

/* The sum of `weigh` over `path` and all that is under it. `name` is the part of a path below `path`. */
static uint64_t sum_over(const char *path, uint64_t (*weigh)(const char *name, const struct stat *status))
{
    uint64_t sum = 0;
    FTS *walk = fts_open((char *[]){(char *)path, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    for (FTSENT *entry; walk && (entry = fts_read(walk));)
        if (entry->fts_info != FTS_DP && entry->fts_info != FTS_NS && entry->fts_info != FTS_ERR)
            sum += weigh(entry->fts_path + strlen(path), entry->fts_statp);
    if (walk)
        fts_close(walk);
    return sum;
}

/* Not a digest: every warm run checks all that it uses, and SHA-256 would be most of its time. */
static uint64_t mix(uint64_t sum, uint64_t word)
{
    sum = (sum ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return sum ^ sum >> 32;
}

static uint64_t checksum_of_status(const char *name, const struct stat *status)
{
    return S_ISDIR(status->st_mode) ? 0
                                    : mix(mix(mix(1, g_str_hash(name)), status->st_size), nanoseconds(status->st_mtim));
}

uint64_t files_checksum(const char *path)
{
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    uint64_t sum = 0, block[8192];
    ssize_t size;
    while ((size = read(fd, block, sizeof block - sizeof *block)) > 0) {
        memset((char *)block + size, 0, sizeof *block);
        sum = mix(sum, size);
        for (size_t i = 0; i * sizeof *block < (size_t)size; i++)
            sum = mix(sum, block[i]);
    }
    bool is_folder = size < 0 && errno == EISDIR;
    if (fd >= 0)
        close(fd);
    return is_folder ? sum_over(path, checksum_of_status) : sum;
}

static uint64_t bytes_on_disk(const char *name G_GNUC_UNUSED, const struct stat *status)
{
    return (uint64_t)status->st_blocks * S_BLKSIZE;
}

int64_t files_bytes(const char *path)
{
    return (int64_t)sum_over(path, bytes_on_disk);
}

bool files_remove(const char *path)
{
    FTS *walk = fts_open((char *[]){(char *)path, NULL}, FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, NULL);
    for (FTSENT *entry; walk && (entry = fts_read(walk));)
        if (entry->fts_info == FTS_D)
            chmod(entry->fts_path, S_IRWXU);
        else
            remove(entry->fts_path);
    if (walk)
        fts_close(walk);
    return !files_changed_ns(path);
}

bool files_have_room(const char *path, int64_t bytes)
{
    enum { LEAST_FILES = 64 };
    struct statvfs disk;
    /* A total of 0 stands for no limit. */
    return statvfs(path, &disk) < 0 ||
           ((!disk.f_blocks || (geteuid() ? disk.f_bavail : disk.f_bfree) * disk.f_frsize >= (uint64_t)bytes) &&
            (!disk.f_files || disk.f_favail >= LEAST_FILES));
}
