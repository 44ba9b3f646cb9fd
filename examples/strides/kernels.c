#include "tensor.h"

#include <assert.h>
#include <perfhunt.h>

static void time_add(void (*add)(float *sum, const float *a, const float *b))
{
    static float a[ELEMENTS], b[ELEMENTS], sum[ELEMENTS];
    for (size_t i = 0; i < ELEMENTS; i++) {
        a[i] = (float)ph_random_unit();
        b[i] = (float)ph_random_unit();
    }
    PH_ITEMS(ELEMENTS);
    PH_LOOP {
        add(sum, a, b);
        PH_KEEP(sum);
    }
    PH_RESULT_BYTES(sum, sizeof sum);
    /* perfhunt compares the results of one kernel, not those of two. */
    for (size_t i = 0; i < ELEMENTS; i++)
        assert(sum[i] == a[i] + b[i]);
}

PH_KERNEL(held)
{
    time_add(add_held);
}

PH_KERNEL(rebuilt)
{
    time_add(add_rebuilt);
}
