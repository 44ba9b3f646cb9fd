/* Finding a sample's callers from the unwinding tables, since optimised code keeps no frame pointer. */
#pragma once

#include "probes/profile/binary.h"
#include "probes/profile/samples.h"

/* Turns the registers of the frame at `address` of `binary`, which may be NULL, into its caller's. False at the end of
 * the stack, or of the part of it that the sample holds. */
bool unwind_step(const Binary *binary, uint64_t address, const Sample *sample, Registers *registers);
