/* A kernel may write anything to the runtime's channel. It ends the same however the bytes are cut, and in bounded
 * memory. The source is included to reach the reading without starting a process. */
#include "core/lab/cases.h"
#include "probes/kernel.c" // NOLINT(bugprone-suspicious-include)

static Kernel *kernel_told(const uint8_t *data, size_t size, size_t piece)
{
    Kernel *kernel = kernel_new(1);
    for (size_t at = 0; at < size && kernel->state == KERNEL_RUNNING; at += piece) {
        g_string_append_len(kernel->unread, (const char *)data + at, MIN(piece, size - at));
        take_lines(kernel, MESSAGE_DONE);
    }
    g_assert_true(kernel->state == KERNEL_RUNNING ? kernel->unread->len <= LONGEST_LINE : kernel->failure != NULL);
    return kernel;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    size = MIN(size, LONGEST_LINE);
    g_autoptr(Kernel) whole = kernel_told(data, size, size);
    g_autoptr(Kernel) cut = kernel_told(data, size, 1 + size % 7);
    g_assert_cmpstr(whole->failure, ==, cut->failure);
    g_assert_cmpuint(whole->results->len, ==, cut->results->len);
    g_assert_cmpuint(whole->batches->len, ==, cut->batches->len);
    for (guint i = 0; i < whole->batches->len; i++) {
        double ns = g_array_index(whole->batches, Batch, i).timed_ns;
        g_assert_true(ns > 0 && ns <= G_MAXDOUBLE);
    }
    g_auto(GStrv) cases = cases_of("kernel", whole->sweeps);
    g_assert_true(!cases || (*cases && g_strv_length(cases) <= MOST_CASES));
    return 0;
}
