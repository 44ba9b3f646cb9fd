#include "store/functions.h"

#include <math.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(pcre2_match_data, pcre2_match_data_free)

G_GNUC_PRINTF(2, 3) static void result_error(sqlite3_context *context, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    sqlite3_result_error(context, message, -1);
}

/* The numbers of one group or window. SQLite allocates it, zeroed. */
typedef struct {
    GArray *numbers;
    double percent;
} Group;

typedef struct {
    const char *name;
    int argument_count;
    double least;                      /* that a number may be */
    double (*summarise)(Group *group); /* which is not empty */
} Aggregate;

static int compare_numbers(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static double group_percentile(Group *group)
{
    g_array_sort(group->numbers, compare_numbers);
    double rank = group->percent * (group->numbers->len - 1) / 100;
    double below = g_array_index(group->numbers, double, (size_t)floor(rank));
    double above = g_array_index(group->numbers, double, (size_t)ceil(rank));
    double weight = rank - floor(rank);
    return below == above ? below : below * (1 - weight) + above * weight;
}

static double group_geomean(Group *group)
{
    long double sum = 0;
    for (size_t i = 0; i < group->numbers->len; i++)
        sum += logl(g_array_index(group->numbers, double, i));
    return (double)expl(sum / group->numbers->len);
}

static const Aggregate aggregates[] = {
    {"median", 1, -INFINITY, group_percentile},
    {"percentile", 2, -INFINITY, group_percentile},
    {"geomean", 1, 0, group_geomean},
};

/* NaN, which fails every comparison, for what is not a number. */
static double number_of(sqlite3_value *value)
{
    int type = sqlite3_value_numeric_type(value);
    return type == SQLITE_INTEGER || type == SQLITE_FLOAT ? sqlite3_value_double(value) : NAN;
}

static void aggregate_add(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    const Aggregate *aggregate = sqlite3_user_data(context);
    Group *group = sqlite3_aggregate_context(context, sizeof *group);
    if (!group) {
        sqlite3_result_error_nomem(context);
        return;
    }

    double percent = count == 2 ? number_of(arguments[1]) : 50;
    if (!group->numbers)
        *group = (Group){g_array_new(false, false, sizeof(double)), percent};
    if (!(percent >= 0 && percent <= 100 && percent == group->percent)) {
        result_error(context, "percentile() needs a number from 0 to 100 as its second argument, the same in each row");
        return;
    }

    double number = number_of(arguments[0]);
    if (number >= aggregate->least)
        g_array_append_val(group->numbers, number);
    else if (sqlite3_value_type(arguments[0]) != SQLITE_NULL)
        result_error(context, "%s() needs numbers%s, not '%s'", aggregate->name,
                     isnan(number) ? "" : " that are not negative", sqlite3_value_text(arguments[0]));
}

static void aggregate_remove(sqlite3_context *context, G_GNUC_UNUSED int count, sqlite3_value **arguments)
{
    Group *group = sqlite3_aggregate_context(context, 0);
    double number = number_of(arguments[0]);
    for (size_t i = 0; i < group->numbers->len; i++) {
        if (g_array_index(group->numbers, double, i) == number) {
            g_array_remove_index(group->numbers, i);
            return;
        }
    }
}

static void aggregate_value(sqlite3_context *context)
{
    const Aggregate *aggregate = sqlite3_user_data(context);
    Group *group = sqlite3_aggregate_context(context, 0);
    if (group && group->numbers->len > 0)
        sqlite3_result_double(context, aggregate->summarise(group));
}

static void aggregate_finish(sqlite3_context *context)
{
    aggregate_value(context);
    Group *group = sqlite3_aggregate_context(context, 0);
    if (group)
        g_array_unref(group->numbers);
}

static void result_pcre2_error(sqlite3_context *context, sqlite3_value *pattern, int code)
{
    PCRE2_UCHAR message[256];
    pcre2_get_error_message(code, message, sizeof message);
    result_error(context, "REGEXP '%s': %s", sqlite3_value_text(pattern), message);
}

static pcre2_code *regexp_compile(sqlite3_context *context, sqlite3_value *pattern)
{
    int failure;
    PCRE2_SIZE offset;
    pcre2_code *code = pcre2_compile(sqlite3_value_text(pattern), PCRE2_ZERO_TERMINATED,
                                     PCRE2_UTF | PCRE2_MATCH_INVALID_UTF, &failure, &offset, NULL);
    if (!code)
        result_pcre2_error(context, pattern, failure);
    return code;
}

static void regexp_match(sqlite3_context *context, const pcre2_code *code, sqlite3_value *pattern, sqlite3_value *text)
{
    g_autoptr(pcre2_match_data) match = pcre2_match_data_create(1, NULL);
    PCRE2_SPTR subject = sqlite3_value_text(text);
    int result = pcre2_match(code, subject, sqlite3_value_bytes(text), 0, 0, match, NULL);
    if (result >= 0 || result == PCRE2_ERROR_NOMATCH)
        sqlite3_result_int(context, result >= 0);
    else
        result_pcre2_error(context, pattern, result);
}

static void regexp_free(void *code)
{
    pcre2_code_free(code);
}

/* `text REGEXP pattern` calls regexp(pattern, text). */
static void regexp(sqlite3_context *context, G_GNUC_UNUSED int count, sqlite3_value **arguments)
{
    sqlite3_value *pattern = arguments[0], *text = arguments[1];
    if (sqlite3_value_type(pattern) == SQLITE_NULL || sqlite3_value_type(text) == SQLITE_NULL)
        return;

    pcre2_code *kept = sqlite3_get_auxdata(context, 0);
    pcre2_code *code = kept ? kept : regexp_compile(context, pattern);
    if (!code)
        return;
    regexp_match(context, code, pattern, text);
    /* Last, because SQLite may free it at once. */
    if (!kept)
        sqlite3_set_auxdata(context, 0, code, regexp_free);
}

bool functions_register(Database *database, GError **error)
{
    int flags = SQLITE_UTF8 | SQLITE_DETERMINISTIC;
    for (size_t i = 0; i < G_N_ELEMENTS(aggregates); i++) {
        const Aggregate *aggregate = &aggregates[i];
        if (sqlite3_create_window_function(database->handle, aggregate->name, aggregate->argument_count, flags,
                                           (void *)aggregate, aggregate_add, aggregate_finish, aggregate_value,
                                           aggregate_remove, NULL) != SQLITE_OK)
            return database_fail(database, error);
    }
    return sqlite3_create_function(database->handle, "regexp", 2, flags, NULL, regexp, NULL, NULL) == SQLITE_OK ||
           database_fail(database, error);
}
