/* Times one kernel without perfhunt. Compile with -DKERNEL=ph_kernel_NAME, link with -Wl,--wrap=main, and give the
 * values of its sweeps as arguments: n=1000. */
#include "perfhunt.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

void KERNEL(void);

static char **parameters;
static uint64_t calls, batches, seed;
static double started_ns, paused_ns, own_ns, least_ns = 1e300;

static double now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

/* Doubles the batch until it takes 10 ms, and keeps the best of 20 such. */
uint64_t ph_batch(uint64_t left)
{
    double wall_ns = now_ns() - started_ns, ns = own_ns > 0 ? own_ns : wall_ns - paused_ns;
    if (!calls || (!batches && wall_ns < 1e7))
        calls = calls ? 2 * calls : 1;
    else if (batches++ < 20 && ns / (double)calls < least_ns)
        least_ns = ns / (double)calls;
    paused_ns = own_ns = 0;
    started_ns = now_ns();
    return batches < 20 && !left ? calls : 0;
}

int64_t ph_sweep(const char *name, const int64_t *values, size_t count)
{
    for (char **word = parameters; *word; word++)
        if (!strncmp(*word, name, strlen(name)) && (*word)[strlen(name)] == '=')
            return strtoll(*word + strlen(name) + 1, NULL, 10);
    return values[count - 1];
}

uint64_t ph_random(void)
{
    uint64_t word = seed += UINT64_C(0x9e3779b97f4a7c15);
    word = (word ^ word >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    word = (word ^ word >> 27) * UINT64_C(0x94d049bb133111eb);
    return word ^ word >> 31;
}

void ph_random_fill(void *memory, size_t size)
{
    for (size_t done = 0; done < size; done += 8) {
        uint64_t word = ph_random();
        memcpy((char *)memory + done, &word, size - done < 8 ? size - done : 8);
    }
}

/* clang-format off */
double ph_random_unit(void) { return (double)(ph_random() >> 11) * 0x1p-53; }
void ph_random_seed(uint64_t value) { seed = value; }
void ph_pause(void) { paused_ns -= now_ns(); }
void ph_resume(void) { paused_ns += now_ns(); }
void ph_elapsed(double ns) { own_ns += ns; }
void ph_work(const char *unit, double amount) { (void)unit, (void)amount; }
void ph_result(long double value) { (void)value; }
void ph_result_near(double value, double tolerance) { (void)value, (void)tolerance; }
void ph_result_bytes(const void *memory, size_t size) { (void)memory, (void)size; }
/* clang-format on */

int __wrap_main(int argc, char **argv)
{
    parameters = argv + (argc > 0);
    KERNEL();
    printf("%.2f ns a call\n", least_ns);
    return 0;
}
