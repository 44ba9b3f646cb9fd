/* perfhunt serve: what ssh or srun starts on a host. */
#include "cmd/command.h"

#include "core/config/error.h"
#include "core/remote/remote.h"

#include <unistd.h>

static const CommandHelp HELP = {
    "",
    "Builds and times for another perfhunt, which starts it through ssh or srun and talks on its standard streams.",
    "Examples:\n"
    "  perfhunt serve                 # what `perfhunt matrix --host zen4` runs on zen4\n",
};

ExitStatus serve_command(char ***arguments, GError **error)
{
    if (!command_parse(arguments, &HELP, (const GOptionEntry *[]){NULL}, error))
        return EXIT_ERROR;
    if (isatty(STDIN_FILENO) || (*arguments)[1])
        error_set(error,
                  "serve is for another perfhunt to start: name this machine under 'hosts:' there, and use --host");
    return !*error && remote_serve(PERFHUNT_VERSION, error) ? EXIT_ANSWERED : EXIT_ERROR;
}
