/* perfhunt sql "SELECT kernel, target, round(median(median_ns)) AS ns FROM timings GROUP BY 1, 2"
 *
 *   kernel           target       ns
 *   argmin/n=512000  native  2240113
 *   argmin/n=512000  x86-64   252040
 */
#include "cmd/command.h"
#include "cmd/view/table.h"
#include "core/config/error.h"
#include "core/config/suggest.h"
#include "core/repo/project.h"
#include "store/query.h"

#include <errno.h>
#include <float.h>
#include <inttypes.h>
#include <jansson.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

static const CommandHelp help = {
    .operands = "QUERY",
    .summary = "Runs one SQL statement that reads the store; a QUERY of - comes from standard input.\n"
               "The views are timings, samples, comparisons, bisects and runs. Beside SQLite's functions there are\n"
               "median(x), percentile(x, 0..100), geomean(x) and REGEXP.",
    .examples = "Examples:\n"
                "  perfhunt sql 'SELECT kernel, cc, flags, target, median_ns FROM timings WHERE run_id = 1'\n"
                "  perfhunt sql --csv \"SELECT * FROM samples WHERE kernel REGEXP '^argmin/'\" > samples.csv\n"
                "  perfhunt sql --json 'SELECT culprit, subject, kernel, ratio FROM bisects'\n"
                "  perfhunt sql 'PRAGMA table_info(timings)'",
};

/* The usual 15 digits where they read back as the same number, else the 17 that always do. */
static char *real_text(double real)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    if (g_ascii_strtod(g_ascii_formatd(text, sizeof text, "%.15g", real), NULL) != real)
        g_ascii_dtostr(text, sizeof text, real);
    return g_strdup(text);
}

static char *blob_text(Value blob)
{
    GString *hex = g_string_new(NULL);
    for (size_t i = 0; i < blob.size; i++)
        g_string_append_printf(hex, "%02x", (unsigned char)blob.bytes[i]);
    return g_string_free(hex, false);
}

/* Always valid UTF-8. */
static char *cell_text(Value value)
{
    switch (value.type) {
    case VALUE_INTEGER:
        return g_strdup_printf("%" PRId64, value.integer);
    case VALUE_REAL:
        return real_text(value.real);
    case VALUE_TEXT:
        return g_utf8_make_valid(value.bytes, value.size);
    case VALUE_BLOB:
        return blob_text(value);
    default:
        return g_strdup("");
    }
}

static bool is_number(Value value)
{
    return value.type == VALUE_INTEGER || value.type == VALUE_REAL;
}

/* A query that is being printed. It stands on its first row, if it has one, before anything is. */
typedef struct {
    Query *query;
    int column_count;
    QueryStep step;
} Rows;

static bool rows_remain(const Rows *rows)
{
    return rows->step == QUERY_ROW && !ferror(stdout);
}

static void rows_advance(Rows *rows, GError **error)
{
    rows->step = query_step(rows->query, error);
}

static void add_table_row(Table *table, const Rows *rows)
{
    for (int i = 0; i < rows->column_count; i++) {
        Value value = query_value(rows->query, i);
        g_autofree char *text =
            value.type == VALUE_REAL ? g_strdup_printf("%.*g", DBL_DIG, value.real) : cell_text(value);
        table_add(table, is_number(value) ? ALIGN_RIGHT : ALIGN_LEFT, "", "%s", text);
    }
    table_end_row(table);
}

static void print_table(Rows *rows, GError **error)
{
    g_autoptr(Table) table = table_new("");
    for (int i = 0; i < rows->column_count; i++) {
        bool numbers = rows_remain(rows) && is_number(query_value(rows->query, i));
        table_add(table, numbers ? ALIGN_RIGHT : ALIGN_LEFT, "", "%s", query_column_name(rows->query, i));
    }
    table_end_row(table);

    for (; rows_remain(rows); rows_advance(rows, error))
        add_table_row(table, rows);
    if (rows->step == QUERY_DONE)
        table_print(table, stdout);
}

/* A spreadsheet evaluates such a field even in quotes. After a sign, only a call, a command or a link to another file
 * can do anything, so flags and negative numbers are left alone. */
static bool looks_like_formula(const char *text)
{
    char first = text[strspn(text, " \t\r\n")];
    return first == '=' || first == '@' || ((first == '+' || first == '-') && strpbrk(text, "(|!"));
}

static void print_csv_text(const char *text, bool to_terminal)
{
    g_autofree char *valid = to_terminal ? text_printable(text) : g_utf8_make_valid(text, -1);
    g_autoptr(GString) field = g_string_new(valid);
    if (looks_like_formula(valid))
        g_string_prepend_c(field, '\'');
    g_string_replace(field, "\"", "\"\"", 0);
    /* Quotes tell an empty text from NULL. Some spreadsheets split at semicolons and tabs too. */
    bool quoted = !*valid || strpbrk(valid, "\",;\t\r\n");
    printf(quoted ? "\"%s\"" : "%s", field->str);
}

static void print_csv(Rows *rows, GError **error)
{
    bool to_terminal = isatty(STDOUT_FILENO);
    for (int i = 0; i < rows->column_count; i++) {
        print_csv_text(query_column_name(rows->query, i), to_terminal);
        putchar(i + 1 < rows->column_count ? ',' : '\n');
    }

    for (; rows_remain(rows); rows_advance(rows, error)) {
        for (int i = 0; i < rows->column_count; i++) {
            Value value = query_value(rows->query, i);
            g_autofree char *text = cell_text(value);
            if (value.type == VALUE_TEXT)
                print_csv_text(text, to_terminal);
            else
                fputs(text, stdout);
            putchar(i + 1 < rows->column_count ? ',' : '\n');
        }
    }
}

