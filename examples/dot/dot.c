/* With FMA, clang fuses the multiply into the add, and so onto the chain that each step of the loop waits for. */
#include <perfhunt.h>

enum { LENGTH = 2000 };

static double dot(const double *a, const double *b, size_t length)
{
    double total = 0;
    for (size_t i = 0; i < length; i++)
        total += a[i] * b[i];
    return total;
}

PH_KERNEL(dot)
{
    static double a[LENGTH], b[LENGTH];
    size_t length = LENGTH;
    PH_HIDE(length);
    for (size_t i = 0; i < length; i++) {
        a[i] = ph_random_unit();
        b[i] = ph_random_unit();
    }
    PH_FLOPS(2 * length);
    PH_LOOP {
        PH_KEEP(dot(a, b, length));
    }
    PH_RESULT_NEAR(dot(a, b, length), 1e-12);
}
