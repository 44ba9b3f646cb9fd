/* The kernel API, for C99 and C++.
 *
 *     PH_KERNEL(sum) {
 *         size_t n = PH_SWEEP(n, 1000, 512000);
 *         double *x = make_input(n);
 *         PH_ITEMS(n);
 *         PH_LOOP { PH_KEEP(sum(x, n)); }
 *         PH_RESULT_NEAR(sum(x, n), 1e-9);
 *     }
 *
 * Only the loop is timed. A kernel has exactly one, and must not leave it early. */
#ifndef PERFHUNT_H
#define PERFHUNT_H

/* Keeps the macros out of whatever warnings a project has turned on. */
#pragma GCC system_header

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define PH_EXTERN extern "C"
#else
#define PH_EXTERN extern
#endif

/* Defines a kernel; the braces follow. */
#define PH_KERNEL(name)                                                                                                \
    PH_EXTERN void ph_kernel_##name(void);                                                                             \
    void ph_kernel_##name(void)

/* Makes a case of the kernel for each of the integer constants, and gives this case's. Several sweeps multiply. */
#define PH_SWEEP(name, ...)                                                                                            \
    __extension__({                                                                                                    \
        static const int64_t ph_values[] = {__VA_ARGS__};                                                              \
        ph_sweep(#name, ph_values, sizeof ph_values / sizeof *ph_values);                                              \
    })

/* Repeats the statement that follows, and times it. */
#define PH_LOOP                                                                                                        \
    for (uint64_t ph_left = 0; (ph_left = ph_batch(ph_left)) != 0;)                                                    \
        for (; ph_left != 0; PH_COUNT_DOWN(ph_left))

/* As PH_LOOP, but evaluates the expression, untimed, before each repeat: for code that consumes its input. */
#define PH_LOOP_RESET(...)                                                                                             \
    for (uint64_t ph_left = 0; (ph_left = ph_batch(ph_left)) != 0;)                                                    \
        for (; ph_left != 0 && (ph_pause(), (void)(__VA_ARGS__), ph_resume(), 1); PH_COUNT_DOWN(ph_left))

/* Makes the compiler compute a scalar, and assume that all memory is read and written here. */
#define PH_KEEP(...)                                                                                                   \
    do {                                                                                                               \
        PH_TYPE_OF(__VA_ARGS__) ph_kept = (__VA_ARGS__);                                                               \
        __asm__ __volatile__("" : : "r,m"(ph_kept) : "memory");                                                        \
    } while (0)

/* Makes the compiler forget a variable's value, so that work on it is neither folded nor hoisted out of the loop. */
#define PH_HIDE(variable) __asm__ __volatile__("" : "+m"(variable) : : "memory")

/* The work of one repeat, for throughput. */
#define PH_BYTES(count) ph_work("bytes", (double)(count))
#define PH_ITEMS(count) ph_work("items", (double)(count))
#define PH_FLOPS(count) ph_work("flops", (double)(count))

/* What must agree across points: a number exactly, a number within a relative tolerance, or a block of memory.
 * Results come from a run whose loop repeats once. */
#define PH_RESULT(...) ph_result((long double)(__VA_ARGS__))
#define PH_RESULT_NEAR(value, tolerance) ph_result_near((double)(value), (double)(tolerance))
#define PH_RESULT_BYTES(memory, size) ph_result_bytes(memory, size)

/* Inside the loop: this repeat took `ns` by the kernel's own clock, which then counts in place of perfhunt's. */
#define PH_ELAPSED_NS(ns) ph_elapsed((double)(ns))

/* Input that is the same in every process: 64 random bits, a double in [0, 1), or random bytes. */
PH_EXTERN uint64_t ph_random(void);
PH_EXTERN double ph_random_unit(void);
PH_EXTERN void ph_random_fill(void *memory, size_t size);
PH_EXTERN void ph_random_seed(uint64_t seed);

/* The rest serves the macros. The count is opaque so that the compiler cannot merge or drop repeats. */
#define PH_COUNT_DOWN(count)                                                                                           \
    __extension__({                                                                                                    \
        __asm__ __volatile__("" : "+r"(count));                                                                        \
        (void)--(count);                                                                                               \
    })

/* The type of a value, so that an array stands for its address. */
#if defined __cplusplus && __cplusplus >= 201103L
#define PH_TYPE_OF(...) auto
#else
#define PH_TYPE_OF(...) __typeof__((void)0, (__VA_ARGS__))
#endif

PH_EXTERN int64_t ph_sweep(const char *name, const int64_t *values, size_t count);
PH_EXTERN uint64_t ph_batch(uint64_t left);
PH_EXTERN void ph_pause(void);
PH_EXTERN void ph_resume(void);
PH_EXTERN void ph_elapsed(double ns);
PH_EXTERN void ph_work(const char *unit, double amount);
PH_EXTERN void ph_result(long double value);
PH_EXTERN void ph_result_near(double value, double tolerance);
PH_EXTERN void ph_result_bytes(const void *memory, size_t size);

#endif
