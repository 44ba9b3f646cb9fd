#pragma once

enum { BATCH = 4, CHANNELS = 16, ROWS = 28, COLUMNS = 28, ELEMENTS = BATCH * CHANNELS * ROWS * COLUMNS };

/* Both set sum to a + b. */
void add_held(float *sum, const float *a, const float *b);
void add_rebuilt(float *sum, const float *a, const float *b);
