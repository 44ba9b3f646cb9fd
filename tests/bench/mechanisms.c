/* A kernel for each mechanism that findings.py asks about. Some are slowed by -DSLOW, and the rest by the compiler. */
#include <math.h>
#include <perfhunt.h>
#include <string.h>

#ifndef SLOW
#define SLOW 0
#endif
#define APART __attribute__((noinline))

enum { N = 1024 };

static unsigned words[N], others[N];
static double reals[N];
long slots[24];

static int set_up(void)
{
    int n = N;
    for (int i = 0; i < N; i++) {
        words[i] = ph_random() % N;
        others[i] = ph_random() % N;
        reals[i] = ph_random_unit();
    }
    PH_HIDE(n);
    return n;
}

#define KERNEL(name, call)                                                                                             \
    PH_KERNEL(name)                                                                                                    \
    {                                                                                                                  \
        int n = set_up();                                                                                              \
        PH_LOOP {                                                                                                      \
            PH_KEEP(call);                                                                                             \
        }                                                                                                              \
    }

APART unsigned look_up(const unsigned *table, const unsigned *keys, int n)
{
    unsigned sum = 0;
    for (int i = 0; i < n; i++)
        sum += table[(int)keys[(int)keys[i]]];
    return sum;
}
KERNEL(gather, look_up(others, words, n))

APART unsigned bubble(unsigned *v, int n)
{
    for (int end = n - 1; end > 0; end--)
        for (int i = 0; i < end; i++) {
            unsigned left = v[i], right = v[i + 1];
            if (left > right) {
                v[i] = right;
                v[i + 1] = left;
            }
        }
    return v[0];
}
KERNEL(swap, bubble(memcpy(others, words, sizeof words), n / 5))

APART double dot(const double *x, const double *y, int n)
{
    double sum = 0;
    for (int i = 0; i < n; i++)
        sum += x[i] * y[i];
    return sum;
}
KERNEL(fuse, dot(reals, reals + 1, n - 1))

APART int fill_slots(int n)
{
    for (int i = 0; i < 24; i++)
        slots[i] = 7;
    return n;
}
KERNEL(fill, fill_slots(n))

APART float decay(float state, int n)
{
    float tiny = 1e-41f, factor = 0.75f;
    PH_HIDE(tiny);
    PH_HIDE(factor);
    for (int i = 0; i < n; i++)
        state = state * factor + tiny;
    return state;
}
KERNEL(subnormal, decay(0, n))

#if SLOW
APART
#endif
static unsigned scramble(unsigned x)
{
    return x ^ x >> 3;
}

APART unsigned total(int n)
{
    unsigned sum = 0;
    for (int i = 0; i < n; i++)
        sum += scramble(words[i]);
    return sum;
}
KERNEL(call, total(n))

APART unsigned wrap(unsigned n)
{
    unsigned sum = 0;
    for (int i = 0; i < N; i++)
        sum = SLOW ? (sum + words[i]) % n : (sum + words[i]) & (n - 1);
    return sum;
}
KERNEL(divide, wrap(n))

APART double squares(double two)
{
    double sum = 0;
    for (int i = 0; i < N; i++)
        sum += SLOW ? pow(reals[i], two) : reals[i] * reals[i];
    return sum;
}
KERNEL(library, squares(2.0 * n / N))

/* The slow side does more, and no mechanism is to blame. */
APART unsigned add_and_hash(int n)
{
    unsigned hash = 0;
    for (int i = 0; i < n; i++)
        others[i] += words[i];
    for (int i = 0; SLOW && i < n; i++)
        hash = hash * 31 + (hash >> 5) + others[i];
    return hash;
}
KERNEL(more, add_and_hash(n))
