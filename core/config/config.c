#include "core/config/config.h"

#include "core/config/error.h"
#include "core/config/hosts.h"
#include "core/config/suggest.h"
#include "core/config/thresholds.h"
#include "core/config/value.h"
#include "probes/reader.h"

#include <stddef.h>
#include <string.h>

/* A top-level key that starts so is skipped: a place to define anchors. */
#define SPARE_KEY_PREFIX "x-"

typedef struct {
    const char *name;
    ValueRead *read;
    size_t offset; /* of the field that `read` fills */
} Key;

/* A mapping with a fixed set of keys. */
typedef struct {
    const char *place; /* ends "'KEY' belongs ..." */
    const Key *keys;   /* up to a row without a name */
} Section;

static ValueRead read_suites, read_anchor, read_thresholds, read_matrix;

static const Key top_keys[] = {
    {"suites", read_suites, offsetof(Config, suites)},
    {"matrix", read_matrix, 0},
    {"hosts", value_read_hosts, offsetof(Config, hosts)},
    {"anchor", read_anchor, offsetof(Config, anchor)},
    {"thresholds", read_thresholds, offsetof(Config, thresholds)},
    {0},
};

static const Key suite_keys[] = {
    {"kernels", value_read_kernels, offsetof(Suite, kernels)},
    {"sources", value_read_patterns, offsetof(Suite, sources)},
    {"exclude", value_read_patterns, offsetof(Suite, exclude)},
    {"include", value_read_folders, offsetof(Suite, include)},
    {"overlay", value_read_patterns, offsetof(Suite, overlay)},
    {"data", value_read_patterns, offsetof(Suite, data)},
    {"flags", value_read_flags, offsetof(Suite, flags)},
    {"cflags", value_read_flags, offsetof(Suite, cflags)},
    {"cxxflags", value_read_flags, offsetof(Suite, cxxflags)},
    {"libs", value_read_libraries, offsetof(Suite, libs)},
    {"compat", value_read_alternatives, offsetof(Suite, compat)},
    {"env", value_read_environment, offsetof(Suite, env)},
    {"prepare", value_read_command, offsetof(Suite, prepare)},
    {"cpus", value_read_cpus, offsetof(Suite, cpus)},
    {"build", value_read_command, offsetof(Suite, build)},
    {"run", value_read_command, offsetof(Suite, run)},
    {"read", value_read_command, offsetof(Suite, read)},
    {"pattern", value_read_command, offsetof(Suite, pattern)},
    {"names", value_read_texts, offsetof(Suite, names)},
    {"link", value_read_libraries, offsetof(Suite, link)},
    {0},
};

static const Key matrix_keys[] = {
    {"cc", value_read_names, offsetof(Config, cc)},
    {"flags", value_read_alternatives, offsetof(Config, flags)},
    {"target", value_read_names, offsetof(Config, target)},
    {0},
};

static const Section top_section = {"at the top level, not indented", top_keys};
static const Section suite_section = {"in a suite, indented under 'suites:' and the suite's name", suite_keys};
static const Section matrix_section = {"indented under a 'matrix:' that is at the top level", matrix_keys};

Suite *suite_new(const char *name)
{
    Suite *suite = g_new0(Suite, 1);
    char ***lists[] = {&suite->kernels, &suite->sources, &suite->exclude, &suite->include, &suite->overlay,
                       &suite->data,    &suite->flags,   &suite->cflags,  &suite->libs,    &suite->cxxflags,
                       &suite->compat,  &suite->env,     &suite->names,   &suite->link};

    suite->name = g_strdup(name);
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        *lists[i] = g_new0(char *, 1);
    return suite;
}

void suite_free(Suite *suite)
{
    if (!suite)
        return;

    char **lists[] = {suite->kernels, suite->sources, suite->exclude, suite->include, suite->overlay,
                      suite->data,    suite->flags,   suite->cflags,  suite->libs,    suite->cxxflags,
                      suite->compat,  suite->env,     suite->names,   suite->link};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        g_strfreev(lists[i]);
    char *texts[] = {suite->name, suite->prepare, suite->build, suite->run, suite->read, suite->pattern};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_free(suite);
}

bool suite_has_reader(const Suite *suite)
{
    return suite->pattern || (suite->read && !g_str_equal(suite->read, READ_NONE));
}

