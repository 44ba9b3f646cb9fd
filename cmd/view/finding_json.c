#include "cmd/view/finding.h"

#include "cmd/view/duels.h"
#include "cmd/view/json.h"

static json_t *json_of_harm(const Harm *harm)
{
    const Effect *effect = &harm->effect;
    json_t *object = json_of_point(effect->candidate->point);
    json_object_del(object, "commit");
    json_object_update_new(object,
                           json_pack("{so so so so so sb}", "ratio", json_of_number(effect->ratio), "interval",
                                     json_of_interval(effect->low, effect->high), "share", json_of_number(harm->share),
                                     "before_ns", json_of_number(effect->before_ns), "after_ns",
                                     json_of_number(effect->after_ns), "timed_out", effect->is_bound));
    return object;
}

static void set_list(json_t *object, const char *key, char *const *list)
{
    if (list)
        json_object_set_new(object, key, json_of_texts(list));
}

/* One candidate goes under `one`, several under `several`. */
static void set_candidates(json_t *object, const char *one, const char *several, char *const *list, bool is_range)
{
    if (list && (list[1] || is_range))
        set_list(object, several, list);
    else if (list)
        json_object_set_new(object, one, json_of_text(**list ? *list : NULL));
}

/* `cc` and `flags` name a cause here, so the worst harm's own go under `variant`. */
static json_t *json_of_culprit(const Culprit *culprit)
{
    json_t *object = json_of_harm(culprit_worst(culprit)), *variant = json_object(), *affects = json_array();
    for (Axis axis = AXIS_CC; axis < AXIS_COUNT; axis++) {
        json_object_set(variant, axis_name(axis), json_object_get(object, axis_name(axis)));
        json_object_del(object, axis_name(axis));
    }
    for (guint i = 1; i < culprit->harms->len; i++)
        json_array_append_new(affects, json_of_harm(&g_array_index(culprit->harms, Harm, i)));
    json_object_update_new(object, json_pack("{so so}", "variant", variant, "affects", affects));
    set_candidates(object, "commit", "commits", culprit->commits, culprit->is_drift);
    set_candidates(object, "cc", "compilers", culprit->compilers, false);
    set_list(object, "files", culprit->files);
    set_list(object, "flags", culprit->flags);
    set_list(object, "removed", culprit->removed);
    set_list(object, "others", culprit->others);
    set_list(object, "sources", culprit->sources);
    if (culprit->is_drift)
        json_object_set_new(object, "drift", json_true());
    if (culprit->cure)
        json_object_set_new(object, "cure",
                            json_pack("{so so so}", "change", json_of_text(culprit->cure), "ratio",
                                      json_of_number(culprit->cured.ratio), "interval",
                                      json_of_interval(culprit->cured.low, culprit->cured.high)));
    if (culprit->patch)
        json_object_set_new(object, "patch", json_of_text(culprit->patch));
    if (culprit->pass)
        json_object_set_new(object, "pass", json_of_text(culprit->pass));
    return object;
}

void finding_print_json(const FindingView *view)
{
    const Finding *finding = view->finding;
    const Bench *bench = view->inquiry->bench;
    json_t *culprits = json_array(), *candidates = json_array();
    for (guint i = 0; i < finding->culprits->len; i++)
        json_array_append_new(culprits, json_of_culprit(finding->culprits->pdata[i]));
    for (guint i = 0; i < finding->suspects->len; i++) {
        const Suspect *suspect = &g_array_index(finding->suspects, Suspect, i);
        json_array_append_new(
            candidates, json_pack("{so sf}", "step", json_of_text(suspect->name), "probability", suspect->probability));
    }
    g_auto(GStrv) of_ends = duels_notes(finding->ends);
    json_t *notes = json_of_texts(of_ends);
    for (guint i = 0; i < finding->notes->len; i++)
        json_array_append_new(notes, json_of_text(finding->notes->pdata[i]));
    json_print(json_pack("{ss si so so so so so so si sf sf so sI}", "verdict", bisect_verdict_name(finding->verdict),
                         "builds", bench->lab->builds, "culprits", culprits, "candidates", candidates, "notes", notes,
                         "good", json_of_text(((Point *)view->pairs->pdata[0])->revision), "bad",
                         json_of_text(((Point *)view->pairs->pdata[1])->revision), "ends",
                         json_of_duels(finding->ends, view->is_verbose), "timed", (int)g_hash_table_size(bench->timed),
                         "building_s", bench->lab->building_s, "timing_s", bench->lab->timing_s, "why",
                         json_of_text(view->why), "seed", (json_int_t)view->seed));
}
