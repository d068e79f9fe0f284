/* The ways to carry out a sweep. sweep.c picks one for the device and size. */
#ifndef CN_HOLO_SWEEP_ENGINE_H
#define CN_HOLO_SWEEP_ENGINE_H

#include "holo/sweep.h"

/* The calls are those of sweep.h. The state starts as zeros. */
typedef struct cn_sweep_engine {
    size_t state_size;
    /* NULL for the plain sweep, which suits all. */
    bool (*suits)(const cn_device *device, const cn_geometry *geometry);
    /* Lowers *batch to the number of planes that it likes to make at a time. */
    cornu_status (*create)(void *state, cn_arena *arena, const cn_geometry *geometry, int *batch,
                           cn_error *error);
    void (*destroy)(void *state); /* also after `create` failed */
    void (*load)(void *state, const cn_buffer *contrast);
    void (*planes)(void *state, int first, int count, cn_plane_kind kind, cn_buffer *planes);
    void (*minimum)(void *state, cn_buffer *minimum);
    void (*brightest)(void *state, int bundle, int first, int count, cn_buffer *brightest);
} cn_sweep_engine;

/* Two fused passes for each plane, at the fast lengths. */
extern const cn_sweep_engine cn_cpu_sweep, cn_gpu_sweep;

/* Separate steps round a plain transform, at any size on any device. */
extern const cn_sweep_engine cn_plain_sweep;

/* The true planes in a diverging beam: see cone/cone.h. */
extern const cn_sweep_engine cn_cone_sweep;

/* Two of the others, on the parts of a field that volume_retrieval.h has recovered. */
extern const cn_sweep_engine cn_twin_free_sweep;

#endif
