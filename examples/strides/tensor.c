#include "tensor.h"

#include "vector.h"

/* A constant whose type lives on the heap: each use of it makes a new copy. */
static Vector constant_strides(void)
{
    static const size_t strides[] = {ELEMENTS / BATCH, ELEMENTS / BATCH / CHANNELS, COLUMNS, 1};
    return vector_new(strides, 4);
}

static size_t offset(Vector strides, size_t n, size_t c, size_t y, size_t x)
{
    return n * strides.items[0] + c * strides.items[1] + y * strides.items[2] + x * strides.items[3];
}

static size_t constant_offset(size_t n, size_t c, size_t y, size_t x)
{
    Vector strides = constant_strides();
    size_t at = offset(strides, n, c, y, x);
    vector_free(strides);
    return at;
}

void add_held(float *sum, const float *a, const float *b)
{
    Vector strides = constant_strides();
    for (size_t n = 0; n < BATCH; n++)
        for (size_t c = 0; c < CHANNELS; c++)
            for (size_t y = 0; y < ROWS; y++)
                for (size_t x = 0; x < COLUMNS; x++)
                    sum[offset(strides, n, c, y, x)] = a[offset(strides, n, c, y, x)] + b[offset(strides, n, c, y, x)];
    vector_free(strides);
}

void add_rebuilt(float *sum, const float *a, const float *b)
{
    for (size_t n = 0; n < BATCH; n++)
        for (size_t c = 0; c < CHANNELS; c++)
            for (size_t y = 0; y < ROWS; y++)
                for (size_t x = 0; x < COLUMNS; x++)
                    sum[constant_offset(n, c, y, x)] = a[constant_offset(n, c, y, x)] + b[constant_offset(n, c, y, x)];
}
