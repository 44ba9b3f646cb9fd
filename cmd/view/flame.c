#include "cmd/view/flame.h"

#include "cmd/view/evidence.h"
#include "cmd/view/table.h"
#include "cmd/view/terminal.h"
#include "core/explain/sums.h"
#include "probes/text.h"

#include <math.h>

enum { WIDTH = 1200, MARGIN = 10, ROW = 18, LETTER = 7, DEEPEST = 48 };

typedef struct {
    double ns[2];         /* at A and at B */
    GHashTable *children; /* by name */
} Box;

typedef struct {
    GString *text;
    int side;
    double scale; /* pixels a nanosecond */
    int bottom;   /* of all that has been drawn */
} Canvas;

static void box_free(Box *box)
{
    g_hash_table_unref(box->children);
    g_free(box);
}

static Box *box_new(void)
{
    Box box = {.children = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)box_free)};
    return g_memdup2(&box, sizeof box);
}

static Box *add_to(Box *parent, const char *name, int side, double ns)
{
    Box *box = g_hash_table_lookup(parent->children, name);
    if (!box)
        g_hash_table_insert(parent->children, (gpointer)name, box = box_new());
    box->ns[side] += ns;
    return box;
}

/* A function that calls itself is one box. */
static void add_side(Box *root, const Side *side, int index)
{
    root->ns[index] = side->ns;
    for (guint i = 0; i < side->profile->stacks->len; i++) {
        const Stack *stack = side->profile->stacks->pdata[i];
        Box *box = root;
        const char *last = NULL;
        for (guint j = 0, depth = 0; j < stack->locations->len; j++)
            for (guint k = 0; k < ((Location *)stack->locations->pdata[j])->frames->len && depth < DEEPEST; k++) {
                const char *name = location_frame(stack->locations->pdata[j], k)->function;
                depth += name != last;
                box = name == last ? box : add_to(box, name, index, stack->count * side->sample_ns);
                last = name;
            }
    }
    const char *const UNSAMPLED[] = {SIDE_WAITING, SIDE_SYSTEM};
    for (size_t i = 0; i < G_N_ELEMENTS(UNSAMPLED); i++)
        add_to(root, UNSAMPLED[i], index, sums_get(side->functions, UNSAMPLED[i]));
}

static char *escaped(const char *text, glong most)
{
    g_autofree char *printable = text_printable(text),
                    *part = g_utf8_substring(printable, 0, MIN(most, g_utf8_strlen(printable, -1)));
    return g_markup_escape_text(part, -1);
}

static void draw_text(Canvas *canvas, const char *lead, const char *text)
{
    g_autofree char *safe = escaped(text, WIDTH / LETTER);
    canvas->bottom += ROW + MARGIN;
    g_string_append_printf(canvas->text, "<text x=\"%d\" y=\"%d\">%s%s</text>\n", MARGIN, canvas->bottom - 6, lead,
                           safe);
}

static void draw_box(Canvas *canvas, const char *name, const Box *box, double x, int y)
{
    double width = box->ns[canvas->side] * canvas->scale;
    if (!(width >= 0.5))
        return;
    double change = (box->ns[1] - box->ns[0]) / MAX(box->ns[0], box->ns[1]);
    int faded = 230 - (int)(120 * fabs(change)), full = 230 + (int)(25 * fabs(change));
    g_autofree char *whole = escaped(name, G_MAXINT),
                    *label = escaped(name, width < 4 * LETTER ? 0 : (glong)width / LETTER - 1),
                    *before = format_time(box->ns[0]), *after = format_time(box->ns[1]);
    g_string_append_printf(canvas->text,
                           "<g><title>%s: %s → %s</title><rect x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"%d\" "
                           "fill=\"rgb(%d,%d,%d)\" stroke=\"white\"/><text x=\"%.1f\" y=\"%d\">%s</text></g>\n",
                           whole, before, after, x, y, width, ROW, change > 0 ? full : faded,
                           faded + (change < 0 ? (int)(-50 * change) : 0), change > 0 ? faded : full, x + 3,
                           y + ROW - 5, label);
    canvas->bottom = MAX(canvas->bottom, y + ROW);
    g_autofree const char **names = text_sorted_keys(box->children);
    for (const char **child = names; *child; child++) {
        const Box *inner = g_hash_table_lookup(box->children, *child);
        draw_box(canvas, *child, inner, x, y + ROW);
        x += inner->ns[canvas->side] * canvas->scale;
    }
}

char *flame_draw(const ExplanationView *view)
{
    const Explanation *explanation = view->explanation;
    g_autoptr(GString) body = g_string_new(NULL);
    Canvas canvas = {.text = body};
    g_autofree char *headline = evidence_headline(explanation);
    draw_text(&canvas, "", headline);
    Box *root = box_new();
    if (explanation->a) {
        draw_text(&canvas, "", "Callers are above what they call. Red gained time at B, and blue lost it.");
        add_side(root, explanation->a, 0);
        add_side(root, explanation->b, 1);
    }
    for (canvas.side = 1; explanation->a && canvas.side >= 0; canvas.side--) {
        g_autofree char *label = evidence_side(explanation, canvas.side);
        draw_text(&canvas, canvas.side ? "B: " : "A: ", label);
        canvas.scale = (WIDTH - 2 * MARGIN) / root->ns[canvas.side];
        draw_box(&canvas, "all", root, MARGIN, canvas.bottom);
    }
    box_free(root);
    return g_strdup_printf(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" "
        "height=\"%d\" font-family=\"monospace\" font-size=\"11.5\">\n"
        "<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n%s</svg>\n",
        WIDTH, canvas.bottom + MARGIN, body->str);
}
