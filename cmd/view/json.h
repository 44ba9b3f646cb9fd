/* The pieces of --json. Each returns a new reference. */
#pragma once

#include "core/measure/contest.h"

#include <jansson.h>

/* null for NULL; bytes that are not UTF-8 are replaced. */
json_t *json_of_text(const char *text);
json_t *json_of_texts(char *const *texts);

/* null unless finite. */
json_t *json_of_number(double number);

/* [low, high], or null if there is none. */
json_t *json_of_interval(double low, double high);

/* An object with the point's axes. */
json_t *json_of_point(const Point *point);

/* The same, with how it fared. */
json_t *json_of_seat(const Seat *seat, bool with_spread);

/* Prints it and drops it. */
void json_print(json_t *object);
