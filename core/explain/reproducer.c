#include "core/explain/reproducer.h"

static const char *find_file(char *const *recipe, const char *path)
{
    for (char *const *file = recipe + 1; *file && file[1]; file += 2)
        if (g_str_equal(*file, path))
            return file[1];
    return NULL;
}

static void add_file(GString *script, const char *side, const char *path, const char *text)
{
    g_autoptr(GString) end = g_string_new("END_OF_FILE");
    while (strstr(text, end->str))
        g_string_append_c(end, '_');
    g_autofree char *whole = g_build_filename(side, path, NULL), *word = flags_join((char *[]){whole, NULL});
    g_string_append_printf(script, "put %s <<'%s'\n%s%s%s\n", word, end->str, text,
                           g_str_has_suffix(text, "\n") ? "" : "\n", end->str);
}

/* B starts as a copy of A, so that a file which they share is written once. */
static void add_files(GString *script, char *const *a, char *const *b)
{
    g_string_append(script, "cd \"$(mktemp -d)\"\nput() { mkdir -p \"${1%/*}\" && cat >\"$1\"; }\n");
    for (char *const *file = a + 1; *file && file[1]; file += 2)
        add_file(script, "A", *file, file[1]);
    g_string_append(script, "cp -R A B\n");
    for (char *const *file = a + 1; *file && file[1]; file += 2) {
        g_autofree char *word = flags_join((char *[]){*file, NULL});
        if (!find_file(b, *file))
            g_string_append_printf(script, "rm B/%s\n", word);
    }
    for (char *const *file = b + 1; *file && file[1]; file += 2)
        if (g_strcmp0(find_file(a, *file), file[1]))
            add_file(script, "B", *file, file[1]);
}

static void add_checkout(GString *script, const char *side, const Point *point)
{
    if (point->revision)
        g_string_append_printf(script, "git clone -q . \"$scratch/%s\"\ngit -C \"$scratch/%s\" checkout -q %s\n", side,
                               side, point->revision);
    else
        g_string_append_printf(script, "cp -R . \"$scratch/%s\"\n", side);
}

bool reproducer_write(Lab *lab, const Pair *pair, char **script, GError **error)
{
    const Point *points[] = {pair->baseline->entry->point, pair->candidate->entry->point};
    g_auto(GStrv) a = lab->ops->inspect(lab, points[0], QUESTION_RECIPE, error);
    g_auto(GStrv) b = a ? lab->ops->inspect(lab, points[1], QUESTION_RECIPE, error) : NULL;
    *script = NULL;
    if (!b || !*a || !*b || !a[1] != !b[1])
        return b;
    GString *text = g_string_new("#!/bin/bash\nset -e\n");
    if (a[1])
        add_files(text, a, b);
    else {
        g_string_append(text, "# Run this at the top of the project.\nscratch=$(mktemp -d)\n");
        add_checkout(text, "A", points[0]);
        add_checkout(text, "B", points[1]);
        g_string_append(text, "cd \"$scratch\"\n");
    }
    g_string_append_printf(text, "\n(\necho A && cd A\n%s)\n(\necho B && cd B\n%s)\n", *a, *b);
    *script = g_string_free(text, FALSE);
    return true;
}
