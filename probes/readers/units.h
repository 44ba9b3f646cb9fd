/* Numbers and units as harnesses print them. */
#pragma once

#include "probes/readers/pattern.h"

/* Parts of patterns. */
#define NUMBER "(?:[-+]?+(?:[0-9]++(?:,[0-9]{3})*+(?:\\.[0-9]*+)?+(?:[eE][-+]?[0-9]++)?+|(?i:inf(?:inity)?+|nan)))"
#define TIME_UNIT "(?:[pnuµμm]?s)"
#define VALUE "(?<value>" NUMBER ")"
#define TIME VALUE " ++(?<unit>" TIME_UNIT ")\\b"

/* All of `text` as a number, with any exponent and thousands commas, or NAN. */
double number_read(Span text);

/* A number that may be followed by a multiple, as in "390.70 KiB", "96 bytes" or "1.5 k"; or NAN. */
double amount_read(Span text);

typedef struct {
    double scale; /* 0 for an unknown unit */
    bool is_rate;
} Unit;

/* A time ("ms", "ns/op") or a rate ("MiB/s", "GFLOPS"). */
Unit unit_read(Span text);

/* The time of a call, or of one unit of work at a rate. */
double unit_to_ns(Unit unit, double value);
