#include "../src/stats.h"

#include <assert.h>
#include <perfhunt.h>

enum { COUNT = 512000 };

static const double *make_input(void)
{
    static double x[COUNT];
    for (size_t i = 0; i < COUNT; i++)
        x[i] = ph_random_unit();
    return x;
}

PH_KERNEL(argmin)
{
    const double *x = make_input();
    PH_ITEMS(COUNT);
    PH_LOOP {
        PH_KEEP(argmin(x, COUNT));
    }
    PH_RESULT(argmin(x, COUNT));
}

PH_KERNEL(findmin)
{
    const double *x = make_input();
    PH_ITEMS(COUNT);
    PH_LOOP {
        PH_KEEP(findmin(x, COUNT).index);
    }
    PH_RESULT(findmin(x, COUNT).index);
    /* perfhunt compares the results of one kernel, not those of two. */
    assert(findmin(x, COUNT).index == argmin(x, COUNT));
}

PH_KERNEL(mean)
{
    const double *x = make_input();
    PH_ITEMS(COUNT);
    PH_LOOP {
        PH_KEEP(mean(x, COUNT));
    }
    PH_RESULT_NEAR(mean(x, COUNT), 1e-9);
}
