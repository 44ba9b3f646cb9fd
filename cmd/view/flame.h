/* A differential flame graph: B's stacks over A's, each box coloured by the time that it gained or lost. */
#pragma once

#include "cmd/view/explanation.h"

/* An SVG document, for the caller to free. */
char *flame_draw(const ExplanationView *view);
