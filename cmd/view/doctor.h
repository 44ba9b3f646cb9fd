/* A checkup, for the terminal and as JSON. `cpu` is the model. */
#pragma once

#include "core/measure/checkup.h"

void doctor_print(const Checkup *checkup, const char *cpu);
void doctor_print_json(const Checkup *checkup, const char *cpu);
