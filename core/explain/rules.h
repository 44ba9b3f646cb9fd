/* The table of findings: small rules on the evidence, each with the flags that may cure it. */
#pragma once

#include "core/explain/explanation.h"

/* Adds the diagnoses of an explanation whose sides have been compared, and in which B is slower or has only moved. */
void rules_apply(Explanation *explanation);

/* The cures that its diagnoses suggest, those that give up least first. The caller frees them. */
char **rules_suggest(const Explanation *explanation, const Entry *slow);
