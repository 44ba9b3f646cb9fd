/* The files of a revision or a folder, listed without being written anywhere. Paths start at the top. */
#pragma once

#include "core/repo/repo.h"
#include "probes/digest.h"

typedef enum { FILE_PLAIN, FILE_EXECUTABLE, FILE_LINK } FileKind;

/* From a mode of stat()'s or of git's. */
FileKind file_kind(unsigned mode);

/* Shared between snapshots. Its content is in one of the last three. */
typedef struct {
    char *path;
    FileKind kind;
    char id[41]; /* as git names content; read it with tree_file_id() */
    Repo *repo;
    char *disk_path;
    GBytes *content;
} TreeFile;

TreeFile *tree_file_on_disk(const char *path, const char *disk_path, FileKind kind);
TreeFile *tree_file_in_memory(const char *path, GBytes *content, FileKind kind);
TreeFile *tree_file_in_repo(const char *path, Repo *repo, const char *id, FileKind kind);
TreeFile *tree_file_ref(TreeFile *file);
void tree_file_unref(TreeFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TreeFile, tree_file_unref)

/* "" if it cannot be read. */
const char *tree_file_id(TreeFile *file);

/* Its content, or a link's target. Fails if a file on disk is no longer what its id was taken from. */
GBytes *tree_file_read(TreeFile *file, GError **error);

/* The same as a string. The caller frees it. */
char *tree_file_text(TreeFile *file, GError **error);

typedef struct NameIndex NameIndex;

typedef struct {
    GHashTable *files;             /* path to TreeFile */
    GPtrArray *missing_submodules; /* paths whose commits this clone lacks */

    /* Private. */
    NameIndex *by_name;
} Snapshot;

Snapshot *snapshot_new(void);
Snapshot *snapshot_of_commit(Repo *repo, const char *id, GError **error);

/* Everything under `folder` but .git. Links are not followed. */
Snapshot *snapshot_of_folder(const char *folder);
void snapshot_free(Snapshot *snapshot);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Snapshot, snapshot_free)

TreeFile *snapshot_find(const Snapshot *snapshot, const char *path);

/* Adds a reference to `file`, in place of any at its path. */
void snapshot_put(Snapshot *snapshot, TreeFile *file);
void snapshot_remove(Snapshot *snapshot, const char *path);

/* The sorted paths that match one of `patterns` and none of `exceptions`, which may be NULL. */
GPtrArray *snapshot_match(const Snapshot *snapshot, char *const *patterns, char *const *exceptions);

#define SNAPSHOT_ANY_NAME "*"
#define SNAPSHOT_LINKS "/"

/* A digest of the paths whose last part is `name`; of all paths; or of the links and their targets. "" for none. */
const char *snapshot_namesakes(Snapshot *snapshot, const char *name);

/* What answers for a repository on a host that has no clone. */
typedef struct {
    Snapshot *(*snapshot)(void *data, const char *id, GError **error);
    char *(*content_path)(void *data, const char *id); /* of a file with that id, for the caller to free */
    const char *(*head)(void *data);                   /* or NULL */
} StandIn;

/* Such a repository gives snapshots and their files, and resolves HEAD; nothing else may be asked of it. */
Repo *repo_stand_in(const StandIn *stand_in, void *data);
