/* How the particles round a place move, for a track that has no past of its own. */
#ifndef CN_LINKING_FLOW_H
#define CN_LINKING_FLOW_H

#include "core/nearest.h"
#include "core/pool.h"
#include "linking/detections.h"

/* A step from one frame to the next that is believed to be right. */
typedef struct cn_guide {
    double at[3], step[3];
} cn_guide;

/* The step at a place, from a robust linear fit to the nearest guides, which the tree indexes. A
 * guide at the very place is left out, so that a link cannot vouch for itself. False without any.
 */
bool cn_flow_at(const cn_tree *tree, const cn_guide *guides, const double at[3], double step[3]);

/* Guesses the step of each guide, given its place, with no motion known: of the nearby targets it
 * takes the one whose step its neighbours could take too. `spacing` is the usual distance between
 * particles; the tree indexes `targets`. False when memory ran out. */
bool cn_flow_vote(cn_pool *pool, cn_guide *guides, int count, const cn_tree *tree,
                  const cn_detection *targets, double spacing);

#endif
