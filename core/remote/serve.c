#include "core/remote/remote.h"

#include "core/config/error.h"
#include "core/lab/machine.h"
#include "core/remote/mirror.h"
#include "core/repo/suites.h"

typedef struct {
    Peer *client;
    Mirror *mirror;
    Config *config;
    LocalSettings settings;
    Lab *lab;
    GPtrArray *entries; /* all that the client has been told of, in order */
} Server;

/* Gives the answer, floating; or NULL. */
typedef GVariant *Handler(Server *server, GVariant *body, GError **error);

static void send_progress(void *client, const char *text, double left_s G_GNUC_UNUSED)
{
    wire_send(client, "progress", g_variant_new_bytestring(text), NULL);
}

static GVariant *start_lab(Server *server, GError **error)
{
    server->lab = local_lab_new(&server->settings, error);
    if (!server->lab)
        return NULL;
    /* Several of Slurm's nodes may share one machine's name. */
    const char *node = g_getenv("SLURMD_NODENAME");
    server->lab->node = node ? node : g_get_host_name();
    return g_variant_new("()");
}

static Config *load_suites(Project *project, GVariantIter *named, GVariant *packed_commands, GError **error)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    for (const char *file; g_variant_iter_next(named, "^&ay", &file);)
        g_ptr_array_add(files, g_canonicalize_filename(file, project->root));
    Commands commands = {0};
    wire_unpack(COMMANDS_FIELDS, packed_commands, &commands);
    g_autofree char *build = commands.build, *run = commands.run, *read = commands.read, *pattern = commands.pattern;
    g_auto(GStrv) overlay = commands.overlay;
    for (char **path = overlay; path && *path; path++) {
        g_autofree char *inner = *path;
        *path = g_canonicalize_filename(inner, project->root);
    }
    return suites_load(project, files, &(Commands){build, run, read, pattern, overlay}, error);
}

static GVariant *on_open(Server *server, GVariant *body, GError **error)
{
    g_autoptr(GVariant) settings = NULL;
    g_autoptr(GVariant) commands = NULL;
    g_autoptr(GVariantIter) named = NULL;
    const char *root, *config_path, *folder;
    gboolean has_repo, has_own_kernels;
    g_variant_get(body, "(@amv@amv^&ay^&ay^&aybaayb)", &settings, &commands, &root, &config_path, &folder, &has_repo,
                  &named, &has_own_kernels);
    wire_unpack(SETTINGS_FIELDS, settings, &server->settings);
    server->settings.progress = (Progress){send_progress, server->client};
    Project *project = server->settings.project = mirror_project(server->mirror, root, config_path, has_repo, error);
    server->settings.config = server->config = project ? load_suites(project, named, commands, error) : NULL;
    if (!server->config)
        return NULL;
    /* Commands that were typed start where they were typed, which may hold no file that was sent. */
    point_set(&project->folder, folder);
    g_autofree char *start = g_build_filename(project->root, folder, NULL);
    g_mkdir_with_parents(start, 0700);
    for (guint i = 0; i < server->config->suites->len; i++)
        ((Suite *)server->config->suites->pdata[i])->has_own_kernels = has_own_kernels;
    return start_lab(server, error);
}

static GVariant *on_renew(Server *server, GVariant *body G_GNUC_UNUSED, GError **error)
{
    g_ptr_array_set_size(server->entries, 0);
    server->lab->ops->free(server->lab);
    mirror_forget_commits(server->mirror);
    return start_lab(server, error);
}

static void order_clear(Order *order)
{
    point_free((Point *)order->point);
    g_ptr_array_unref(order->entries);
}

static GVariant *on_prepare(Server *server, GVariant *body, GError **error)
{
    g_autoptr(GArray) orders = g_array_new(FALSE, FALSE, sizeof(Order));
    g_array_set_clear_func(orders, (GDestroyNotify)order_clear);
    for (gsize i = 0; i < g_variant_n_children(body); i++) {
        g_autoptr(GVariant) packed = g_variant_get_child_value(body, i);
        Order order = {.entries = g_ptr_array_new()};
        wire_unpack(ORDER_FIELDS, packed, &order);
        g_array_append_val(orders, order);
    }
    if (!server->lab->ops->prepare(server->lab, (Order *)orders->data, orders->len, error))
        return NULL;
    g_auto(GVariantBuilder) answer = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a(uayamv)"));
    for (guint i = 0; i < orders->len; i++) {
        const GPtrArray *entries = g_array_index(orders, Order, i).entries;
        for (guint j = 0; j < entries->len; j++) {
            Entry *entry = entries->pdata[j];
            g_ptr_array_add(server->entries, entry);
            g_variant_builder_add(&answer, "(u^ay@amv)", i, entry->point->kernel, wire_pack(ENTRY_FIELDS, entry));
        }
    }
    return g_variant_builder_end(&answer);
}

