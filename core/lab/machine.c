#include "core/lab/machine.h"

#include "core/build/toolchain.h"
#include "probes/compiler.h"
#include "probes/host.h"

char **machine_answer(char *const *words, GError **error)
{
    if (g_str_equal(words[0], "compilers"))
        return compiler_installed();
    if (g_str_equal(words[0], "builds"))
        return compiler_builds_in(words[1], words[2]);
    if (g_str_equal(words[0], "target"))
        return target_options(words[1], host_is_arm());
    g_autofree char *path = toolchain_locate(words[1], error);
    return path ? g_strdupv((char *[]){path, NULL}) : NULL;
}

static char **ask(Lab *lab, const char *question, const char *first, const char *second, GError **error)
{
    char *const words[] = {(char *)question, (char *)first, (char *)second, NULL};
    return lab && lab->ask_machine ? lab->ask_machine(lab, words, error) : machine_answer(words, error);
}

char *machine_locate(Lab *lab, const char *cc, GError **error)
{
    g_auto(GStrv) paths = ask(lab, "locate", cc, NULL, error);
    return paths ? g_strdup(*paths) : NULL;
}

char **machine_compilers(Lab *lab, GError **error)
{
    return ask(lab, "compilers", NULL, NULL, error);
}

char **machine_builds_in(Lab *lab, const char *folder, const char *name, GError **error)
{
    return ask(lab, "builds", folder, name, error);
}

char **machine_target_options(Lab *lab, const char *target, GError **error)
{
    return ask(lab, "target", target, NULL, error);
}
