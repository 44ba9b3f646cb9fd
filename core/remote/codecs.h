/* The kinds of member that wire.c's tables have. Any pointer may be NULL. */
#pragma once

#include <glib.h>

typedef struct Codec {
    GVariant *(*pack)(const void *member, size_t size);
    void (*unpack)(GVariant *packed, void *member, size_t size);
} Codec;

extern const Codec CODEC_PLAIN; /* anything without pointers */
extern const Codec CODEC_TEXT;  /* char * */
extern const Codec CODEC_NAME;  /* const char * */
extern const Codec CODEC_TEXTS; /* char ** */
extern const Codec CODEC_SET;   /* a GHashTable of strings */
extern const Codec CODEC_MAP;   /* a GHashTable from strings to strings */
extern const Codec CODEC_EDITS; /* as a Point's */
extern const Codec CODEC_POINT, CODEC_RESULTS, CODEC_REGEX;
