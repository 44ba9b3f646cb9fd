/* Preloaded to count allocations. Every process adds to the two words, calls and bytes, of the file that
 * PERFHUNT_ALLOCATIONS names. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <fcntl.h>
#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static uint64_t *totals;

__attribute__((constructor)) static void map_totals(void)
{
    const char *path = getenv("PERFHUNT_ALLOCATIONS");
    int fd = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
    if (fd < 0)
        return;
    void *words = mmap(NULL, 2 * sizeof *totals, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    totals = words == MAP_FAILED ? NULL : words;
    close(fd);
}

static void count(size_t bytes)
{
    if (!totals)
        return;
    __atomic_fetch_add(&totals[0], 1, __ATOMIC_RELAXED);
    __atomic_fetch_add(&totals[1], bytes, __ATOMIC_RELAXED);
}

/* The function that this library hides. */
#define NEXT(name)                                                                                                     \
    __extension__({                                                                                                    \
        static __typeof__(name) *next;                                                                                 \
        next ? next : (next = (__typeof__(name) *)dlsym(RTLD_NEXT, #name));                                            \
    })

void *malloc(size_t size)
{
    count(size);
    return NEXT(malloc)(size);
}

void *calloc(size_t nmemb, size_t size)
{
    /* Before glibc 2.34 dlsym() calls this itself, and does without if it fails. */
    static __typeof__(calloc) *next;
    static volatile int is_looking;
    if (!next && !is_looking++)
        next = NEXT(calloc);
    count(nmemb * size);
    return next ? next(nmemb, size) : NULL;
}

void *realloc(void *ptr, size_t size)
{
    count(size);
    return NEXT(realloc)(ptr, size);
}

void *aligned_alloc(size_t alignment, size_t size)
{
    count(size);
    return NEXT(aligned_alloc)(alignment, size);
}

void *memalign(size_t alignment, size_t size)
{
    count(size);
    return NEXT(memalign)(alignment, size);
}

int posix_memalign(void **memptr, size_t alignment, size_t size)
{
    count(size);
    return NEXT(posix_memalign)(memptr, alignment, size);
}
