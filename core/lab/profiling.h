/* Running one case under the sampler, and counting what it does. */
#pragma once

#include "core/lab/runner.h"
#include "probes/profile/profile.h"

/* The entry must have STATUS_OK. What cannot be found out is a note in the profile. */
Profile *profiling_run(LocalLab *local, const Entry *entry, GError **error);
