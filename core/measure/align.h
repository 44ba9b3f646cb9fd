/* Lining up the entries of several points by their case. */
#pragma once

#include "core/lab/lab.h"

typedef struct {
    GPtrArray *rows; /* an array of Entry for each case, in the order of the points; those that lack it are left out */
    GPtrArray
        *stand_ins; /* a point that did not build has no cases, so its failure is copied for each of the others' */
} Alignment;

typedef enum {
    ALIGN_BY_SUITE_AND_CASE,
    ALIGN_BY_CASE,
    ALIGN_BY_PARAMETERS, /* for two different kernels */
} AlignBy;

/* `lists` are `count` arrays of Entry. */
Alignment *alignment_new(GPtrArray *const *lists, guint count, AlignBy by);
void alignment_free(Alignment *alignment);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Alignment, alignment_free)