static char *json_quote(const char *text)
{
    json_auto_t *string = json_string(text);
    return json_dumps(string, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
}

static char *json_text(Value value)
{
    if (value.type == VALUE_NULL || (value.type == VALUE_REAL && isinf(value.real)))
        return g_strdup("null");
    g_autofree char *text = cell_text(value);
    return is_number(value) ? g_steal_pointer(&text) : json_quote(text);
}

/* The columns' names, quoted. An object's keys must differ, so a second `x` becomes `x:2`. */
static char **json_keys(const Rows *rows)
{
    char **keys = g_new0(char *, rows->column_count + 1);
    for (int i = 0; i < rows->column_count; i++) {
        g_autofree char *name = g_utf8_make_valid(query_column_name(rows->query, i), -1);
        char *key = json_quote(name);
        for (int repeat = 2; g_strv_contains((const char *const *)keys, key); repeat++) {
            g_autofree char *numbered = g_strdup_printf("%s:%d", name, repeat);
            g_free(key);
            key = json_quote(numbered);
        }
        keys[i] = key;
    }
    return keys;
}

static void print_json(Rows *rows, GError **error)
{
    g_auto(GStrv) keys = json_keys(rows);
    g_autofree char *columns = g_strjoinv(", ", keys);
    printf("{\"columns\": [%s], \"rows\": [", columns);

    for (const char *separator = ""; rows_remain(rows); rows_advance(rows, error), separator = ",") {
        printf("%s\n  {", separator);
        for (int i = 0; i < rows->column_count; i++) {
            g_autofree char *text = json_text(query_value(rows->query, i));
            printf("%s%s: %s", i > 0 ? ", " : "", keys[i], text);
        }
        putchar('}');
    }
    /* After a failure the object stays open, so that no reader takes a part for the whole. */
    puts(rows->step == QUERY_DONE ? "\n]}" : "");
}

typedef void RowsPrint(Rows *rows, GError **error);

static bool print_result(Query *query, RowsPrint *print, GError **error)
{
    Rows rows = {query, query_column_count(query), query_step(query, error)};
    if (rows.step != QUERY_FAILED)
        print(&rows, error);
    if (rows.step == QUERY_FAILED)
        return false;
    return (fflush(stdout) == 0 && !ferror(stdout)) ||
           error_set(error, "cannot write the result: %s", g_strerror(errno));
}

static char *hint_for(const QueryUnknown *unknown, const char *sql)
{
    /* Then the name exists, and the mistake is in its qualifier or its place. */
    if (g_strv_contains((const char *const *)unknown->known, unknown->typed))
        return g_strdup("");

    g_autofree char *near = suggest_near(unknown->typed, (const char *const *)unknown->known);
    g_autofree char *ending_in_quote = g_strconcat(unknown->typed, "\"", NULL);
    return g_strconcat(near, strstr(sql, ending_in_quote) ? "; \"this\" is a name in SQL, and 'this' is text" : "",
                       NULL);
}

static bool prepare_with_hint(Query *query, const char *sql, GError **error)
{
    g_autoptr(GError) failure = NULL;
    if (query_prepare(query, sql, &failure))
        return true;
    const QueryUnknown *unknown = query_unknown(query);
    g_autofree char *hint = unknown ? hint_for(unknown, sql) : g_strdup("");
    return error_set(error, "%s%s", failure->message, hint);
}

static char *read_standard_input(GError **error)
{
    g_autofree char *text = NULL;
    size_t capacity = 0;
    ssize_t length = getdelim(&text, &capacity, '\0', stdin);
    if (ferror(stdin))
        error_set(error, "cannot read the query from standard input: %s", g_strerror(errno));
    else if (length > 0 && text[length - 1] == '\0')
        error_set(error, "the query on standard input holds a NUL byte; give it as UTF-8 text");
    else
        return g_strdup(length > 0 ? text : "");
    return NULL;
}

static char *read_sql(char **operands, GError **error)
{
    if (g_strv_length(operands) != 1) {
        error_set(error, "sql takes one query, in quotes: perfhunt sql 'SELECT * FROM timings LIMIT 10'");
        return NULL;
    }
    return g_str_equal(operands[0], "-") ? read_standard_input(error) : g_strdup(operands[0]);
}

static bool answer(const char *sql, const char *db, RowsPrint *print, GError **error)
{
    g_autofree char *path = project_find_store(db, error);
    g_autoptr(Query) query = path ? query_open(path, error) : NULL;
    return query && prepare_with_hint(query, sql, error) && print_result(query, print, error);
}

ExitStatus sql_command(char ***arguments, GError **error)
{
    g_autofree char *db = NULL;
    gboolean csv = false, json = false;
    const GOptionEntry options[] = {
        {"db", 0, 0, G_OPTION_ARG_FILENAME, &db, "Read this store, not the project's", "FILE"},
        {"csv", 0, 0, G_OPTION_ARG_NONE, &csv, "Print CSV, with a header", NULL},
        {"json", 0, 0, G_OPTION_ARG_NONE, &json, "Print one JSON object, with columns and rows", NULL},
        {0},
    };
    if (!command_parse(arguments, &help, (const GOptionEntry *[]){options, NULL}, error))
        return EXIT_ERROR;
    if (csv && json) {
        error_set(error, "--csv and --json exclude each other; give one");
        return EXIT_ERROR;
    }

    RowsPrint *print = csv ? print_csv : json ? print_json : print_table;
    g_autofree char *sql = read_sql(*arguments + 1, error);
    return sql && answer(sql, db, print, error) ? EXIT_ANSWERED : EXIT_ERROR;
}
