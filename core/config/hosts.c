#include "core/config/hosts.h"

#include "core/config/suggest.h"
#include "core/config/value.h"
#include "probes/text.h"

enum { DEFAULT_NODES = 4, MOST_NODES = 64, SSH_WAIT_S = 60, SLURM_WAIT_S = 600, LONGEST_WAIT_S = 30 * 86400 };

static const char *const HOST_KEYS[] = {"ssh", "slurm", "perfhunt", "wait", NULL};

/* Those that choose nodes or pay for them. Others could come between perfhunt and its streams. */
static const char *const SLURM_KEYS[] = {
    "partition", "constraint", "exclusive", "nodes",       "account",       "qos",      "reservation", "time",
    "nodelist",  "exclude",    "mem",       "mem-per-cpu", "cpus-per-task", "cpu-freq", "gres",        "gpus",
    "hint",      "clusters",   "licenses",  "comment",     "wckey",         NULL};

void remote_host_free(RemoteHost *host)
{
    g_free(host->name);
    g_free(host->ssh);
    g_strfreev(host->srun);
    g_free(host->program);
    g_free(host);
}

const RemoteHost *hosts_find(const GPtrArray *hosts, const char *name)
{
    for (guint i = 0; i < hosts->len; i++)
        if (g_str_equal(((RemoteHost *)hosts->pdata[i])->name, name))
            return hosts->pdata[i];
    return NULL;
}

char **remote_host_command(const RemoteHost *host)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    bool is_at_home = g_str_has_prefix(host->program, "~/");
    if (host->ssh) {
        /* ssh hands its command to a shell. Nobody could answer a prompt, so there must be none. */
        g_autofree char *quoted = g_shell_quote(host->program + (is_at_home ? 2 : 0));
        g_autofree char *command = g_strconcat("exec ", is_at_home ? "~/" : "", quoted, " serve", NULL);
        g_strv_builder_add_many(words, "ssh", "-T", "-oBatchMode=yes", "-oControlMaster=no", "-oServerAliveInterval=15",
                                "-oClearAllForwardings=yes", "-oRemoteCommand=none", "--", host->ssh, command, NULL);
    } else {
        g_autofree char *program =
            is_at_home ? g_build_filename(g_get_home_dir(), host->program + 2, NULL) : g_strdup(host->program);
        g_strv_builder_add_many(words, "srun", "--nodes=1", "--ntasks=1", "--cpu-bind=none", "--job-name=perfhunt",
                                "--chdir=/", NULL);
        g_strv_builder_addv(words, (const char **)host->srun);
        g_strv_builder_add_many(words, "--", program, "serve", NULL);
    }
    return g_strv_builder_end(words);
}

/* The pairs of a mapping whose keys are all among `keys`. */
static GArray *known_pairs(Document *document, const Pair *owner, const char *const *keys, GError **error)
{
    if (owner->value->type != YAML_MAPPING_NODE && !node_is_null(owner->value)) {
        document_fail(document, owner->value, error, "'%s' must hold keys, such as '%s: ...'", node_text(owner->key),
                      keys[0]);
        return NULL;
    }
    g_autoptr(GArray) pairs = document_pairs(document, owner->value, error);
    for (guint i = 0; pairs && i < pairs->len; i++) {
        const Node *key = g_array_index(pairs, Pair, i).key;
        if (g_strv_contains(keys, node_text(key)))
            continue;
        g_autofree char *near = suggest_near(node_text(key), keys), *all = g_strjoinv(", ", (char **)keys);
        document_fail(document, key, error, "unknown key '%s'%s; the keys here are %s", node_text(key), near, all);
        return NULL;
    }
    return g_steal_pointer(&pairs);
}

static bool read_text(const Document *document, const Pair *pair, const char *pattern, const char *wanted, char **field,
                      GError **error)
{
    const char *text = node_is_null(pair->value) ? NULL : node_text(pair->value);
    if (!text || !text_matches(pattern, text))
        return document_fail(document, pair->key, error, "'%s' takes %s", node_text(pair->key), wanted);
    g_free(*field);
    *field = g_strdup(text);
    return true;
}

static bool read_count(const Document *document, const Pair *pair, int most, const char *unit, int *field,
                       GError **error)
{
    guint64 count;
    if (!node_text(pair->value) || !g_ascii_string_to_unsigned(node_text(pair->value), 10, 1, most, &count, NULL))
        return document_fail(document, pair->key, error, "'%s' takes a number of %s from 1 to %d", node_text(pair->key),
                             unit, most);
    *field = (int)count;
    return true;
}

