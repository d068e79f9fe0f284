/* The first links of a recording, from the likeness of neighbours' steps. */
#include "core/arithmetic.h"
#include "linking/flow.h"

#include <math.h>
#include <stdlib.h>

enum {
    OPTIONS = 16,       /* targets that a particle may step to */
    VOTERS = 10,        /* the particle itself and its neighbours */
    DRIFT_SOURCES = 48, /* particles whose steps are searched for a common drift */
    DRIFT_OPTIONS = 256,
    DRIFT_CLUSTER = 12,
    BLOCK = 128
};

/* Neighbours' steps differ by about this share of the distance between them. */
#define STRAIN 0.12
/* Depth is the least certain coordinate, so it counts for less. */
#define DEPTH_WEIGHT 0.5
/* Places in a ballot that no target fills lie here. */
#define NOWHERE 1e15f

static const double metric[3] = {1, 1, DEPTH_WEIGHT};

typedef struct ballot {
    float steps[3][OPTIONS]; /* less the drift, in the metric, over the spacing */
    int32_t targets[OPTIONS];
    int count, winner;
    float support;
} ballot;

typedef struct election {
    const cn_guide *guides;
    int count;
    cn_tree sources;
    const cn_tree *tree;
    const cn_detection *targets;
    double spacing, drift[3];
    ballot *ballots;
} election;

static void list_options(void *argument, size_t block, int worker)
{
    (void)worker;
    const election *vote = argument;
    for (size_t i = block * BLOCK; i < CN_MIN((block + 1) * BLOCK, (size_t)vote->count); i++) {
        double centre[3];
        for (int axis = 0; axis < 3; axis++)
            centre[axis] = vote->guides[i].at[axis] + vote->drift[axis];
        cn_neighbour found[OPTIONS];
        ballot *own = &vote->ballots[i];
        own->count = cn_tree_nearest(vote->tree, centre, metric, INFINITY, OPTIONS, found);
        for (int option = 0; option < OPTIONS; option++) {
            own->targets[option] = found[option < own->count ? option : 0].index;
            const double *at = vote->targets[own->targets[option]].at;
            for (int axis = 0; axis < 3; axis++)
                own->steps[axis][option] =
                    option < own->count
                        ? (float)((at[axis] - centre[axis]) * metric[axis] / vote->spacing)
                        : NOWHERE;
        }
    }
}

/* Gives each option up to one vote, by how near the voter's closest step comes to it. */
static void add_votes(const ballot *own, const ballot *voter, float tolerance2, float *support)
{
    float least[OPTIONS];
    for (int option = 0; option < OPTIONS; option++)
        least[option] = INFINITY;
    for (int theirs = 0; theirs < voter->count; theirs++)
#pragma GCC unroll 1 /* unrolled first, it would not be vectorised */
        for (int option = 0; option < OPTIONS; option++) {
            const float x = own->steps[0][option] - voter->steps[0][theirs];
            const float y = own->steps[1][option] - voter->steps[1][theirs];
            const float z = own->steps[2][option] - voter->steps[2][theirs];
            const float distance2 = x * x + y * y + z * z;
            least[option] = CN_MIN(least[option], distance2);
        }
    for (int option = 0; option < OPTIONS; option++)
        support[option] += tolerance2 / (tolerance2 + least[option]);
}

static void count_votes(void *argument, size_t block, int worker)
{
    (void)worker;
    const election *vote = argument;
    /* One voter prefers short steps. It decides where neighbours have nothing in common. */
    static const ballot still = {.count = 1};
    for (size_t i = block * BLOCK; i < CN_MIN((block + 1) * BLOCK, (size_t)vote->count); i++) {
        ballot *own = &vote->ballots[i];
        float support[OPTIONS] = {0};
        add_votes(own, &still, 0.1f, support);
        for (int option = 0; option < OPTIONS; option++)
            support[option] *= 2;
        cn_neighbour voters[VOTERS];
        const int count =
            cn_tree_nearest(&vote->sources, vote->guides[i].at, metric, INFINITY, VOTERS, voters);
        for (int voter = 0; voter < count; voter++) {
            const double distance = fmin(sqrt(voters[voter].distance2) / vote->spacing, 1);
            if (distance > 1e-6)
                add_votes(own, &vote->ballots[voters[voter].index],
                          (float)(STRAIN * STRAIN * distance * distance), support);
        }
        own->winner = 0;
        for (int option = 1; option < own->count; option++)
            if (support[option] > support[own->winner])
                own->winner = option;
        own->support = support[own->winner];
    }
}

