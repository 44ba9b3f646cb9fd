#include "core/repo/moves.h"

#include "core/repo/git.h"

typedef struct {
    int *numbers;
    int count, done, shift;
} Moves;

static void keep_until(Moves *moves, int end)
{
    for (; moves->done < MIN(end, moves->count); moves->done++)
        moves->numbers[moves->done] = moves->done + 1 + moves->shift;
}

static int on_hunk(const git_diff_delta *delta G_GNUC_UNUSED, const git_diff_hunk *hunk, void *data)
{
    Moves *moves = data;
    if (hunk->old_lines == hunk->new_lines)
        return 0;
    /* An insertion names the line before it. */
    keep_until(moves, hunk->old_start - (hunk->old_lines > 0));
    moves->done += hunk->old_lines;
    moves->shift += hunk->new_lines - hunk->old_lines;
    return 0;
}

int *moves_between(const char *before, int count, const char *after)
{
    Moves moves = {g_new0(int, count + 1), count, 0, 0};
    git_libgit2_init();
    git_diff_options options;
    git_diff_options_init(&options, GIT_DIFF_OPTIONS_VERSION);
    options.context_lines = 0;
    options.flags = GIT_DIFF_FORCE_TEXT | GIT_DIFF_IGNORE_WHITESPACE | GIT_DIFF_PATIENCE;
    if (git_diff_buffers(before, strlen(before), NULL, after, strlen(after), NULL, &options, NULL, NULL, on_hunk, NULL,
                         &moves) == 0)
        keep_until(&moves, count);
    git_libgit2_shutdown();
    return moves.numbers;
}
