/* One value on its way into or out of the store. It owns nothing. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef enum { VALUE_NULL, VALUE_INTEGER, VALUE_REAL, VALUE_TEXT, VALUE_BLOB } ValueType;

typedef struct {
    ValueType type;
    int64_t integer;
    double real;       /* may be infinite; NaN is stored as NULL */
    const char *bytes; /* of a text or a blob; a text need not be valid UTF-8 */
    size_t size;       /* of `bytes` */
} Value;
