#include "cmd/view/table.h"

#include <stdbool.h>
#include <string.h>

#define COLOUR_RESET "\033[0m"

enum { COLUMN_GAP = 2 };

typedef struct {
    const char *text; /* without its trailing spaces, which count as padding */
    const char *colour;
    unsigned width, trailing_spaces;
    Align align;
} Cell;

struct Table {
    const char *indent;
    GStringChunk *strings;
    GArray *cells;         /* Cell, row after row */
    GArray *row_ends;      /* unsigned: an index into `cells` */
    GArray *column_widths; /* unsigned */
    unsigned row_start;    /* of the current row, in `cells` */
};

/* Whether `c` moves the cursor, starts an escape sequence, or reorders the text around it. */
static bool steers_terminal(gunichar c)
{
    bool breaks_or_reorders = (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
    bool marks_direction = c == 0x061c || c == 0x200e || c == 0x200f;
    return g_unichar_iscntrl(c) || breaks_or_reorders || marks_direction;
}

static void append_printable(GString *printable, gunichar c)
{
    if (!steers_terminal(c))
        g_string_append_unichar(printable, c);
    else if (c == '\n')
        g_string_append(printable, "\\n");
    else if (c == '\r')
        g_string_append(printable, "\\r");
    else if (c == '\t')
        g_string_append(printable, "\\t");
    else
        g_string_append_printf(printable, c < 0x80 ? "\\x%02x" : "\\u%04x", c);
}

char *text_printable(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *printable = g_string_new(NULL);
    for (const char *at = valid; *at; at = g_utf8_next_char(at))
        append_printable(printable, g_utf8_get_char(at));
    return g_string_free(printable, false);
}

static unsigned text_width(const char *text)
{
    unsigned width = 0;
    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);
        if (!g_unichar_iszerowidth(c))
            width += g_unichar_iswide(c) ? 2 : 1;
    }
    return width;
}

Table *table_new(const char *indent)
{
    Table *table = g_new0(Table, 1);
    table->strings = g_string_chunk_new(4096);
    table->indent = g_string_chunk_insert(table->strings, indent);
    table->cells = g_array_new(false, false, sizeof(Cell));
    table->row_ends = g_array_new(false, false, sizeof(unsigned));
    table->column_widths = g_array_new(false, true, sizeof(unsigned));
    return table;
}

void table_free(Table *table)
{
    if (!table)
        return;
    g_string_chunk_free(table->strings);
    g_array_unref(table->cells);
    g_array_unref(table->row_ends);
    g_array_unref(table->column_widths);
    g_free(table);
}

static void widen_column(Table *table, unsigned column, unsigned width)
{
    if (column >= table->column_widths->len)
        g_array_set_size(table->column_widths, column + 1);
    unsigned *widest = &g_array_index(table->column_widths, unsigned, column);
    *widest = MAX(*widest, width);
}

void table_add(Table *table, Align align, const char *colour, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *raw = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autofree char *text = text_printable(raw);
    size_t length = strlen(text);
    Cell cell = {.width = text_width(text), .align = align};
    cell.text = g_string_chunk_insert(table->strings, g_strchomp(text));
    cell.trailing_spaces = length - strlen(cell.text);
    cell.colour = g_string_chunk_insert_const(table->strings, colour);

    widen_column(table, table->cells->len - table->row_start, cell.width);
    g_array_append_val(table->cells, cell);
}

void table_end_row(Table *table)
{
    table->row_start = table->cells->len;
    g_array_append_val(table->row_ends, table->row_start);
}

static void append_cell(GString *line, const Cell *cell, unsigned column_width)
{
    int padding = column_width - cell->width;
    int before = cell->align == ALIGN_RIGHT ? padding : 0;
    int after = padding - before + cell->trailing_spaces + COLUMN_GAP;
    bool coloured = *cell->colour && *cell->text;
    g_string_append_printf(line, "%*s%s%s%s%*s", before, "", coloured ? cell->colour : "", cell->text,
                           coloured ? COLOUR_RESET : "", after, "");
}

static void print_row(const Table *table, unsigned start, unsigned end, FILE *out)
{
    g_autoptr(GString) line = g_string_new(table->indent);
    for (unsigned i = start; i < end; i++)
        append_cell(line, &g_array_index(table->cells, Cell, i),
                    g_array_index(table->column_widths, unsigned, i - start));
    fprintf(out, "%s\n", g_strchomp(line->str));
}

void table_print(const Table *table, FILE *out)
{
    unsigned start = 0;
    for (unsigned row = 0; row < table->row_ends->len; row++) {
        unsigned end = g_array_index(table->row_ends, unsigned, row);
        print_row(table, start, end, out);
        start = end;
    }
    if (start < table->cells->len)
        print_row(table, start, table->cells->len, out);
}
