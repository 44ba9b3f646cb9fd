/* Orders of growth, fitted to the times of a sweep. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* The times of one kernel at one point. */
typedef struct Sweep Sweep;

Sweep *sweep_new(void);
void sweep_free(Sweep *sweep);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sweep, sweep_free)

/* `name` is a case, such as "sort/n=100/keys=2". One that was not timed is ignored. */
void sweep_add(Sweep *sweep, const char *name, double ns);

typedef struct {
    char parameter[104];
    double least, most; /* its values */
    int count;          /* of those */
    double exponent;    /* the time goes as this power of the parameter */
    double steps[2];    /* the same between each two of the three largest values */
    guint index;        /* of the parameter */
} Growth;

/* Along the `index`th parameter of the case `through`, the others being held. It takes three positive values that span
 * a factor of four. */
bool growth_fit(const Sweep *sweep, const char *through, guint index, Growth *growth);

/* How many parameters a case has. */
guint growth_parameters(const char *name);

/* Whether the time keeps rising with the parameter, as it does not with one that only picks a mode. */
bool growth_is_real(const Growth *growth);

/* Whether B's order is the higher. One step alone may be the edge of a cache, so it must show in both. */
bool growth_is_steeper(const Growth *a, const Growth *b);

/* "n^2.0". The caller frees it. */
char *growth_order(const Growth *growth);
