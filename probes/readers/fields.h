/* The fields of the JSON in a stream of text. Unlike a parser, it keeps no document, takes a bare NaN for a value, and
 * finds its place again after whatever else the program prints. */
#pragma once

#include "probes/readers/sheet.h"

typedef struct {
    const char *parent; /* the key of the object that holds the field, or of the array that holds that object */
    const char *key;    /* the items of an array come one by one, under its key. NULL: `parent`'s object has ended */
    const char *value;  /* a string without its quotes and escapes, or a bare word */
} Field;

bool field_is(const Field *field, const char *parent, const char *key);
bool field_ends(const Field *field, const char *parent);
double field_number(const Field *field);

typedef void FieldAction(Sheet *sheet, const Field *field);

typedef struct Fields Fields;

Fields *fields_new(Sheet *sheet, FieldAction *action);
void fields_free(Fields *fields);

/* `text` is a line, or part of one. */
void fields_feed(Fields *fields, Span text, bool ends_line);
