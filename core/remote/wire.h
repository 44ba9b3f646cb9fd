/* What crosses between a remote lab and the perfhunt that serves it: named GVariants, a line of base64 each, since
 * srun passes whole lines. Text crosses as bytes, and numbers exactly.
 *
 *     host    the greeting, in plain text
 *     client  "listing"..., then one of "open", "renew", "prepare", "play", "inspect" and "machine"
 *     host    any of "progress" and "need", which the client answers with "piece"...; then "done" or "failed"
 */
#pragma once

#include "core/lab/local.h"
#include "core/repo/suites.h"
#include "probes/peer.h"

#define WIRE_GREETING "perfhunt-lab "

/* "0.1.0 (3f9c2ab0)": the version, and a digest of all that the two sides must agree on. The caller frees it. */
char *wire_version(const char *version);

/* Takes a floating `body`. */
bool wire_send(Peer *peer, const char *name, GVariant *body, GError **error);

typedef struct {
    char *name; /* NULL once the peer has gone */
    GVariant *body;
} Letter;

bool wire_receive(Peer *peer, Letter *letter, GError **error);
bool letter_is(const Letter *letter, const char *name);
void letter_clear(Letter *letter);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Letter, letter_clear)

/* How each member of a struct crosses. A table has a row for every member, in order, and then one without a name. */
typedef struct {
    const char *name;
    size_t offset, size;
    const struct Codec *codec; /* NULL for one that stays on its side */
    bool is_constant;          /* it need not cross twice */
} Field;

extern const Field POINT_FIELDS[], ENTRY_FIELDS[], ORDER_FIELDS[], READING_FIELDS[], SETTINGS_FIELDS[],
    COMMANDS_FIELDS[], LAB_FIELDS[];

/* These are floating. wire_pack_changes() leaves out the constant members. */
GVariant *wire_pack(const Field *fields, const void *from);
GVariant *wire_pack_changes(const Field *fields, const void *from);

/* Replaces the members that `packed` has. What they point to is new, and the caller's to free even where the member
 * is const; but the const strings are interned. */
void wire_unpack(const Field *fields, GVariant *packed, void *into);
