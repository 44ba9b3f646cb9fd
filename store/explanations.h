/* What the store keeps for `explain`. */
#pragma once

#include "store/store.h"

typedef struct {
    const char *a, *b; /* as points */
    const char *kernel;
    double ratio;
    const char *document; /* JSON */
} StoreExplanation;

bool store_explanation_add(Store *store, const StoreExplanation *explanation, GError **error);
