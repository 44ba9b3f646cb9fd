/* An explanation, for the terminal, as JSON and as a bug report. */
#pragma once

#include "core/explain/explanation.h"

#include <jansson.h>

typedef struct {
    const Explanation *explanation;
    const char *command_line, *cpu;
    const char *reproducer; /* or NULL */
    bool is_verbose;
    guint32 seed;
} ExplanationView;

void explanation_print(const ExplanationView *view);
void explanation_print_markdown(const ExplanationView *view);
json_t *json_of_explanation(const ExplanationView *view);
