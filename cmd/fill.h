/* The side of `perfhunt matrix` that deals with ranges and anchors. */
#pragma once

#include "cmd/job.h"

/* From the options. Clearing it frees what the bench's anchor points to. */
typedef struct {
    char *anchor_text, *sample_text;
    gboolean first_parent, is_again;
    char *anchor; /* resolved */
} FillOptions;

void fill_options_clear(FillOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FillOptions, fill_options_clear)

/* Gives the job's bench the anchor of --anchor or perfhunt.yaml, and refuses the options that need a range unless
 * `revision`, which may be NULL, is one. Call it after job_plan(). */
bool fill_options_apply(FillOptions *options, Job *job, const char *revision, GError **error);

/* Starts the job, fills in the range that `span` spells, and prints what the store then has for it. */
bool fill_command(Job *job, const char *span, const FillOptions *options, GError **error);
