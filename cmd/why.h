/* The command that explains a bisect's answer. */
#pragma once

#include "cmd/job.h"
#include "core/search/case.h"

/* "perfhunt explain A B ..." for the largest culprit, quoted for a shell; NULL if there is nothing that it could
 * explain. The caller frees it. */
char *why_command(const Job *job, const Finding *finding);
