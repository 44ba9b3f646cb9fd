#include "reduce.h"

#include <perfhunt.h>
#include <stdio.h>
#include <stdlib.h>

static void fail(const char *reason)
{
    fprintf(stderr, "%s\n", reason);
    exit(1);
}

static void read_shape(size_t shape[3])
{
    const char *text = getenv("SHAPE");
    char rest;
    if (sscanf(text ? text : "100x100x151", "%5zux%5zux%5zu%c", &shape[0], &shape[1], &shape[2], &rest) != 3)
        fail("SHAPE must be three lengths, such as 1500x1500x151");
    for (size_t axis = 0; axis < 3; axis++)
        if (shape[axis] < 1 || shape[axis] > 99999)
            fail("each length in SHAPE must be from 1 to 99999");
}

static float *allocate(size_t count)
{
    float *values = calloc(count, sizeof *values);
    if (!values)
        fail("an array of this SHAPE does not fit in memory");
    return values;
}

/* perfhunt compares results within a suite, not across two, so each is held to the definition. No value is negative. */
static void check_maxima(const float *out, size_t outputs, const float *in, const size_t shape[3],
                         const bool reduced[3])
{
    float *expected = allocate(outputs);
    size_t rows = reduced[1] ? 1 : shape[1], columns = reduced[2] ? 1 : shape[2];
    for (size_t i = 0; i < shape[0]; i++)
        for (size_t j = 0; j < shape[1]; j++)
            for (size_t k = 0; k < shape[2]; k++) {
                size_t at = ((reduced[0] ? 0 : i) * rows + (reduced[1] ? 0 : j)) * columns + (reduced[2] ? 0 : k);
                expected[at] = larger(expected[at], *in++);
            }
    for (size_t at = 0; at < outputs; at++)
        if (out[at] != expected[at])
            fail("the maxima are wrong");
    free(expected);
}

PH_KERNEL(max)
{
    /* Each digit is an axis to reduce, counted from 1. */
    int64_t axes = PH_SWEEP(axes, 1, 2, 3, 12, 13, 23, 123);
    bool reduced[3] = {false};
    for (; axes > 0; axes /= 10)
        reduced[axes % 10 - 1] = true;

    size_t shape[3], inputs = 1, outputs = 1;
    read_shape(shape);
    for (size_t axis = 0; axis < 3; axis++) {
        inputs *= shape[axis];
        outputs *= reduced[axis] ? 1 : shape[axis];
    }
    float *in = allocate(inputs), *out = allocate(outputs);
    for (size_t i = 0; i < inputs; i++)
        in[i] = (float)ph_random_unit();

    PH_BYTES(inputs * sizeof *in);
    PH_LOOP {
        max_over(out, in, shape, reduced);
        PH_KEEP(out);
    }
    PH_RESULT_BYTES(out, outputs * sizeof *out);
    check_maxima(out, outputs, in, shape, reduced);
    free(in);
    free(out);
}