/* The answer has the entries, then the readings. */
static GVariant *on_play(Server *server, GVariant *body, GError **error)
{
    g_autoptr(GVariantIter) players = NULL;
    g_autoptr(GVariant) packed_layouts = NULL;
    g_variant_get(body, "(a(uamv)@ai)", &players, &packed_layouts);
    g_autoptr(GPtrArray) entries = g_ptr_array_new();
    guint32 handle;
    for (GVariant *state; g_variant_iter_loop(players, "(u@amv)", &handle, &state);) {
        g_assert(handle < server->entries->len);
        g_ptr_array_add(entries, server->entries->pdata[handle]);
        wire_unpack(ENTRY_FIELDS, state, server->entries->pdata[handle]);
    }
    gsize rounds;
    const int *layouts = g_variant_get_fixed_array(packed_layouts, &rounds, sizeof *layouts);
    g_autofree Reading *readings = g_new0(Reading, rounds * entries->len);
    if (!server->lab->ops->play(server->lab, (Entry **)entries->pdata, entries->len, layouts, rounds, readings, error))
        return NULL;
    g_auto(GVariantBuilder) answer = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("aamv"));
    for (guint i = 0; i < entries->len; i++)
        g_variant_builder_add_value(&answer, wire_pack_changes(ENTRY_FIELDS, entries->pdata[i]));
    for (gsize i = 0; i < rounds * entries->len; i++)
        g_variant_builder_add_value(&answer, wire_pack(READING_FIELDS, &readings[i]));
    return g_variant_builder_end(&answer);
}

/* Takes `lines`. */
static GVariant *answer_with(char **lines)
{
    g_auto(GStrv) owned = lines;
    return owned ? g_variant_new_bytestring_array((const char *const *)owned, -1) : NULL;
}

static GVariant *on_inspect(Server *server, GVariant *body, GError **error)
{
    g_autoptr(GVariant) packed = NULL;
    g_autoptr(Point) point = point_new();
    gint32 question;
    g_variant_get(body, "(@amvi)", &packed, &question);
    wire_unpack(POINT_FIELDS, packed, point);
    return answer_with(server->lab->ops->inspect(server->lab, point, question, error));
}

static GVariant *on_machine(Server *server G_GNUC_UNUSED, GVariant *body, GError **error)
{
    g_auto(GStrv) words = g_variant_dup_bytestring_array(body, NULL);
    return answer_with(machine_answer(words, error));
}

static GVariant *handle(Server *server, const Letter *letter, GError **error)
{
    static const struct {
        const char *name;
        Handler *handler;
    } HANDLERS[] = {{"open", on_open}, {"renew", on_renew},     {"prepare", on_prepare},
                    {"play", on_play}, {"inspect", on_inspect}, {"machine", on_machine}};
    for (size_t i = 0; i < G_N_ELEMENTS(HANDLERS); i++)
        if (letter_is(letter, HANDLERS[i].name) && (HANDLERS[i].handler == on_open) == !server->lab)
            return mirror_fetch(server->mirror, server->client, error)
                       ? HANDLERS[i].handler(server, letter->body, error)
                       : NULL;
    error_set(error, "the request '%s' was not expected", letter->name);
    return NULL;
}

/* The names of kernels only grow as points are prepared, and may be many. */
static bool answer(Server *server, const Letter *letter, GError **error)
{
    g_autoptr(GError) failure = NULL;
    GVariant *body = handle(server, letter, &failure);
    if (!body)
        return wire_send(server->client, "failed", g_variant_new_bytestring(failure->message), error);
    GVariant *state = (letter_is(letter, "prepare") ? wire_pack : wire_pack_changes)(LAB_FIELDS, server->lab);
    return wire_send(server->client, "done", g_variant_new("(@amvv)", state, body), error);
}

static bool serve(Server *server, const char *version, GError **error)
{
    g_autofree char *own = wire_version(version), *greeting = g_strconcat(WIRE_GREETING, own, "\n", NULL);
    g_auto(Letter) letter = {0};
    bool ok = peer_write(server->client, greeting, error);
    while (ok && (ok = wire_receive(server->client, &letter, error)) && letter.name)
        if (letter_is(&letter, "listing"))
            mirror_add(server->mirror, letter.body);
        else
            ok = answer(server, &letter, error);
    return ok;
}

bool remote_serve(const char *version, GError **error)
{
    interrupt_catch();
    g_autoptr(Peer) client = peer_of_parent();
    g_autoptr(GPtrArray) entries = g_ptr_array_new();
    Server server = {.client = client, .mirror = mirror_new(error), .entries = entries};
    g_autoptr(GError) failure = NULL;
    bool ok = server.mirror && (serve(&server, version, &failure) || peer_has_hung_up());
    if (server.mirror && !ok)
        error_set(error, "%s", interrupt_signal() ? g_strsignal(interrupt_signal()) : failure->message);
    if (server.lab)
        server.lab->ops->free(server.lab);
    if (server.settings.filter)
        g_regex_unref((GRegex *)server.settings.filter);
    g_clear_pointer(&server.config, config_free);
    g_clear_pointer(&server.settings.project, project_free);
    g_clear_pointer(&server.mirror, mirror_free);
    return ok;
}
