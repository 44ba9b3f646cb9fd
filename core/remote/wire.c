#include "core/remote/wire.h"

#include "core/config/error.h"
#include "core/remote/codecs.h"

/* Raise it when a message changes in a way that the tables do not show. */
#define PROTOCOL "1"

// NOLINTBEGIN(bugprone-sizeof-expression): a member may well be a pointer.
#define FIELD(type, member, codec)                                                                                     \
    {                                                                                                                  \
#member, offsetof(type, member), sizeof(((type *)0)->member), codec, false                                     \
    }
#define CONSTANT(type, member, codec)                                                                                  \
    {                                                                                                                  \
#member, offsetof(type, member), sizeof(((type *)0)->member), codec, true                                      \
    }

const Field POINT_FIELDS[] = {
    FIELD(Point, revision, &CODEC_TEXT),     FIELD(Point, branch, &CODEC_TEXT),
    FIELD(Point, suite, &CODEC_TEXT),        FIELD(Point, kernel, &CODEC_TEXT),
    FIELD(Point, cc, &CODEC_TEXT),           FIELD(Point, flags, &CODEC_TEXT),
    FIELD(Point, target, &CODEC_TEXT),       FIELD(Point, host, &CODEC_TEXT),
    FIELD(Point, env, &CODEC_TEXTS),         FIELD(Point, has_own_kernels, &CODEC_PLAIN),
    FIELD(Point, edits, &CODEC_EDITS),       FIELD(Point, other, &CODEC_POINT),
    FIELD(Point, other_paths, &CODEC_TEXTS), {0},
};

const Field ENTRY_FIELDS[] = {
    FIELD(Entry, point, NULL), /* its order's, with a kernel that crosses beside it */
    FIELD(Entry, status, &CODEC_PLAIN),
    FIELD(Entry, detail, &CODEC_TEXT),
    CONSTANT(Entry, identity, &CODEC_PLAIN),
    CONSTANT(Entry, placement, &CODEC_PLAIN),
    CONSTANT(Entry, cc_version, &CODEC_NAME),
    CONSTANT(Entry, target_meaning, &CODEC_NAME),
    CONSTANT(Entry, compiler_flags, &CODEC_NAME),
    CONSTANT(Entry, is_dirty, &CODEC_PLAIN),
    CONSTANT(Entry, is_command, &CODEC_PLAIN),
    FIELD(Entry, is_as_linked, &CODEC_PLAIN),
    CONSTANT(Entry, code, &CODEC_PLAIN),
    CONSTANT(Entry, results, &CODEC_RESULTS),
    FIELD(Entry, work, &CODEC_PLAIN),
    FIELD(Entry, work_unit, &CODEC_NAME),
    FIELD(Entry, empty_loop_ns, &CODEC_PLAIN),
    FIELD(Entry, run_s, &CODEC_PLAIN),
    FIELD(Entry, figures, &CODEC_PLAIN),
    CONSTANT(Entry, functions, &CODEC_MAP),
    CONSTANT(Entry, inputs, &CODEC_SET),
    CONSTANT(Entry, has_unknown_inputs, &CODEC_PLAIN),
    CONSTANT(Entry, inputs_are_compiler, &CODEC_PLAIN),
    CONSTANT(Entry, likeness, &CODEC_PLAIN),
    CONSTANT(Entry, is_provisional, &CODEC_PLAIN),
    CONSTANT(Entry, build_width, &CODEC_PLAIN),
    FIELD(Entry, handle, NULL),
    {0},
};

const Field ORDER_FIELDS[] = {
    FIELD(Order, point, &CODEC_POINT),
    FIELD(Order, is_probe, &CODEC_PLAIN),
    FIELD(Order, entries, NULL),
    {0},
};

const Field READING_FIELDS[] = {
    FIELD(Reading, ns, &CODEC_PLAIN),
    FIELD(Reading, calls, &CODEC_PLAIN),
    FIELD(Reading, layout, &CODEC_PLAIN),
    {0},
};

const Field SETTINGS_FIELDS[] = {
    FIELD(LocalSettings, project, NULL),        FIELD(LocalSettings, config, NULL),
    FIELD(LocalSettings, filter, &CODEC_REGEX), FIELD(LocalSettings, timeout_s, &CODEC_PLAIN),
    FIELD(LocalSettings, metric, &CODEC_PLAIN), FIELD(LocalSettings, seed, &CODEC_PLAIN),
    FIELD(LocalSettings, progress, NULL),       {0},
};

