/* Where the lines of a text have gone in a later version of it. */
#pragma once

/* For each of the `count` lines of `before`, its number in `after`, from 1; or 0 if it is gone. Lines that were
 * replaced one for one count as edited. The caller frees it. */
int *moves_between(const char *before, int count, const char *after);
