#include "core/remote/remote.h"

#include "core/config/error.h"
#include "core/remote/dial.h"
#include "core/remote/sender.h"
#include "probes/text.h"

/* For the host to stop its children and tidy its cache. */
static const double GOODBYE_S = 10;

typedef struct {
    Lab lab;
    Progress progress;
    const RemoteHost *host;
    Peer *peer;
    Sender *sender;
    GPtrArray *entries; /* a handle is an index here and on the host */
    bool is_greeted;
} RemoteLab;

/* Returns false. */
static bool name_host(const RemoteLab *remote, GError **error)
{
    if (!interrupt_signal())
        g_prefix_error(error, "host %s: ", remote->host->name);
    return false;
}

/* Until a letter that ends the exchange. */
static bool converse(RemoteLab *remote, Letter *letter, GError **error)
{
    while (wire_receive(remote->peer, letter, error)) {
        if (!letter->name)
            return dial_fail(remote->peer, remote->host, "lost in mid-run", error);
        if (letter_is(letter, "progress"))
            progress_say(&remote->progress, 0, "%s", g_variant_get_bytestring(letter->body));
        else if (letter_is(letter, "failed"))
            return error_set(error, "%s", g_variant_get_bytestring(letter->body));
        else if (!letter_is(letter, "need"))
            return true;
        else if (!sender_supply(remote->sender, letter->body, error))
            return false;
    }
    return false;
}

/* One round trip, and one more if the host lacks a file. Every answer brings the lab's clocks. */
static GVariant *call(RemoteLab *remote, const char *name, GVariant *body, GError **error)
{
    g_auto(Letter) letter = {0};
    if (!wire_send(remote->peer, name, body, error) || !converse(remote, &letter, error)) {
        name_host(remote, error);
        return NULL;
    }
    g_autoptr(GVariant) state = NULL;
    GVariant *answer;
    g_variant_get(letter.body, "(@amvv)", &state, &answer);
    wire_unpack(LAB_FIELDS, state, &remote->lab);
    return answer;
}

static char **call_for_lines(RemoteLab *remote, const char *name, GVariant *body, GError **error)
{
    g_autoptr(GVariant) answer = call(remote, name, body, error);
    return answer ? g_variant_dup_bytestring_array(answer, NULL) : NULL;
}

static void remote_entry_free(Entry *entry)
{
    if (entry->results)
        g_array_unref((GArray *)entry->results);
    g_clear_pointer(&entry->functions, g_hash_table_unref);
    entry_free(entry);
}

static void take_entries(RemoteLab *remote, GVariant *answer, const Order *orders, size_t count)
{
    GVariantIter each;
    guint32 order;
    const char *kernel;
    GVariant *packed;
    g_variant_iter_init(&each, answer);
    for (; g_variant_iter_next(&each, "(u^&ay@amv)", &order, &kernel, &packed); g_variant_unref(packed)) {
        g_assert(order < count);
        Entry *entry = entry_new(orders[order].point, kernel);
        wire_unpack(ENTRY_FIELDS, packed, entry);
        entry->handle = GUINT_TO_POINTER(remote->entries->len); // NOLINT(performance-no-int-to-ptr)
        g_ptr_array_add(remote->entries, entry);
        g_ptr_array_add(orders[order].entries, entry);
    }
}

static bool prepare(Lab *lab, const Order *orders, size_t count, GError **error)
{
    RemoteLab *remote = (RemoteLab *)lab;
    g_auto(GVariantBuilder) packed = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("aamv"));
    for (size_t i = 0; i < count; i++) {
        if (!sender_list_point(remote->sender, orders[i].point, error))
            return name_host(remote, error);
        g_variant_builder_add_value(&packed, wire_pack(ORDER_FIELDS, &orders[i]));
    }
    g_autoptr(GVariant) answer = call(remote, "prepare", g_variant_builder_end(&packed), error);
    if (answer)
        take_entries(remote, answer, orders, count);
    return answer;
}

/* A caller may play a copy of an entry, so the state of each goes out as well as back. */
static bool play(Lab *lab, Entry *const *entries, size_t count, const int *layouts, size_t rounds, Reading *readings,
                 GError **error)
{
    g_auto(GVariantBuilder) players = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a(uamv)"));
    for (size_t i = 0; i < count; i++)
        g_variant_builder_add(&players, "(u@amv)", GPOINTER_TO_UINT(entries[i]->handle),
                              wire_pack_changes(ENTRY_FIELDS, entries[i]));
    GVariant *packed_layouts = g_variant_new_fixed_array(G_VARIANT_TYPE_INT32, layouts, rounds, sizeof *layouts);
    g_autoptr(GVariant) answer =
        call((RemoteLab *)lab, "play", g_variant_new("(a(uamv)@ai)", &players, packed_layouts), error);
    for (size_t i = 0; answer && i < count + rounds * count; i++) {
        g_autoptr(GVariant) packed = g_variant_get_child_value(answer, i);
        if (i < count)
            wire_unpack(ENTRY_FIELDS, packed, entries[i]);
        else
            wire_unpack(READING_FIELDS, packed, &readings[i - count]);
    }
    return answer;
}

