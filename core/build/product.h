/* What a suite's own `build` makes of one tree with one variant. */
#pragma once

#include "core/build/site.h"
#include "core/build/tree.h"

/* How much of an earlier build may be used. */
typedef enum {
    CARE_INCREMENTAL, /* all of it, so the product is only as right as the project's dependency rules */
    CARE_SPARING,     /* only objects that end up in no program: see spares.h */
    CARE_CLEAN,       /* nothing */
} Care;

typedef struct Product {
    char *failure; /* an outcome; then nothing below is set */
    bool is_fresh; /* `build` ran for it, and nobody has counted that yet */

    Digest source;        /* of all that it is made from; set after a failure too */
    Care care;            /* that it was made with */
    Snapshot *snapshot;   /* the files that the build was given */
    char **env;           /* of the build */
    GHashTable *reads;    /* the set of those files that it read; empty if that is not known */
    char *compiler_flags; /* as in Calls */
    GString *compiled;    /* likewise, with what it has from earlier builds */
    double build_s;
    char *home; /* for site_mount() */

    /* Private. */
    Workshop *workshop;
    Site *site;
    const Suite *suite;
    Digest key;
    Digest recipe; /* of all but the files */
} Product;

/* `point` gives the variant; NULL for the project's own. The workshop keeps the product, which may have been made with
 * more care than was asked. The caller holds the host's lock. */
Product *product_get(Workshop *workshop, const Suite *suite, Snapshot *snapshot, const Point *point, Care care,
                     GError **error);

/* The top of its tree: at the site until another is mounted; or at its home, with nothing mounted. The caller frees it.
 */
char *product_mount(const Product *product, GError **error);
char *product_park(const Product *product, GError **error);

/* Says that runs use objects or archives, so that no later build may be given any that is stale. */
void product_spare_nothing(const Product *product);

/* Whether a command, or a file that the build or a run has read, names PERFHUNT_TARGET. */
bool product_names_target(const Product *product, GHashTable *run_reads);

/* Runs `build` on a clean copy, for its time. Sets `*failure`, for the caller to free, if it fails. */
bool product_time_build(const Product *product, double *elapsed_ns, char **failure, GError **error);

/* For shifted.c: copies it to the site with nothing mounted; and runs `build` there. */
bool product_copy_here(const Product *product, GError **error);
bool product_build_here(const Product *product, double *elapsed_s, char **failure, GError **error);

/* The top of the tree that is at the site. The caller frees it. */
char *product_top_here(const Product *product);