static double hold(cn_pool *pool, election *vote)
{
    const size_t blocks = CN_DIVIDE_UP((size_t)vote->count, BLOCK);
    cn_pool_run(pool, blocks, list_options, vote);
    cn_pool_run(pool, blocks, count_votes, vote);
    double support = 0;
    for (int i = 0; i < vote->count; i++)
        support += vote->ballots[i].support;
    return support;
}

/* The commonest step within one patch of particles: a stream may carry them past many others. */
static void find_drift(election *vote, cn_site *steps)
{
    cn_neighbour patch[DRIFT_SOURCES], found[DRIFT_OPTIONS];
    double centre[3] = {0};
    for (int i = 0; i < vote->count; i++)
        for (int axis = 0; axis < 3; axis++)
            centre[axis] += vote->guides[i].at[axis] / vote->count;
    const int sources =
        cn_tree_nearest(&vote->sources, centre, metric, INFINITY, DRIFT_SOURCES, patch);
    int count = 0;
    for (int source = 0; source < sources; source++) {
        const double *from = vote->guides[patch[source].index].at;
        const int options =
            cn_tree_nearest(vote->tree, from, metric, INFINITY, DRIFT_OPTIONS, found);
        for (int option = 0; option < options; option++) {
            const double *to = vote->targets[found[option].index].at;
            steps[count++] = (cn_site){.at = {to[0] - from[0], to[1] - from[1], to[2] - from[2]}};
        }
    }
    const cn_tree tree = cn_tree_build(steps, count);
    const int cluster = CN_MIN(DRIFT_CLUSTER, (sources + 1) / 2);
    double tightest = INFINITY;
    for (int i = 0; i < count; i++)
        if (cn_tree_nearest(&tree, steps[i].at, metric, tightest, cluster, found) == cluster) {
            tightest = found[cluster - 1].distance2;
            for (int axis = 0; axis < 3; axis++)
                vote->drift[axis] = steps[i].at[axis];
        }
}

static void take_winners(const election *vote, cn_guide *guides)
{
    for (int i = 0; i < vote->count; i++) {
        const ballot *own = &vote->ballots[i];
        for (int axis = 0; axis < 3; axis++)
            guides[i].step[axis] =
                vote->targets[own->targets[own->winner]].at[axis] - guides[i].at[axis];
    }
}

bool cn_flow_vote(cn_pool *pool, cn_guide *guides, int count, const cn_tree *tree,
                  const cn_detection *targets, double spacing)
{
    election vote = {.guides = guides,
                     .count = count,
                     .tree = tree,
                     .targets = targets,
                     .spacing = spacing,
                     .ballots = calloc((size_t)count, sizeof(ballot))};
    cn_site *sites = malloc((size_t)(count + DRIFT_SOURCES * DRIFT_OPTIONS) * sizeof *sites);
    const bool has_memory = vote.ballots && sites;
    if (has_memory) {
        for (int i = 0; i < count; i++)
            sites[i] = (cn_site){{guides[i].at[0], guides[i].at[1], guides[i].at[2]}, i, 0};
        vote.sources = cn_tree_build(sites, count);
        const double support_at_rest = hold(pool, &vote);
        take_winners(&vote, guides);
        if (count >= VOTERS) {
            find_drift(&vote, sites + count);
            /* A lattice fits many drifts equally well, so one must be clearly better than none. */
            if (hold(pool, &vote) > 1.3 * support_at_rest)
                take_winners(&vote, guides);
        }
    }
    free(vote.ballots);
    free(sites);
    return has_memory;
}
