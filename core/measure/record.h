/* Putting a contest in the store. */
#pragma once

#include "core/measure/contest.h"

bool record_contest(const Contest *contest, GError **error);
