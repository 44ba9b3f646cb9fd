#include "cmd/hosts.h"

#include "cmd/view/hosts.h"
#include "cmd/view/json.h"
#include "cmd/view/markdown.h"
#include "cmd/view/terminal.h"

static int rank_of(const Worker *worker, ExitStatus finding)
{
    return worker->status == (int)finding        ? 3
           : worker->status == EXIT_ERROR        ? 0
           : worker->status == EXIT_INCONCLUSIVE ? 2
                                                 : 1;
}

static const Worker *leader_of(const Crew *crew, ExitStatus finding)
{
    const Worker *leader = crew->workers->pdata[0];
    for (guint i = 1; i < crew->workers->len; i++)
        if (rank_of(crew->workers->pdata[i], finding) > rank_of(leader, finding))
            leader = crew->workers->pdata[i];
    return leader;
}

static bool has_item(const json_t *list, const json_t *item)
{
    for (size_t i = 0; i < json_array_size(list); i++)
        if (json_equal(json_array_get(list, i), item))
            return true;
    return false;
}

static void add_items(json_t *list, json_t *items, const char *host)
{
    for (size_t i = 0; i < json_array_size(items); i++) {
        json_t *item = json_array_get(items, i);
        if (json_is_object(item))
            json_object_set_new(item, "host", json_of_text(host));
        if (json_is_object(item) || !has_item(list, item))
            json_array_append(list, item);
    }
}

/* Lists of objects or of names are joined. Any other key is the leader's, and each host's own answer is kept whole. */
static void add_answer(json_t *whole, json_t *answer, const char *host, bool leads)
{
    const char *key;
    json_t *value;
    json_object_foreach(answer, key, value)
    {
        json_t *first = json_array_get(value, 0);
        if (!json_is_array(value) || (first && !json_is_object(first) && !json_is_string(first))) {
            if (leads)
                json_object_set(whole, key, value);
            continue;
        }
        if (!json_object_get(whole, key))
            json_object_set_new(whole, key, json_array());
        add_items(json_object_get(whole, key), value, host);
    }
}

static json_t *join_answers(const Crew *crew, const Worker *leader)
{
    json_t *whole = json_object(), *hosts = crew_json(crew);
    for (guint i = 0; i < crew->workers->len; i++) {
        const Worker *worker = crew->workers->pdata[i];
        json_t *answer = json_loads(worker->peer->output.text->str, 0, NULL);
        add_answer(whole, answer, worker->host, worker == leader);
        json_object_set_new(json_array_get(hosts, i), "answer", answer ? answer : json_null());
    }
    json_object_set_new(whole, "hosts", hosts);
    return whole;
}

static void print_each(const Crew *crew, bool is_markdown)
{
    for (guint i = 0; i < crew->workers->len; i++) {
        const Worker *worker = crew->workers->pdata[i];
        const GString *answer = worker->peer->output.text;
        g_autofree char *name = is_markdown ? markdown_text(worker->host) : g_strdup(worker->host);
        fputs(i ? "\n" : "", stdout);
        terminal_line(is_markdown ? COLOUR_NONE : COLOUR_BOLD, "%sOn %s%s", is_markdown ? "## " : "", name,
                      answer->len ? "" : ": no answer");
        fputs(answer->str, stdout);
    }
}

static ExitStatus conclude(const Crew *crew, ExitStatus finding, GError **error)
{
    ExitStatus status = leader_of(crew, finding)->status;
    g_autoptr(GError) failure = NULL;
    if (!crew_check(crew, status == finding ? &failure : error) && failure)
        fprintf(stderr, "perfhunt: %s\n", failure->message);
    return status;
}

ExitStatus hosts_ask_each(Job *job, const char *command, const GPtrArray *points, bool is_markdown, GError **error)
{
    g_auto(Crew) crew = {0};
    bool ok = crew_run(&crew, job, points, &(CrewPlan){command, 1, false}, error);
    if (!job->is_json)
        print_each(&crew, is_markdown);
    else if (ok)
        json_print(join_answers(&crew, leader_of(&crew, EXIT_ANSWERED)));
    return ok ? conclude(&crew, EXIT_ANSWERED, error) : EXIT_ERROR;
}

ExitStatus hosts_compare(Job *job, const GPtrArray *pairs, bool is_markdown, GError **error)
{
    g_auto(Crew) crew = {0};
    if (!crew_run(&crew, job, pairs, &(CrewPlan){"compare", 1, !is_markdown}, error))
        return EXIT_ERROR;
    json_auto_t *whole = join_answers(&crew, leader_of(&crew, EXIT_NEGATIVE));
    json_object_set_new(whole, "summary", hosts_describe_results(whole, crew.hosts));
    if (job->is_json)
        json_print(json_incref(whole));
    else if (is_markdown)
        print_each(&crew, true);
    else
        hosts_print_results(whole, crew.hosts);
    return conclude(&crew, EXIT_NEGATIVE, error);
}