const Field COMMANDS_FIELDS[] = {
    FIELD(Commands, build, &CODEC_TEXT),   FIELD(Commands, run, &CODEC_TEXT),      FIELD(Commands, read, &CODEC_TEXT),
    FIELD(Commands, pattern, &CODEC_TEXT), FIELD(Commands, overlay, &CODEC_TEXTS), {0},
};

const Field LAB_FIELDS[] = {
    FIELD(Lab, ops, NULL),
    FIELD(Lab, cpu, &CODEC_NAME),
    FIELD(Lab, width, &CODEC_PLAIN),
    FIELD(Lab, builds, &CODEC_PLAIN),
    FIELD(Lab, building_s, &CODEC_PLAIN),
    FIELD(Lab, timing_s, &CODEC_PLAIN),
    CONSTANT(Lab, kernel_names, &CODEC_SET),
    FIELD(Lab, node, &CODEC_NAME),
    FIELD(Lab, ask_machine, NULL),
    {0},
};
// NOLINTEND(bugprone-sizeof-expression)

char *wire_version(const char *version)
{
    const Field *const TABLES[] = {POINT_FIELDS,    ENTRY_FIELDS,    ORDER_FIELDS, READING_FIELDS,
                                   SETTINGS_FIELDS, COMMANDS_FIELDS, LAB_FIELDS};
    GChecksum *sum = digest_start();
    digest_add(sum, PROTOCOL);
    digest_add_number(sum, G_BYTE_ORDER);
    for (size_t i = 0; i < G_N_ELEMENTS(TABLES); i++)
        for (const Field *field = TABLES[i]; field->name; field++) {
            digest_add(sum, field->name);
            digest_add_number(sum, (int64_t)field->size);
        }
    return g_strdup_printf("%s (%.8s)", version, digest_end(sum).hex);
}

static GVariant *pack(const Field *fields, const void *from, bool is_whole)
{
    GVariantBuilder members;
    g_variant_builder_init(&members, G_VARIANT_TYPE("amv"));
    for (const Field *field = fields; field->name; field++) {
        bool crosses = field->codec && (is_whole || !field->is_constant);
        g_variant_builder_add(&members, "mv",
                              crosses ? field->codec->pack((const char *)from + field->offset, field->size) : NULL);
    }
    return g_variant_builder_end(&members);
}

GVariant *wire_pack(const Field *fields, const void *from)
{
    return pack(fields, from, true);
}

GVariant *wire_pack_changes(const Field *fields, const void *from)
{
    return pack(fields, from, false);
}

void wire_unpack(const Field *fields, GVariant *packed, void *into)
{
    for (gsize i = 0; fields[i].name && i < g_variant_n_children(packed); i++) {
        g_autoptr(GVariant) member = NULL;
        g_variant_get_child(packed, i, "mv", &member);
        if (member && fields[i].codec)
            fields[i].codec->unpack(member, (char *)into + fields[i].offset, fields[i].size);
    }
}

bool wire_send(Peer *peer, const char *name, GVariant *body, GError **error)
{
    g_autoptr(GVariant) letter = g_variant_ref_sink(g_variant_new("(sv)", name, body));
    g_autofree char *encoded = g_base64_encode(g_variant_get_data(letter), g_variant_get_size(letter));
    g_autofree char *line = g_strconcat("@", encoded, "\n", NULL);
    return peer_write(peer, line, error);
}

bool wire_receive(Peer *peer, Letter *letter, GError **error)
{
    g_autofree char *line = NULL;
    letter_clear(letter);
    while (!(line = stream_take_line(&peer->output)) && peer->output.fd >= 0)
        if (!peers_wait(&peer, 1, G_MAXINT64, error))
            return false;
    if (!line)
        return true;
    gsize size = 0;
    guchar *bytes = g_base64_decode(*line == '@' ? line + 1 : "", &size);
    g_autoptr(GVariant) whole =
        g_variant_ref_sink(g_variant_new_from_data(G_VARIANT_TYPE("(sv)"), bytes, size, FALSE, g_free, bytes));
    if (!g_variant_is_normal_form(whole))
        return error_set(error, "something else wrote into the conversation: '%.60s'", line);
    g_variant_get(whole, "(sv)", &letter->name, &letter->body);
    return true;
}

bool letter_is(const Letter *letter, const char *name)
{
    return !g_strcmp0(letter->name, name);
}

void letter_clear(Letter *letter)
{
    g_clear_pointer(&letter->name, g_free);
    g_clear_pointer(&letter->body, g_variant_unref);
}