static bool read_srun_option(const Document *document, const Pair *pair, RemoteHost *host, bool *is_exclusive,
                             GError **error)
{
    const char *key = node_text(pair->key);
    g_autofree char *value = NULL;
    if (g_str_equal(key, "nodes"))
        return read_count(document, pair, MOST_NODES, "nodes", &host->nodes, error);
    if (g_str_equal(key, "exclusive")) {
        if (!read_text(document, pair, "(?i)^(true|yes|false|no)\\z", "true or false", &value, error))
            return false;
        *is_exclusive = text_matches("(?i)^[ty]", value);
        return true;
    }
    if (!read_text(document, pair, "^[^\\x00-\\x1f]+\\z", "one value, as srun's option does; quote one with [ or ,",
                   &value, error))
        return false;
    g_autofree char *option = g_strconcat("--", key, "=", value, NULL);
    text_add_once(&host->srun, option);
    return true;
}

static bool read_slurm(Document *document, const Pair *slurm, RemoteHost *host, GError **error)
{
    g_autoptr(GArray) pairs = known_pairs(document, slurm, SLURM_KEYS, error);
    host->nodes = DEFAULT_NODES;
    host->srun = g_new0(char *, 1);
    bool is_exclusive = true;
    for (guint i = 0; pairs && i < pairs->len; i++)
        if (!read_srun_option(document, &g_array_index(pairs, Pair, i), host, &is_exclusive, error))
            return false;
    if (is_exclusive)
        text_add_once(&host->srun, "--exclusive");
    return pairs;
}

/* A destination reaches a shell through ProxyCommand's %h and %r, and ssh itself as an argument. */
static bool read_key(Document *document, const Pair *pair, RemoteHost *host, GError **error)
{
    const char *key = node_text(pair->key);
    if (g_str_equal(key, "ssh"))
        return read_text(document, pair, "^(?!.*[@/]-)\\w[\\w.@:/%+-]*\\z",
                         "a name as ssh does, such as zen4 or me@zen4.example.org; options belong in ~/.ssh/config",
                         &host->ssh, error);
    if (g_str_equal(key, "perfhunt"))
        return read_text(document, pair, "^(\\w[^/\\x00-\\x1f]*|~?/[^\\x00-\\x1f]+)\\z",
                         "the program on that host: a name on its PATH, or a path that starts with / or ~/",
                         &host->program, error);
    if (g_str_equal(key, "wait"))
        return read_count(document, pair, LONGEST_WAIT_S, "seconds", &host->wait_s, error);
    return read_slurm(document, pair, host, error);
}

static bool read_host(Document *document, const Pair *named, GPtrArray *hosts, GError **error)
{
    const char *name = node_text(named->key);
    if (!text_matches("^\\w[\\w.-]*\\z", name))
        return document_fail(document, named->key, error,
                             "'%s' cannot name a host; use letters, digits, '_', '.' and '-'", name);
    RemoteHost *host = g_new(RemoteHost, 1);
    *host = (RemoteHost){.name = g_strdup(name), .program = g_strdup("perfhunt"), .nodes = 1};
    g_ptr_array_add(hosts, host);
    g_autoptr(GArray) pairs = known_pairs(document, named, HOST_KEYS, error);
    if (!pairs)
        return false;
    for (guint i = 0; i < pairs->len; i++)
        if (!read_key(document, &g_array_index(pairs, Pair, i), host, error))
            return false;
    if (!host->wait_s)
        host->wait_s = host->ssh ? SSH_WAIT_S : SLURM_WAIT_S;
    return !host->ssh != !host->srun ||
           document_fail(document, named->key, error, "host '%s' needs either 'ssh: NAME' or 'slurm:', and not both",
                         name);
}

bool value_read_hosts(const Value *value, void *field, GError **error)
{
    if (value->node->type != YAML_MAPPING_NODE && !node_is_null(value->node))
        return document_fail(value->document, value->node, error,
                             "'hosts' must hold names, each with how to reach it: 'zen4: {ssh: zen4.example.org}'");
    g_autoptr(GArray) pairs = document_pairs(value->document, value->node, error);
    for (guint i = 0; pairs && i < pairs->len; i++)
        if (!read_host(value->document, &g_array_index(pairs, Pair, i), *(GPtrArray **)field, error))
            return false;
    return pairs;
}
