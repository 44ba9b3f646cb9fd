/* A whole bisect: time the ends, search each kernel and variant that differs as sought, and gather the causes. */
#pragma once

#include "core/config/config.h"
#include "core/search/case.h"

/* Fails if no commits lead from the good end to the bad one. */
bool bisect_check_ends(const Project *project, const GPtrArray *pairs, GError **error);

/* `pairs` is as plan_pairs() gives it. With `finds_origin`, origin_choose() sets each A first. */
Finding *bisect_run(const Inquiry *inquiry, const Config *config, const GPtrArray *pairs, bool finds_origin,
                    GError **error);

/* Keeps the answer in the bench's store. */
bool bisect_record(const Bench *bench, const GPtrArray *pairs, const Finding *finding, GError **error);

/* "3f9c2ab01d", "-mavx2 -mfma"; the caller frees it. */
char *culprit_name(const Culprit *culprit);
