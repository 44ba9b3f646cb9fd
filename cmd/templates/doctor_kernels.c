/* What `perfhunt doctor` times: one kernel for each thing that a machine can disturb. */
#include <perfhunt.h>
#include <string.h>

/* The two builds that are compared do the same work, but differ in their set-up, as if it had been edited. */
#ifdef EDITED
#define SET_UP(memory, size) (ph_random_fill(memory, size), ph_random_seed(ph_random() % 3 + ph_random() % 5))
#else
#define SET_UP(memory, size) ph_random_fill(memory, size)
#endif

static uint8_t bytes[8192];

PH_KERNEL(arithmetic)
{
    SET_UP(bytes, sizeof bytes);
    PH_LOOP {
        uint64_t state = 1;
        for (size_t i = 0; i < sizeof bytes; i++)
            state = (state ^ bytes[i]) * 1099511628211U;
        PH_KEEP(state);
    }
}

static void sort(uint8_t *block, size_t size)
{
    for (size_t i = 1; i < size; i++) {
        uint8_t value = block[i];
        size_t j = i;
        for (; j && block[j - 1] > value; j--)
            block[j] = block[j - 1];
        block[j] = value;
    }
}

PH_KERNEL(branches)
{
    SET_UP(bytes, sizeof bytes);
    PH_LOOP {
        uint8_t block[32];
        for (size_t done = 0; done < sizeof bytes; done += sizeof block) {
            sort(memcpy(block, bytes + done, sizeof block), sizeof block);
            PH_KEEP(block);
        }
    }
}

PH_KERNEL(memory)
{
    enum { SIZE = 16 << 20, LINE = 64 };
    static uint8_t large[SIZE];
    memset(large, 1, SIZE);
    SET_UP(large, LINE);
    PH_LOOP {
        unsigned sum = 0;
        for (size_t i = 0; i < SIZE; i += LINE)
            sum += large[i];
        PH_KEEP(sum);
    }
}
