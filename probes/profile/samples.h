/* What a sampler saw, before any address has a name. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum { SAMPLE_STACK_BYTES = 16384 };

typedef struct {
    uint64_t pc, sp, fp;
    uint64_t lr; /* AArch64's return address */
} Registers;

typedef struct {
    pid_t pid;
    int64_t time_us; /* on g_get_monotonic_time()'s scale */
    Registers registers;
    size_t stack_size;
    uint8_t stack[]; /* from `sp` up */
} Sample;

/* Executable memory. */
typedef struct {
    int64_t time_us;
    uint64_t start, end, offset;
    char path[]; /* absolute, or a name such as "[vdso]", or "" */
} Mapping;

typedef struct {
    const char *method; /* "perf events" or "ptrace" */
    GPtrArray *all;     /* of Sample */
    double waiting;     /* the share of the time in which no thread wanted a CPU */
    double system;      /* the share of the CPU time that was the system's and could not be sampled */
    bool flushes_subnormals, met_subnormals;

    /* Private. */
    GHashTable *mappings, *parents; /* by pid */
    guint offered, stride;
} Samples;

Samples *samples_new(void);
void samples_free(Samples *samples);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Samples, samples_free)

/* Copies the stack. Past some thousands, samples are thinned out evenly. */
void samples_add(Samples *samples, const Sample *head, const void *stack);
void samples_add_mapping(Samples *samples, pid_t pid, const Mapping *head, const char *path);
void samples_add_fork(Samples *samples, pid_t parent, pid_t child);

/* What was at `address` in a process at that time, or NULL. */
const Mapping *samples_mapping(const Samples *samples, pid_t pid, int64_t time_us, uint64_t address);
