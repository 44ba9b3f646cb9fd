/* From what the user typed to whole points: an axis comes from the point, else the options, else perfhunt.yaml, else
 * the defaults. An axis with several values makes a point of each. */
#pragma once

#include "core/config/config.h"
#include "core/config/point.h"

enum { PLAN_MOST_POINTS = 10000 };

/* As the options gave them, once for each time that they were given; NULL if never. */
typedef struct {
    char **suite, **cc, **flags, **target, **env, **host;
} PlanOptions;

/* Adds an option's values to a list as text_add_once() does. With `are_lists`, commas part them. `texts` may be NULL.
 */
void plan_add_values(char ***values, char *const *texts, bool are_lists);

typedef struct Plan Plan;

/* With `adds_native`, the default target has `native` beside it. */
Plan *plan_new(const Config *config, const PlanOptions *options, bool adds_native, GError **error);
void plan_free(Plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Plan, plan_free)

const char *const *plan_values(const Plan *plan, Axis axis);

/* Every Point that `typed` stands for. */
GPtrArray *plan_points(const Plan *plan, const Point *typed, GError **error);

/* The same for two, as A, B, A, B...: an axis that both leave open has the same value in each pair. Both are
 * on one host, which either may name. */
GPtrArray *plan_pairs(const Plan *plan, const Point *a, const Point *b, GError **error);