bool suite_is_command(const Suite *suite)
{
    return !*suite->kernels;
}

bool suite_builds_compiler(const Suite *suite, const char *cc)
{
    return suite->build && !suite_is_command(suite) && !*suite->link && strchr(cc, '/');
}

bool suite_names_target(const Suite *suite)
{
    return (suite->build && strstr(suite->build, "PERFHUNT_TARGET")) ||
           (suite->run && strstr(suite->run, "PERFHUNT_TARGET"));
}

Config *config_new(void)
{
    Config *config = g_new0(Config, 1);
    config->suites = g_ptr_array_new_with_free_func((GDestroyNotify)suite_free);
    config->hosts = g_ptr_array_new_with_free_func((GDestroyNotify)remote_host_free);
    config->cc = g_new0(char *, 1);
    config->flags = g_new0(char *, 1);
    config->target = g_new0(char *, 1);
    config->thresholds = thresholds_new();
    return config;
}

void config_free(Config *config)
{
    if (!config)
        return;
    g_ptr_array_unref(config->suites);
    g_ptr_array_unref(config->hosts);
    g_strfreev(config->cc);
    g_strfreev(config->flags);
    g_strfreev(config->target);
    g_free(config->anchor);
    g_array_unref(config->thresholds);
    g_free(config);
}

static const Key *find_key(const Section *section, const char *name)
{
    for (const Key *key = section->keys; key->name; key++)
        if (strcmp(key->name, name) == 0)
            return key;
    return NULL;
}

static char **usable_names(const Section *section)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (const Key *key = section->keys; key->name; key++)
        g_strv_builder_add(names, key->name);
    return g_strv_builder_end(names);
}

static bool refuse_key(const Document *document, const Node *key, const Section *section, GError **error)
{
    const Section *sections[] = {&top_section, &suite_section, &matrix_section};
    const char *name = node_text(key);

    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++)
        if (find_key(sections[i], name))
            return document_fail(document, key, error, "'%s' belongs %s", name, sections[i]->place);

    g_auto(GStrv) names = usable_names(section);
    g_autofree char *near = suggest_near(name, (const char *const *)names);
    if (*near)
        return document_fail(document, key, error, "unknown key '%s'%s", name, near);
    g_autofree char *all = g_strjoinv(", ", names);
    return document_fail(document, key, error, "unknown key '%s'; the keys here are %s", name, all);
}

static bool has_keys(const Node *node)
{
    return node->type == YAML_MAPPING_NODE || node_is_null(node);
}

/* Fills the struct at `into` from the mapping `value`. */
static bool read_section(const Value *value, const Section *section, void *into, GError **error)
{
    if (!has_keys(value->node))
        return document_fail(value->document, value->node, error,
                             "'%s' must hold keys, such as '%s: ...', with a space after each colon and no '-' before",
                             value->key, section->keys[0].name);

    g_autoptr(GArray) pairs = document_pairs(value->document, value->node, error);
    if (!pairs)
        return false;
    for (guint i = 0; i < pairs->len; i++) {
        const Pair *pair = &g_array_index(pairs, Pair, i);
        const char *name = node_text(pair->key);
        if (section == &top_section && g_str_has_prefix(name, SPARE_KEY_PREFIX))
            continue;

        const Key *key = find_key(section, name);
        if (!key)
            return refuse_key(value->document, pair->key, section, error);
        if (!key->read(&(Value){value->document, value->folder, name, pair->value}, (char *)into + key->offset, error))
            return false;
    }
    return true;
}

static bool check_suite_name(const Document *document, const Pair *pair, GError **error)
{
    const char *name = node_text(pair->key);

    if (find_key(&suite_section, name) && !has_keys(pair->value))
        return document_fail(document, pair->key, error, "'%s' belongs %s", name, suite_section.place);
    if (!*name || strpbrk(name, " \t\n/"))
        return document_fail(document, pair->key, error,
                             "'%s' cannot name a suite; use one word without '/', so that suite=NAME can select it",
                             name);
    return true;
}

