#include "vector.h"

#include <stdlib.h>

Vector vector_new(const size_t *items, size_t length)
{
    Vector vector = {malloc(length * sizeof *items), length};
    if (!vector.items)
        abort();
    for (size_t i = 0; i < length; i++)
        vector.items[i] = items[i];
    return vector;
}

void vector_free(Vector vector)
{
    free(vector.items);
}
