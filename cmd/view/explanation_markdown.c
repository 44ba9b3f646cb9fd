#include "cmd/view/evidence.h"

#include "cmd/command.h"
#include "cmd/view/markdown.h"
#include "cmd/view/terminal.h"

#include <stdio.h>

/* Prints text that it frees. */
static void put(const char *before, char *text, const char *after)
{
    printf("%s%s%s", before, text, after);
    g_free(text);
}

/* A sentence of perfhunt's, in which backticks set off code. */
static void put_sentence(const char *before, const char *sentence)
{
    g_auto(GStrv) parts = g_strsplit(sentence, "`", -1);
    fputs(before, stdout);
    for (guint i = 0; parts[i]; i++) {
        bool is_code = i % 2 && parts[i + 1];
        const char *lead = *parts[i] == ' ' ? " " : "", *trail = g_str_has_suffix(parts[i], " ") ? " " : "";
        put(is_code ? "" : lead, is_code ? markdown_code(parts[i], false) : markdown_text(g_strstrip(parts[i])),
            is_code ? "" : trail);
    }
    putchar('\n');
}

static void print_fact(const char *name, const char *a, const char *b)
{
    if (!a && !b)
        return;
    printf("| %s | ", name);
    put("", a ? markdown_code(a, true) : g_strdup(""), " | ");
    put("", b ? markdown_code(b, true) : g_strdup(""), " |\n");
}

static void print_facts(const ExplanationView *view)
{
    const Explanation *explanation = view->explanation;
    const Entry *a = explanation->duel->pair->baseline->entry, *b = explanation->duel->pair->candidate->entry;
    g_autofree char *a_side = evidence_side(explanation, false), *b_side = evidence_side(explanation, true),
                    *a_time = explanation->a ? format_time(explanation->a->ns) : NULL,
                    *b_time = explanation->b ? format_time(explanation->b->ns) : NULL,
                    *command = g_strconcat("perfhunt ", view->command_line, NULL);
    puts("\n| | A | B |\n|---|---|---|");
    print_fact("Point", a_side, b_side);
    print_fact("Time a call", a_time, b_time);
    print_fact("Compiler", a->cc_version, b->cc_version);
    print_fact("The build's flags", a->compiler_flags, b->compiler_flags);
    print_fact("Target", a->target_meaning, b->target_meaning);
    put("\nCPU: ", markdown_text(view->cpu), ". Measured in interleaved rounds by perfhunt " PERFHUNT_VERSION ":\n\n");
    put("", markdown_block("sh", command), "");
}

static void print_findings(const Explanation *explanation)
{
    if (explanation->diagnoses->len || evidence_excuse(explanation))
        printf("\n## Findings\n\n%s", evidence_excuse(explanation) ? "No known pattern.\n" : "");
    for (guint i = 0; i < explanation->diagnoses->len; i++) {
        const Diagnosis *diagnosis = &g_array_index(explanation->diagnoses, Diagnosis, i);
        printf("- **%s**", diagnosis->kind);
        if (*diagnosis->function)
            put(" in ", markdown_code(diagnosis->function, false), "");
        put_sentence(": ", diagnosis->evidence);
    }
}

static void print_sheet(const Sheet *sheet)
{
    printf("\n## %s\n\n", sheet->title);
    for (guint i = 0; i < sheet->rows->len; i++) {
        char **cells = sheet->rows->pdata[i];
        for (guint j = 0; cells[j]; j++)
            put("| ", i && sheet->columns[j] == 'c' ? markdown_code(cells[j], true) : markdown_text(cells[j]), " ");
        puts("|");
        for (guint j = 0; !i && cells[j]; j++)
            printf("|---%s%s", sheet->columns[j] == 'r' ? ":" : "", cells[j + 1] ? "" : "|\n");
    }
}

static void print_listing(const char *name, const Side *side, const Spot *spot)
{
    g_autoptr(GArray) lines = evidence_listing(spot);
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < lines->len; i++) {
        g_autofree char *share = evidence_share(g_array_index(lines, ListingLine, i).share);
        g_string_append_printf(text, "%4s %s\n", share, g_array_index(lines, ListingLine, i).text);
    }
    g_auto(GStrv) remarks = evidence_remarks(side, spot);
    g_autofree char *title = evidence_spot(side, spot), *all = g_strjoinv("\n", remarks);
    printf("\n## %s: ", name);
    put("", markdown_text(title), " of the time\n\n");
    put("", markdown_block("", text->str), "");
    if (*remarks)
        put("\nThe compiler's remarks:\n\n", markdown_block("", all), "");
}

void explanation_print_markdown(const ExplanationView *view)
{
    const Explanation *explanation = view->explanation;
    g_autofree char *headline = evidence_headline(explanation), *tried = g_strjoinv("; ", explanation->tried);
    put("# ", markdown_text(headline), "\n");
    print_facts(view);
    print_findings(explanation);
    g_autoptr(GPtrArray) sheets = evidence_sheets(view);
    for (guint i = 0; i < sheets->len; i++)
        print_sheet(sheets->pdata[i]);
    Match match = evidence_match(explanation);
    if (match.a)
        print_listing("A", explanation->a, match.a);
    if (match.b)
        print_listing("B", explanation->b, match.b);
    fputs(*tried || *explanation->notes ? "\n## Notes\n\n" : "", stdout);
    if (*tried)
        put("- Tried, with no clear gain: ", markdown_code(tried, false), "\n");
    for (char **note = explanation->notes; *note; note++)
        put_sentence("- ", *note);
    puts("\n## Reproducer\n");
    if (view->reproducer)
        put("This script builds and times both sides, and does not need perfhunt.\n\n",
            markdown_block("sh", view->reproducer), "");
    else
        puts("None: the kernel needs the project's own build, over a megabyte of files, or a file that is not text.");
}
