/* The results that kernels declare, which must agree across points. */
#pragma once

#include "core/measure/contest.h"

/* How `entry` differs from `reference`, for the caller to free; NULL if they agree or are different kernels. */
char *results_difference(const Entry *reference, const Entry *entry);

/* Gives STATUS_WRONG_RESULT to the seats that disagree, as the contest's rules have it. */
void results_check(Contest *contest);
