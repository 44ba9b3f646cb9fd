#include "add.h"

#include <stdlib.h>

typedef struct {
    float first, second;
} Pair;

static float *element(Array array, size_t i)
{
    if (i >= array.length)
        abort();
    return &array.items[i];
}

/* The attribute stands for an inliner that finds the helper too large. */
__attribute__((noinline)) static Pair zip(Array first, Array second, size_t i)
{
    return (Pair){*element(first, i), *element(second, i)};
}

void add_unchecked(Array sum, Array a, Array b)
{
    for (size_t i = 0; i < sum.length; i++)
        sum.items[i] = a.items[i] + b.items[i];
}

void add_checked(Array sum, Array a, Array b)
{
    for (size_t i = 0; i < sum.length; i++)
        *element(sum, i) = *element(a, i) + *element(b, i);
}

/* This loop leaves out its own check, but that does not reach into the helper. */
void add_zipped(Array sum, Array a, Array b)
{
    for (size_t i = 0; i < sum.length; i++) {
        Pair pair = zip(a, b, i);
        sum.items[i] = pair.first + pair.second;
    }
}
