#include "probes/options.h"

#include "probes/text.h"

#include <stdlib.h>

static void add_joined(char ***options, const char *start, const char *end)
{
    g_autofree char *option = g_strconcat(start, end, NULL);
    text_add_once(options, option);
}

char **options_of_gcc_target(const char *help)
{
    char **options = text_capture_all("(?m)^\\s+(-m(?!no-)[\\w.-]+)\\s+\\[enabled\\]", help);
    g_autofree char *tuning = text_capture("(?m)^\\s+-mtune=[ \\t]+(\\S+)", help);
    if (tuning)
        add_joined(&options, "-mtune=", tuning);
    return options;
}

char **options_of_llvm_function(const char *ir)
{
    char **options = g_new0(char *, 1);
    g_autofree char *list = text_capture("\"target-features\"=\"([^\"]*)\"", ir);
    g_auto(GStrv) features = text_capture_all("\\+([^,]+)", list ? list : "");
    for (char **feature = features; *feature; feature++)
        add_joined(&options, "-m", *feature);
    g_autofree char *tuning = text_capture("\"tune-cpu\"=\"([^\"]*)\"", ir),
                    *cpu = text_capture("\"target-cpu\"=\"([^\"]*)\"", ir);
    if (tuning || cpu)
        add_joined(&options, "-mtune=", tuning ? tuning : cpu);
    return options;
}

char **options_of_gcc_level(const char *help)
{
    char **options = g_new0(char *, 1);
    g_auto(GStrv) rows = text_capture_all("(?m)^\\s+((?:-f|--param=)\\S+[ \\t]+\\S+)$", help);
    for (char **row = rows; *row; row++) {
        g_autofree char *name = text_capture("^([^\\s<[]+)", *row), *value = text_capture("(\\S+)$", *row);
        g_autofree char *negation = g_str_equal(value, "[disabled]") ? option_negation(name) : NULL;
        if (negation || (g_str_equal(value, "[enabled]") && !strchr(name, '=')))
            text_add_once(&options, negation ? negation : name);
        else if (g_str_has_suffix(name, "=") && *value != '[')
            add_joined(&options, name, value);
    }
    return options;
}

char **options_less_refused(char *const *options, const char *errors)
{
    char **kept = g_new0(char *, 1);
    g_auto(GStrv) refused = text_capture_all("error: [^'\n]*'([^']*)'", errors);
    for (; *options; options++)
        if (!g_strv_contains((const char *const *)refused, *options))
            text_add_once(&kept, *options);
    return kept;
}

/* What is in no row implies nothing but, at most, a name that sorts before its own. */
static size_t feature_rank(const char *option)
{
    static const char *const ORDER[] = {
        "^-msse3$",
        "^-mssse3$",
        "^-msse4",
        "^-mavx$",
        "^-m(f16c|fma4?|xop)$",
        "^-mavx2$",
        "^-m(vaes|vpclmulqdq|sha512|sm[34]|avx[a-z].*)$",
        "^-mavx512f$",
        "^-m(evex512|avx512(bw|cd|dq|vl))$",
        "^-mavx512",
        "^-m(avx|amx)",
        "=",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(ORDER); i++)
        if (text_matches(ORDER[i], option))
            return i + 1;
    return 0;
}

static int implied_first(const void *a, const void *b)
{
    const char *x = *(const char *const *)a, *y = *(const char *const *)b;
    /* gcc's -msse4 stands for 4.1 and 4.2 together. */
    int order = (int)feature_rank(x) - (int)feature_rank(y),
        alias = g_str_equal(x, "-msse4") - g_str_equal(y, "-msse4");
    return order ? order : alias ? alias : strcmp(x, y);
}

void options_sort_features(char **options)
{
    qsort(options, g_strv_length(options), sizeof *options, implied_first);
}

char *option_key(const char *option)
{
    g_autofree char *name = text_capture("^(-O|--param[= ][^=]*|[^=]*)", option);
    return text_matches("^-[fm]no-", name) ? option_negation(name) : g_steal_pointer(&name);
}

char *option_negation(const char *option)
{
    if (!text_matches("^-[fm][^= ]+$", option))
        return NULL;
    bool is_negative = g_str_has_prefix(option + 2, "no-");
    return g_strdup_printf("%.2s%s%s", option, is_negative ? "" : "no-", option + (is_negative ? 5 : 2));
}
