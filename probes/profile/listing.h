/* Reading what binutils and compilers print about code. */
#pragma once

#include "probes/profile/profile.h"

enum { LISTING_MOST_INSTRUCTIONS = 8000 };

/* Appends the instructions in the output of `objdump -d --no-show-raw-insn`, with no locations. Whatever would differ
 * between two links of the same code is left out of their text. */
void listing_parse(Profile *profile, Listing *listing, const char *output);

/* "sum" for "sum.isra.0", "sum.cold" or "sum@plt". The caller frees it. */
char *listing_plain_name(const char *symbol);

/* The options that make a compiler print its remarks on inlining and vectorising. */
const char *const *remarks_options(bool is_clang);

/* Appends to the profile's remarks those in `errors` that are about the lines of its listings. */
void remarks_parse(Profile *profile, const char *errors);
