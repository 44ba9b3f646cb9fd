#include "probes/readers/units.h"

#include <math.h>

enum { LONGEST_WORD = 127 };

static const struct {
    const char *names;
    double ns;
} TIMES[] = {
    {"ns nsec nsecs nanos nanosecond nanoseconds", 1},
    {"us µs μs usec usecs µsec μsec micros microsecond microseconds", 1e3},
    {"ms msec msecs millis millisecond milliseconds", 1e6},
    {"s sec secs second seconds", 1e9},
    {"ps psec picosecond picoseconds", 1e-3},
    {"min mins minute minutes", 60e9},
    {"h hr hour hours", 3600e9},
};

/* Rates a second that are written without a slash. */
static const char RATES[] = "hz flops ops iops fps qps rps tps ips bps";

/* What can follow the k or M of a multiple. After any other word, as in "keys" and "Messages", it is just a letter. */
static const char COUNTED[] =
    "b bit bits byte bytes op ops flop flops hz iops fps qps rps tps ips bps it iter iters item "
    "items elem elems elements req reqs msg msgs row rows key keys pixel pixels px tok tokens "
    "sample samples call calls event events hash hashes h";

static bool is_among(Span word, const char *words)
{
    while (*words) {
        size_t size = strcspn(words, " ");
        if (size == word.size && g_ascii_strncasecmp(words, word.start, size) == 0)
            return true;
        words += size + (words[size] == ' ');
    }
    return false;
}

static Span after(Span text, size_t count)
{
    return (Span){text.start + count, text.size - count};
}

/* Whether the comma at `at` stands between digits, with three after it: "1,5" may mean one and a half. */
static bool separates_thousands(Span text, size_t at)
{
    size_t digits = 0;
    while (at + 1 + digits < text.size && g_ascii_isdigit(text.start[at + 1 + digits]))
        digits++;
    return at > 0 && g_ascii_isdigit(text.start[at - 1]) && digits == 3;
}

double number_read(Span text)
{
    text = span_trim(text);
    if (text.size == 0 || text.size > LONGEST_WORD)
        return NAN;
    char digits[LONGEST_WORD + 1], *end;
    size_t size = 0;
    for (size_t i = 0; i < text.size; i++)
        if (!strchr(",_'", text.start[i]) || !separates_thousands(text, i))
            digits[size++] = text.start[i];
    digits[size] = '\0';
    double value = g_ascii_strtod(digits, &end);
    return *end ? NAN : value;
}

/* Takes a leading "k", "M", "Gi" and so on off `word`, and returns what it multiplies by. */
static double take_multiple(Span *word)
{
    static const char LETTERS[] = "KMGT";
    const char *letter = word->size ? strchr(LETTERS, word->start[0] == 'k' ? 'K' : word->start[0]) : NULL;
    if (!letter)
        return 1;
    for (size_t size = 1; size <= 2 && size <= word->size; size++) {
        Span rest = after(*word, size);
        if ((size == 1 || word->start[1] == 'i') && (!rest.size || rest.start[0] == ' ' || is_among(rest, COUNTED))) {
            *word = span_trim(rest);
            return pow(size == 1 ? 1000 : 1024, letter - LETTERS + 1);
        }
    }
    return 1;
}

double amount_read(Span text)
{
    text = span_trim(text);
    if (!text.size)
        return NAN;
    size_t size = text.size;
    while (size && g_ascii_isalpha(text.start[size - 1]))
        size--;
    Span word = after(text, size);
    return number_read((Span){text.start, size}) * take_multiple(&word);
}

static double time_scale(Span word)
{
    /* Case does not matter, but a capital M is a million. */
    if (span_is(word, "Ms"))
        return 0;
    for (size_t i = 0; i < G_N_ELEMENTS(TIMES); i++)
        if (is_among(word, TIMES[i].names))
            return TIMES[i].ns;
    return 0;
}

Unit unit_read(Span text)
{
    text = span_trim(text);
    if (text.size == 0 || text.size > LONGEST_WORD)
        return (Unit){0};
    Span top = text, bottom = {0};
    static const char *const DIVIDERS[] = {"/", " per ", "_per_"};
    for (size_t i = 0; i < G_N_ELEMENTS(DIVIDERS) && !bottom.start; i++) {
        const char *divider = memmem(text.start, text.size, DIVIDERS[i], strlen(DIVIDERS[i]));
        if (divider) {
            top = span_trim((Span){text.start, divider - text.start});
            bottom = span_trim(after(text, divider - text.start + strlen(DIVIDERS[i])));
        }
    }
    double period_ns = time_scale(bottom), ns = time_scale(top);
    if (ns && !period_ns)
        return (Unit){.scale = ns};
    double multiple = take_multiple(&top);
    if (!bottom.start && is_among(top, RATES))
        period_ns = 1e9;
    return (Unit){.scale = period_ns / multiple, .is_rate = true};
}

double unit_to_ns(Unit unit, double value)
{
    return unit.is_rate ? unit.scale / value : unit.scale * value;
}
