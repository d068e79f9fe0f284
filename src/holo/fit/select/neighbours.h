/* Which particles lie near which, from the one that saves most down. */
#ifndef CN_HOLO_FIT_SELECT_NEIGHBOURS_H
#define CN_HOLO_FIT_SELECT_NEIGHBOURS_H

#include "holo/fit/particles.h"

typedef struct cn_neighbour_map {
    int *order;  /* the particles' numbers, by rank */
    int *found;  /* see cn_neighbours_below */
    float *note; /* for the caller: one for each particle, at first 0 */

    /* The places, cell by cell, so that a run of cells is a run of places. */
    int cells; /* along each side */
    float per_x, per_y;
    int *starts;
    struct cn_ranked_place {
        float x, y;
        int rank;
    } * places;
} cn_neighbour_map;

/* It lies in the list's scratch memory, until the list is sorted or grows. */
cn_neighbour_map cn_map_neighbours(const cn_fit_limits *limits, const cn_particles *particles);

/* Counts the particles of later rank within this distance across the beam, and puts their numbers
 * in `found`. */
int cn_neighbours_below(const cn_neighbour_map *map, const cn_particle *particle, int rank,
                        float reach);

float cn_squared_distance(const cn_particle *a, const cn_particle *b);

/* Nothing smaller than a pixel and a half is resolved. */
float cn_resolved_radius(const cn_particle *particle);

bool cn_is_on_axis(const cn_particle *host, const cn_particle *other);

/* About the greatest correlation that the light of two particles can have. */
float cn_coupling(const cn_layout *layout, const cn_particle *host, const cn_particle *other);

#endif
