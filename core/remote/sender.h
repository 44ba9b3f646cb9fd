/* The client's half of giving a host its sources. Each tree is listed once, as its difference from the last one
 * listed, and the host asks for the content that it lacks. Submodules and Git LFS are resolved here. */
#pragma once

#include "core/remote/wire.h"

typedef struct Sender Sender;

Sender *sender_new(const Project *project);
void sender_free(Sender *sender);

/* The files that every revision borrows in the suites of `points`; and, if one is the work tree, its sources. */
bool sender_choose_work_tree(Sender *sender, const Config *config, const GPtrArray *points, GError **error);

/* Lists what was chosen. */
bool sender_start(Sender *sender, Peer *peer, GError **error);

/* The revisions that `point` is built from. */
bool sender_list_point(Sender *sender, const Point *point, GError **error);

/* For when the host has forgotten them. */
void sender_forget_commits(Sender *sender);

/* Answers a "need". */
bool sender_supply(Sender *sender, GVariant *ids, GError **error);
