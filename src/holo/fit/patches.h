/* A list of discs on the device, as patches in the planes of their slabs: drawn to give the model's
 * light, and measured to give each disc's share of the residual. */
#ifndef CN_HOLO_FIT_PATCHES_H
#define CN_HOLO_FIT_PATCHES_H

#include "holo/fit/carrier.h"
#include "holo/fit/discs.h"

/* The discs of the planes that the carrier holds at one time. */
typedef struct cn_batch {
    int first_plane, planes;
    int first, count;
} cn_batch;

typedef struct cn_patches {
    int count;
    cn_buffer *discs;   /* cn_disc */
    cn_buffer *shapes;  /* float4 for each disc and node; see fit_shape */
    cn_buffer *spectra; /* for each disc, CN_RING_SUMS rows of nodes; see fit_measure */

    cn_arena *arena;
    const cn_layout *layout;
    const cn_buffer *nodes;
    cn_carrier carrier;
    int plane_count;
    cn_slab_plane planes[CN_MAX_SLABS];
    int plane_starts[CN_MAX_SLABS + 1];
    cn_buffer *bessel, *by_ring, *by_node, *profiles, *tile_starts, *tile_discs;
    int *tiles; /* the host's copy of the last two */
    size_t tile_capacity;
} cn_patches;

/* `nodes` is cn_radial_sample on the device. */
cornu_status cn_patches_create(cn_patches *patches, cn_arena *arena, const cn_layout *layout,
                               const cn_fft *fft, const cn_buffer *nodes, cn_error *error);
void cn_patches_destroy(cn_patches *patches);

/* As cn_arena_reserve, with room to spare: lists grow a little from round to round. */
void cn_patches_reserve(const cn_patches *patches, cn_buffer **buffer, size_t bytes);

/* Gives each disc a slab and a patch, sorts the list by slab and sends it to the device. A disc may
 * then move a little, but needs placing again after larger changes. */
cornu_status cn_patches_place(cn_patches *patches, cn_discs *discs, cn_error *error);

/* Brings the placed list up to date from the device. */
cornu_status cn_patches_fetch(const cn_patches *patches, cn_discs *discs, cn_error *error);

/* Brings `shapes` up to date with `discs`. */
void cn_patches_shape(const cn_patches *patches, int first, int count);

/* The spectrum of all discs' light at the sensor. They must all be modelled ones. Updates shapes.
 */
void cn_patches_project(const cn_patches *patches, cn_buffer *spectrum);

/* Sends a field back to the next batch of planes; false when none is left. Start with zeros. */
bool cn_patches_next(const cn_patches *patches, const cn_buffer *spectrum, cn_batch *batch);

/* Sets `spectra` for the batch's discs, except those whose probing is over. */
void cn_patches_measure(const cn_patches *patches, cn_batch batch, int lobes);

#endif
