#include "cmd/view/evidence.h"

#include "cmd/view/json.h"

enum { MOST_CHANGES = 100 };

/* Past a limit, the middle is left out: those that changed least. */
static json_t *json_of_changes(const GArray *changes, const char *name, const char *detail)
{
    json_t *array = json_array();
    for (guint i = 0; changes && i < changes->len; i++) {
        const Change *change = &g_array_index(changes, Change, i);
        if (i >= MOST_CHANGES / 2 && i + MOST_CHANGES / 2 < changes->len)
            continue;
        json_t *object =
            json_pack("{so so so so}", name, json_of_text(change->name), "a_ns", json_of_number(change->a_ns), "b_ns",
                      json_of_number(change->b_ns), "added_ns", json_of_number(change->b_ns - change->a_ns));
        if (detail)
            json_object_set_new(object, detail, json_of_text(change->detail));
        json_array_append_new(array, object);
    }
    return array;
}

static json_t *json_of_findings(const GArray *diagnoses)
{
    json_t *array = json_array();
    for (guint i = 0; i < diagnoses->len; i++) {
        const Diagnosis *one = &g_array_index(diagnoses, Diagnosis, i);
        json_array_append_new(array, json_pack("{ss so so}", "kind", one->kind, "function", json_of_text(one->function),
                                               "evidence", json_of_text(one->evidence)));
    }
    return array;
}

static json_t *json_of_remedies(const GArray *remedies)
{
    json_t *array = json_array();
    for (guint i = 0; i < remedies->len; i++) {
        const Remedy *one = &g_array_index(remedies, Remedy, i);
        json_array_append_new(array,
                              json_pack("{ss so so sb sb}", "flags", one->flags, "ratio", json_of_number(one->ratio),
                                        "interval", json_of_interval(one->low, one->high), "checked", one->is_checked,
                                        "changes_floating_point", one->changes_floats));
    }
    return array;
}

static json_t *json_of_listing(const Spot *spot)
{
    g_autoptr(GArray) lines = evidence_listing(spot);
    json_t *array = json_array();
    for (guint i = 0; i < lines->len; i++) {
        const ListingLine *line = &g_array_index(lines, ListingLine, i);
        json_array_append_new(
            array, json_pack("{so so}", "text", json_of_text(line->text), "share", json_of_number(line->share)));
    }
    return array;
}

static json_t *json_of_mix(const Spot *spot)
{
    json_t *mix =
        json_pack("{so si si}", "function", json_of_text(spot->function), "instructions", (int)spot->steps->len,
                  "vector_bits", spot->vector_bytes == ISA_SCALABLE ? -1 : 8 * spot->vector_bytes);
    for (Trait trait = 0; trait < TRAIT_COUNT; trait++)
        if (evidence_trait(trait))
            json_object_set_new(mix, evidence_trait(trait), json_integer(spot->counts[trait]));
    return mix;
}

static json_t *json_of_side(const Seat *seat, const Side *side, const Spot *spot, bool is_verbose)
{
    static const char *const KEYS[] = {"allocations", "allocated_bytes", "instructions",
                                       "cycles",      "branch_misses",   "cache_misses"};
    json_t *object = json_of_seat(seat, is_verbose);
    if (!side)
        return object;
    g_auto(GStrv) remarks = evidence_remarks(side, spot);
    for (Count count = 0; count < COUNT_KINDS; count++)
        json_object_set_new(object, KEYS[count], json_of_number(side->profile->counts[count]));
    json_object_update_new(
        object, json_pack("{ss si so so so}", "sampler", side->profile->method, "samples",
                          (int)profile_sample_count(side->profile), "waiting", json_of_number(side->profile->waiting),
                          "mix", spot ? json_of_mix(spot) : json_null(), "remarks", json_of_texts(remarks)));
    return object;
}

static json_t *json_of_growth(const Explanation *explanation)
{
    const Growth *a = &explanation->a_growth, *b = &explanation->b_growth;
    return explanation->has_growth ? json_pack("{so so so}", "parameter", json_of_text(b->parameter), "a",
                                               json_of_number(a->exponent), "b", json_of_number(b->exponent))
                                   : json_null();
}

json_t *json_of_explanation(const ExplanationView *view)
{
    const Explanation *explanation = view->explanation;
    const Pair *pair = explanation->duel->pair;
    Match match = evidence_match(explanation);
    json_t *object = json_pack(
        "{so ss so so so so so so so so so}", "kernel", json_of_text(pair->candidate->entry->point->kernel), "verdict",
        verdict_name(pair->verdict), "ratio", json_of_number(pair->ratio), "interval",
        json_of_interval(pair->low, pair->high), "findings", json_of_findings(explanation->diagnoses), "remedies",
        json_of_remedies(explanation->remedies), "tried", json_of_texts(explanation->tried), "functions",
        json_of_changes(explanation->functions, "name", NULL), "lines",
        json_of_changes(explanation->lines, "line", "function"), "libraries",
        json_of_changes(explanation->libraries, "caller", "callee"), "notes", json_of_texts(explanation->notes));
    json_object_update_new(
        object, json_pack("{so so so s{so so} sI}", "growth", json_of_growth(explanation), "a",
                          json_of_side(pair->baseline, explanation->a, match.a, view->is_verbose), "b",
                          json_of_side(pair->candidate, explanation->b, match.b, view->is_verbose), "listings", "a",
                          json_of_listing(match.a), "b", json_of_listing(match.b), "seed", (json_int_t)view->seed));
    return object;
}
