/* What an instruction does, read from its text: AT&T's syntax for x86-64, or AArch64's. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    TRAIT_PADDING,
    TRAIT_BRANCH, /* conditional */
    TRAIT_JUMP,
    TRAIT_RETURN,
    TRAIT_CALL,   /* in a Flow, not a trap or PH_LOOP's own */
    TRAIT_TRAP,   /* or a call that reports an error and does not return */
    TRAIT_VECTOR, /* works on several elements */
    TRAIT_FLOAT,  /* arithmetic on, or a comparison of, one floating-point number */
    TRAIT_FUSED,
    TRAIT_DIVIDE,
    TRAIT_SELECT,
    TRAIT_GATHER, /* or scatter */
    TRAIT_ATOMIC, /* or a fence */
    TRAIT_MEMORY,
    TRAIT_STORE,
    TRAIT_STACK,   /* a fixed place in the stack frame */
    TRAIT_COMPARE, /* of integers, and not with zero */
    TRAIT_FLAGS,   /* sets the condition flags */
    TRAIT_CHECK,   /* a branch that can lead straight to a trap; only flow.h can tell */
    TRAIT_BOUND,   /* a check that compares two integers */
    TRAIT_COUNT
} Trait;

/* A mask of 1 << Trait. */
unsigned isa_traits(const char *text, bool is_arm);

static inline bool traits_have(unsigned traits, Trait trait)
{
    return traits >> trait & 1;
}

/* The function that a direct call or a tail call names, within `text`; or NULL. */
const char *isa_callee(const char *text, bool is_arm);

/* How many bytes of a vector register it works on; 0 for none, and ISA_SCALABLE for SVE's. */
enum { ISA_SCALABLE = 1024 };
int isa_vector_bytes(const char *text, bool is_arm);

/* Registers are numbered below 64, and all the widths of one have the same number. */
typedef struct {
    uint64_t read; /* a bit for each */
    int written;   /* or -1 */
} Operands;
Operands isa_operands(const char *text, bool is_arm);

/* Where an instruction with TRAIT_MEMORY goes; registers that are absent are -1. */
typedef struct {
    int base, index, scale, offset;
} Address;
Address isa_address(const char *text, bool is_arm);

/* The constant that it adds to a register, which `*number` then names; or 0. */
int isa_step(const char *text, bool is_arm, int *number);
