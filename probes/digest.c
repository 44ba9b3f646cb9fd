#include "probes/digest.h"

GChecksum *digest_start(void)
{
    return g_checksum_new(G_CHECKSUM_SHA256);
}

void digest_add_number(GChecksum *sum, int64_t number)
{
    g_checksum_update(sum, (const guchar *)&number, sizeof number);
}

void digest_add_bytes(GChecksum *sum, const void *bytes, size_t size)
{
    digest_add_number(sum, size);
    g_checksum_update(sum, bytes, size);
}

void digest_add(GChecksum *sum, const char *text)
{
    digest_add_bytes(sum, text, strlen(text));
}

void digest_add_all(GChecksum *sum, char *const *texts)
{
    digest_add_number(sum, g_strv_length((char **)texts));
    for (; *texts; texts++)
        digest_add(sum, *texts);
}

Digest digest_end(GChecksum *sum)
{
    Digest digest;
    g_strlcpy(digest.hex, g_checksum_get_string(sum), sizeof digest.hex);
    g_checksum_free(sum);
    return digest;
}

Digest digest_of(const char *first, ...)
{
    GChecksum *sum = digest_start();
    va_list texts;
    va_start(texts, first);
    for (const char *text = first; text; text = va_arg(texts, const char *))
        digest_add(sum, text);
    va_end(texts);
    return digest_end(sum);
}

bool digest_equal(const Digest *a, const Digest *b)
{
    return g_str_equal(a->hex, b->hex);
}