static bool check_kind(const Suite *suite, GError **error)
{
    bool has_reader = suite_has_reader(suite);
    if (!*suite->kernels && !suite->run && !suite->build)
        return error_set(error,
                         "has no kernels; indent a line such as 'kernels: bench/*.c' or 'run: ./bench' under it");
    if (*suite->kernels && suite->run)
        return error_set(error, "has both 'kernels' and 'run'; make two suites of it");
    if (*suite->link && !(*suite->kernels && suite->build))
        return error_set(error, "has 'link', which needs 'kernels' and the 'build' that makes the libraries");
    if ((has_reader || *suite->names) && !suite->run)
        return error_set(error, "has no 'run' for 'read', 'pattern' or 'names' to apply to");
    if (suite->read && suite->pattern)
        return error_set(error, "has both 'read' and 'pattern'; keep one");
    if (!*suite->kernels && (*suite->sources || *suite->exclude || *suite->include || *suite->flags || *suite->cflags ||
                             *suite->cxxflags || *suite->libs || *suite->compat))
        return error_set(error,
                         "has no kernels, so its keys for compiling them would do nothing; put flags in 'build', "
                         "or under 'matrix'");
    g_autoptr(Format) format = has_reader ? format_new(suite->read, suite->pattern, error) : NULL;
    g_prefix_error(error, "cannot read its output: ");
    return format || !has_reader;
}

static bool read_suite(const Value *suites, const Pair *pair, GPtrArray *into, GError **error)
{
    if (!check_suite_name(suites->document, pair, error))
        return false;

    Suite *suite = suite_new(node_text(pair->key));
    suite->line = node_line(pair->key);
    g_ptr_array_add(into, suite);

    Value value = {suites->document, suites->folder, suite->name, pair->value};
    if (!read_section(&value, &suite_section, suite, error))
        return false;
    g_autoptr(GError) cause = NULL;
    return check_kind(suite, &cause) ||
           document_fail(suites->document, pair->key, error, "suite '%s' %s", suite->name, cause->message);
}

static bool read_suites(const Value *value, void *field, GError **error)
{
    if (!has_keys(value->node))
        return document_fail(value->document, value->node, error,
                             "'suites' must hold names; write 'NAME:' with no '-' before it, and indent its keys");

    g_autoptr(GArray) pairs = document_pairs(value->document, value->node, error);
    if (!pairs)
        return false;
    for (guint i = 0; i < pairs->len; i++)
        if (!read_suite(value, &g_array_index(pairs, Pair, i), *(GPtrArray **)field, error))
            return false;
    return true;
}

static bool read_matrix(const Value *value, void *field, GError **error)
{
    return read_section(value, &matrix_section, field, error);
}

static bool read_anchor(const Value *value, void *field, GError **error)
{
    const char *text = node_text(value->node);
    if (!text || !*text || node_is_null(value->node))
        return document_fail(value->document, value->node, error, "'anchor' takes one revision, such as a tag");
    *(char **)field = g_strdup(text);
    return true;
}

static bool read_thresholds(const Value *value, void *field, GError **error)
{
    if (!has_keys(value->node))
        return document_fail(value->document, value->node, error,
                             "'thresholds' must hold lines such as 'sort: 5%%', or \"'*': 5%%\" for every kernel");

    g_autoptr(GArray) pairs = document_pairs(value->document, value->node, error);
    for (guint i = 0; pairs && i < pairs->len; i++) {
        const Pair *pair = &g_array_index(pairs, Pair, i);
        const char *percent = node_text(pair->value);
        g_autoptr(GError) cause = NULL;
        if (!thresholds_add(*(GArray **)field, node_text(pair->key), percent ? percent : "", &cause))
            return document_fail(value->document, pair->key, error, "%s", cause->message);
    }
    return pairs;
}

Config *config_load(const char *path, const char *folder, GError **error)
{
    g_autoptr(Document) document = document_load(path, error);
    if (!document)
        return NULL;

    const Node *root = document_root(document);
    if (!root) {
        error_set(error, "%s:1: the file is empty; delete it, and 'perfhunt init' writes a working one",
                  document->name);
        return NULL;
    }

    g_autoptr(Config) config = config_new();
    if (!read_section(&(Value){document, folder, document->name, root}, &top_section, config, error))
        return NULL;
    return g_steal_pointer(&config);
}

Suite *config_suite(const Config *config, const char *name)
{
    for (guint i = 0; i < config->suites->len; i++)
        if (g_str_equal(((Suite *)config->suites->pdata[i])->name, name))
            return config->suites->pdata[i];
    return NULL;
}
