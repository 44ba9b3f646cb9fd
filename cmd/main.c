#include "cmd/command.h"

#include "cmd/view/table.h"
#include "core/config/error.h"
#include "core/config/suggest.h"
#include "probes/guard.h"
#include "probes/process.h"
#include "probes/run.h"

#include <locale.h>
#include <signal.h>

static const struct {
    const char *name;
    CommandRun *run;
    const char *question;
} COMMANDS[] = {
    {"matrix", matrix_command, "How fast is each kernel with each compiler, set of flags and target?"},
    {"compare", compare_command, "Is B slower than A, and by how much?"},
    {"bisect", bisect_command, "Which commit, flag, CPU feature or compiler on the way from A to B made it slower?"},
    {"explain", explain_command, "Why is B slower, and what cures it?"},
    {"history", history_command, "When did each kernel get slower, by what has been measured?"},
    {"report", report_command, "Write all that has been measured as one HTML page."},
    {"sql", sql_command, "What has been measured?"},
    {"merge", merge_command, "Bring in another store."},
    {"serve", serve_command, "Build and time for a perfhunt on another machine, which starts this itself."},
    {"init", init_command, "Write a perfhunt.yaml and a first kernel for this repository."},
    {"cache", cache_command, "Show how much room the builds take, and free it."},
    {"doctor", doctor_command, "Which compilers work here, what adds noise, and how small a change can be told?"},
};

static void print_usage(FILE *out)
{
    fputs("perfhunt finds what made C and C++ kernels slower.\n\nUsage: perfhunt COMMAND [OPTION...]\n\n", out);
    for (size_t i = 0; i < G_N_ELEMENTS(COMMANDS); i++)
        fprintf(out, "  %-8s %s\n", COMMANDS[i].name, COMMANDS[i].question);
    fputs("\nExamples:\n"
          "  perfhunt matrix kernel.c\n"
          "  perfhunt compare main HEAD\n"
          "  perfhunt bisect v1.0 HEAD\n"
          "  perfhunt bisect target=x86-64 target=native\n"
          "\n`perfhunt COMMAND --help` has a command's options; --version prints the version.\n"
          "Exit status: 0 answered; 1 compare found something slower, or bisect nothing; 2 error; 3 inconclusive.\n",
          out);
}

static ExitStatus dispatch(char ***arguments, GError **error)
{
    char **words = *arguments;
    if (words[0] && words[1] && g_str_equal(words[0], "help")) {
        g_free(words[0]);
        words[0] = words[1];
        words[1] = g_strdup("--help");
    }
    const char *name = words[0], *names[G_N_ELEMENTS(COMMANDS) + 1] = {0};
    for (size_t i = 0; name && i < G_N_ELEMENTS(COMMANDS); i++)
        if (g_str_equal(name, names[i] = COMMANDS[i].name))
            return COMMANDS[i].run(arguments, error);
    if (!name || g_strv_contains((const char *[]){"--help", "-h", "help", NULL}, name)) {
        print_usage(name ? stdout : stderr);
        return name ? EXIT_ANSWERED : EXIT_ERROR;
    }
    if (g_str_equal(name, "--version")) {
        puts("perfhunt " PERFHUNT_VERSION);
        return EXIT_ANSWERED;
    }
    g_autofree char *near = suggest_near(name, names);
    error_set(error, "unknown command '%s'%s; `perfhunt --help` lists them", name, near);
    return EXIT_ERROR;
}

int main(int argc, char **argv)
{
    run_serve_as_launcher(argv);
    /* Only for the help's text: numbers and patterns are the same in every locale. */
    setlocale(LC_CTYPE, "");
    g_auto(GStrv) arguments = g_strdupv(argv + (argc > 0));
    g_autoptr(GError) error = NULL;
    ExitStatus status = dispatch(&arguments, &error);
    guard_stop();
    if (!error && (fflush(stdout) != 0 || ferror(stdout)))
        error_set(&error, "cannot write the output: %s", g_strerror(errno));
    if (error) {
        g_autofree char *message = text_printable(error->message);
        fprintf(stderr, "perfhunt: %s\n", message);
    }
    /* A shell only stops its script if the command died of the signal. */
    if (error && interrupt_signal()) {
        fflush(stdout);
        signal(interrupt_signal(), SIG_DFL);
        raise(interrupt_signal());
    }
    return error ? EXIT_ERROR : (int)status;
}
