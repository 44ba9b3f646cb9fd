/* Names for content: the first 128 bits of SHA-256, in hexadecimal. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    char hex[33];
} Digest;

/* Start one, add to it, and end it, which frees it. What is added in different pieces digests differently. */
GChecksum *digest_start(void);
void digest_add(GChecksum *sum, const char *text);
void digest_add_all(GChecksum *sum, char *const *texts);
void digest_add_bytes(GChecksum *sum, const void *bytes, size_t size);
void digest_add_number(GChecksum *sum, int64_t number);
Digest digest_end(GChecksum *sum);

/* Of the strings given, up to a NULL. */
Digest digest_of(const char *first, ...) G_GNUC_NULL_TERMINATED;

bool digest_equal(const Digest *a, const Digest *b);
