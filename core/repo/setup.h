/* What a timing depends on besides its revision and its variant. */
#pragma once

#include "core/config/config.h"
#include "core/repo/project.h"
#include "probes/digest.h"

/* Of the suites' settings, and of the files that the work tree lends to every revision. It is the same in any clone. */
Digest setup_digest(const Project *project, const Config *config);
