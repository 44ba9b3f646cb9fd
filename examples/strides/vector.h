#pragma once

#include <stddef.h>

/* A list of sizes on the heap. */
typedef struct {
    size_t *items;
    size_t length;
} Vector;

/* Copies the items, and aborts if memory runs out. The caller frees the vector. */
Vector vector_new(const size_t *items, size_t length);
void vector_free(Vector vector);