static char **inspect(Lab *lab, const Point *point, Question question, GError **error)
{
    RemoteLab *remote = (RemoteLab *)lab;
    if (sender_list_point(remote->sender, point, error))
        return call_for_lines(remote, "inspect", g_variant_new("(@amvi)", wire_pack(POINT_FIELDS, point), question),
                              error);
    name_host(remote, error);
    return NULL;
}

static char **ask_machine(Lab *lab, char *const *words, GError **error)
{
    return call_for_lines((RemoteLab *)lab, "machine", g_variant_new_bytestring_array((const char *const *)words, -1),
                          error);
}

bool remote_lab_renew(Lab *lab, GError **error)
{
    RemoteLab *remote = (RemoteLab *)lab;
    g_ptr_array_set_size(remote->entries, 0);
    sender_forget_commits(remote->sender);
    g_autoptr(GVariant) answer = call(remote, "renew", g_variant_new("()"), error);
    return answer;
}

static void remote_free(Lab *lab)
{
    RemoteLab *remote = (RemoteLab *)lab;
    if (remote->peer) {
        peer_end(remote->peer, remote->is_greeted ? GOODBYE_S : 0);
        peer_free(remote->peer);
    }
    sender_free(remote->sender);
    g_ptr_array_unref(remote->entries);
    g_hash_table_unref(lab->kernel_names);
    g_free(remote);
}

/* From the top of the work tree, if it lies within. The caller frees it. */
static char *path_for_host(const Project *project, const char *typed)
{
    g_autofree char *real = realpath(typed, NULL);
    const char *inner = real ? project_relative(project, real) : NULL;
    return g_strdup(inner ? inner : typed);
}

/* The host reads perfhunt.yaml and narrows it to the named files for itself. */
static GVariant *describe_project(const LocalSettings *local, const RemoteSettings *settings)
{
    const Project *project = local->project;
    GVariantBuilder files;
    g_variant_builder_init(&files, G_VARIANT_TYPE_BYTESTRING_ARRAY);
    for (guint i = 0; i < settings->files->len; i++) {
        g_autofree char *path = path_for_host(project, settings->files->pdata[i]);
        g_variant_builder_add(&files, "^ay", path);
    }
    Commands commands = *settings->commands;
    g_auto(GStrv) overlay = NULL;
    for (char **typed = commands.overlay; typed && *typed; typed++) {
        g_autofree char *path = path_for_host(project, *typed);
        text_add_once(&overlay, path);
    }
    commands.overlay = overlay;
    return g_variant_new("(@amv@amv^ay^ay^aybaayb)", wire_pack(SETTINGS_FIELDS, local),
                         wire_pack(COMMANDS_FIELDS, &commands), project->root,
                         project_relative(project, project->config_path), project->folder, project->repo != NULL,
                         &files, settings->has_own_kernels);
}

/* What is timed is the work tree as it stood before any wait. */
static bool open_lab(RemoteLab *remote, const LocalSettings *local, const RemoteSettings *settings, GError **error)
{
    remote->sender = sender_new(local->project);
    if (sender_choose_work_tree(remote->sender, local->config, settings->points, error))
        remote->peer = dial_start(remote->host, error);
    remote->is_greeted =
        remote->peer && dial_await(remote->peer, remote->host, settings->version, &remote->progress, error);
    if (!remote->is_greeted || !sender_start(remote->sender, remote->peer, error))
        return name_host(remote, error);
    g_autoptr(GVariant) answer = call(remote, "open", describe_project(local, settings), error);
    return answer;
}

Lab *remote_lab_new(const LocalSettings *local, const RemoteSettings *settings, GError **error)
{
    static const LabOps OPS = {prepare, play, inspect, remote_free};
    RemoteLab *remote = g_new(RemoteLab, 1);
    *remote = (RemoteLab){.lab = {.ops = &OPS, .kernel_names = text_set_new(), .ask_machine = ask_machine},
                          .progress = local->progress,
                          .host = settings->host,
                          .entries = g_ptr_array_new_with_free_func((GDestroyNotify)remote_entry_free)};
    if (open_lab(remote, local, settings, error))
        return &remote->lab;
    remote_free(&remote->lab);
    return NULL;
}
