/* A list of particles on the device, as patches in the planes of their slabs: drawn to give the
 * model's light, and measured to give each particle's share of the residual. */
#ifndef CN_HOLO_FIT_PATCHES_H
#define CN_HOLO_FIT_PATCHES_H

#include "holo/fit/resident_list.h"
#include "holo/fit/solve/propagator.h"

/* The particles of the planes that the propagator holds at one time. */
typedef struct cn_batch {
    int first_plane, planes;
    int first, count;
} cn_batch;

typedef struct cn_patches {
    const cn_resident_list *list; /* the one that was placed last */
    cn_buffer *spectra; /* for each particle, CN_RING_SUMS rows of samples; see fit_measure */

    float slab_depth; /* for the next placing; 0 takes the layout's slabs */

    cn_arena *arena;
    const cn_layout *layout;
    const cn_buffer *samples;
    const cn_propagator *propagator;
    int plane_count;
    cn_window windows[CN_MAX_SLABS]; /* round their patches */
    int plane_starts[CN_MAX_SLABS + 1];
    cn_buffer *by_ring, *by_sample, *terms, *profiles, *tile_starts, *tile_particles;
    int *tiles; /* the host's copy of the last two */
    size_t tile_capacity;
} cn_patches;

/* `samples` is cn_radial_samples on the device. */
cornu_status cn_patches_create(cn_patches *patches, cn_arena *arena, const cn_layout *layout,
                               const cn_propagator *propagator, const cn_buffer *samples,
                               cn_error *error);
void cn_patches_destroy(cn_patches *patches);

/* Gives each particle a slab and a patch, sorts the list by slab and sends it to the device. A
 * particle may then move a little, but needs placing again after larger changes. */
cornu_status cn_patches_place(cn_patches *patches, cn_particles *particles, cn_resident_list *list,
                              cn_error *error);

/* The spectrum of all particles' light at the sensor. They must be modelled ones, with shapes. */
void cn_patches_project(const cn_patches *patches, cn_buffer *spectrum);

cn_slots cn_patches_slots(const cn_patches *patches, cn_batch batch);

/* The first two steps of projecting: the profiles of all particles, and a batch's planes in the
 * propagator's slots. */
void cn_patches_profile(const cn_patches *patches);
void cn_patches_draw(const cn_patches *patches, cn_batch batch);

/* Sends a field back to the next batch of planes; false when none is left. Start with zeros. */
bool cn_patches_next(const cn_patches *patches, const cn_buffer *spectrum, cn_batch *batch);

/* Sets `spectra` for the batch's particles whose number is a multiple of `every`, except those
 * whose probing is over. One that has strayed from its window sees no light beyond it. */
void cn_patches_measure(const cn_patches *patches, cn_batch batch, int lobes, int every);

#endif
