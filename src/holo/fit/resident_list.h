/* A list of particles on the device. */
#ifndef CN_HOLO_FIT_RESIDENT_LIST_H
#define CN_HOLO_FIT_RESIDENT_LIST_H

#include "device/kernel.h"
#include "holo/fit/particles.h"

/* Starts as zeros. */
typedef struct cn_resident_list {
    int count;
    cn_buffer *particles; /* cn_particle */
    cn_buffer *shapes;    /* see common.clh */
    float largest_sphere; /* its size parameter, or 0 if there is none */
} cn_resident_list;

/* Its shapes are then out of date. */
void cn_resident_list_send(cn_resident_list *list, cn_arena *arena, const cn_layout *layout,
                           const cn_particles *particles);

/* Brings the list that was sent up to date from the device. */
cornu_status cn_resident_list_fetch(const cn_resident_list *list, cn_device *device,
                                    cn_particles *particles, cn_error *error);

/* As cn_arena_reserve, with room to spare: lists grow a little from round to round. */
void cn_reserve_list(cn_arena *arena, cn_buffer **buffer, size_t bytes);

/* An item for each sample of each particle. */
cn_grid cn_sample_grid(const cn_fit_limits *limits, int count);

/* The floats in the kernels' `lanes`: see lanes.clh. */
int cn_kernel_lanes(const cn_device *device);

/* An item for each row of each strip of a spectrum: see solve/propagator.h. */
cn_grid cn_spectrum_grid(const cn_device *device, const cn_fit_limits *limits);

#endif
