/* An operation's use of the flow's cache. Without state, it has a result there for each step. With
 * state, it has one for all passes from the first on, and either plays that back or computes all.
 * For other nodes, and without a cache, these do nothing. */
#ifndef CN_PIPELINE_RECALL_H
#define CN_PIPELINE_RECALL_H

#include "pipeline/node.h"

/* For a preview's schedule: whether the cache serves the node's pass at `time`, on the way to
 * `goal`, so that its sources need not run. */
bool cn_recall_foresee(cn_node *node, size_t time, const cn_pass *goal);

/* Whether it plays back passes that do not reach the goal, and so must start anew. */
bool cn_recall_falls_short(const cn_node *node, const cn_pass *goal);

/* Before its inputs are looked at: whether it has this pass's results without them. */
bool cn_recall_is_ready(cn_node *node, const cn_pass *pass);

/* The same once the inputs have their values. If not, what it now computes is recorded. */
bool cn_recall_find(cn_node *node, const cn_pass *pass);

/* After either was true, in place of the kind's `run`. */
cornu_status cn_recall_give(cn_node *node, const cn_pass *pass);

/* While it computes, and when it has. */
void cn_recall_record(cn_node *node, int port, const cn_datum *piece);
void cn_recall_record_warning(cn_node *node, const char *message);
void cn_recall_conclude(cn_node *node, const cn_pass *pass, cornu_status status);

/* Before a rewind or a release: the passes so far go to the cache. */
void cn_recall_end(cn_node *node);

/* What was learnt for a parameter, or NULL. The caller frees it. */
char *cn_recall_learnt(cn_node *node, const char *parameter);
void cn_recall_keep_learnt(cn_node *node, const char *parameter, const char *text, double seconds);

#endif
