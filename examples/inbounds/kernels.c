#include "add.h"

#include <assert.h>
#include <perfhunt.h>

/* Three arrays of this length fit in a first-level cache, so that the loop's own cost is what shows. */
enum { LENGTH = 2048 };

static void time_add(void (*add)(Array sum, Array a, Array b))
{
    static float a[LENGTH], b[LENGTH], sum[LENGTH];
    for (size_t i = 0; i < LENGTH; i++) {
        a[i] = (float)ph_random_unit();
        b[i] = (float)ph_random_unit();
    }
    PH_ITEMS(LENGTH);
    PH_LOOP {
        add((Array){sum, LENGTH}, (Array){a, LENGTH}, (Array){b, LENGTH});
        PH_KEEP(sum);
    }
    PH_RESULT_BYTES(sum, sizeof sum);
    /* perfhunt compares the results of one kernel, not those of two. */
    for (size_t i = 0; i < LENGTH; i++)
        assert(sum[i] == a[i] + b[i]);
}

PH_KERNEL(unchecked)
{
    time_add(add_unchecked);
}

PH_KERNEL(checked)
{
    time_add(add_checked);
}

PH_KERNEL(zipped)
{
    time_add(add_zipped);
}
