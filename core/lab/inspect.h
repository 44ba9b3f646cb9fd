/* The local lab's answers about a point, which come from its compiler or from running it. */
#pragma once

#include "core/lab/lab.h"

/* As LabOps.inspect. */
char **inspect_locally(Lab *lab, const Point *point, Question question, GError **error);
