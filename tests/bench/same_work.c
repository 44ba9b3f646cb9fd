/* Kernels whose timed work depends on neither SALT nor SETUP_NOPS. SALT changes a constant in the timed code, and
 * SETUP_NOPS the size of the code in front of it, as an unrelated edit would. */
#include <perfhunt.h>

#include <string.h>

#ifndef SALT
#define SALT 1000
#endif
#ifndef SETUP_NOPS
#define SETUP_NOPS 1
#endif

#define NOINLINE __attribute__((noinline))

enum { INPUT_SIZE = 32768, BLOCK_SIZE = 32, BLOCKS = 128, LINKS = 1 << 23, HOPS = 1000 };

static NOINLINE void set_up(void)
{
    __asm__ __volatile__(".rept %c0\n\tnop\n\t.endr" : : "i"(SETUP_NOPS));
}

static const uint8_t *make_input(void)
{
    static uint8_t bytes[INPUT_SIZE];
    set_up();
    ph_random_fill(bytes, sizeof bytes);
    return bytes;
}

static NOINLINE uint64_t digest(const uint8_t *bytes)
{
    uint64_t state = SALT;
    for (size_t i = 0; i < INPUT_SIZE; i++)
        state = (state ^ bytes[i]) * 1099511628211U;
    return state;
}

static NOINLINE uint64_t sort_blocks(const uint8_t *bytes)
{
    uint64_t sum = SALT;
    for (size_t done = 0; done < BLOCKS; done++) {
        uint8_t block[BLOCK_SIZE];
        memcpy(block, bytes + done * BLOCK_SIZE, BLOCK_SIZE);
        for (int i = 1; i < BLOCK_SIZE; i++) {
            uint8_t value = block[i];
            int j = i;
            for (; j && block[j - 1] > value; j--)
                block[j] = block[j - 1];
            block[j] = value;
        }
        sum += block[7];
    }
    return sum;
}

static NOINLINE uint64_t chase(const uint32_t *links, uint32_t *position)
{
    uint32_t at = *position;
    for (int i = 0; i < HOPS; i++)
        at = links[at];
    *position = at;
    return (uint64_t)at + SALT;
}

PH_KERNEL(steady)
{
    const uint8_t *input = make_input();
    PH_LOOP {
        PH_KEEP(digest(input));
    }
}

PH_KERNEL(branchy)
{
    const uint8_t *input = make_input();
    PH_LOOP {
        PH_KEEP(sort_blocks(input));
    }
}

PH_KERNEL(memory)
{
    static uint32_t links[LINKS];
    set_up();
    /* A congruential generator of full period: one cycle through 32 MB, in an order that no prefetcher follows. */
    for (uint32_t i = 0; i < LINKS; i++)
        links[i] = (i * 1664525U + 1013904223U) % LINKS;
    uint32_t position = 0;
    PH_LOOP {
        PH_KEEP(chase(links, &position));
    }
}
