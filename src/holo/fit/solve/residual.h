/* What the model leaves of a hologram, weighted by the inverse variance of each place and
 * frequency.
 *
 * The weights come from the residual itself. Particles not yet found, fringes from windows and
 * flaws of the model then count as the noise that they are, and a significance means the same in
 * every hologram. */
#ifndef CN_HOLO_FIT_RESIDUAL_H
#define CN_HOLO_FIT_RESIDUAL_H

#include "holo/fit/solve/propagator.h"

typedef struct cn_residual {
    /* Results, on the device. */
    cn_buffer *difference; /* float for each pixel: recorded over beam, minus modelled */
    cn_buffer *whitened;   /* float for each pixel: the same with all weights applied */
    cn_buffer *spectrum;   /* of the field that is to be sent back to the slabs */
    cn_buffer *samples;    /* cn_radial_samples */
    cn_buffer *landing;    /* float2 for each block; y is the weight of light that lands there */

    /* Results of the last update that learnt. */
    double variance;
    double white_variance;   /* of white noise with the power at the top of the band */
    double colour;           /* power in the lower third of the band over that at its top */
    double recorded_light;   /* the model's mean, of which saturated pixels count for a fifth */
    double typical_variance; /* the median over places */
    struct {
        int x, y;
        double variance;
    } worst; /* the middle of the block where the variance is greatest */
    cn_radial_samples host_samples;

    uint64_t
        fingerprint; /* the solver's, of the model that the results are for; a change clears it */

    cn_device *device;
    const cn_layout *layout;
    const cn_propagator *propagator; /* its first slot is scratch */
    cn_buffer *ceiling, *intensity, *field, *columns, *sums, *light, *beam, *place_weights, *power;

    cn_pupil pupil;
    bool has_model, is_sparse;
    double frame_variance; /* before anything was subtracted */
    float *host;
    struct cn_sort_key *keys;
} cn_residual;

cornu_status cn_residual_create(cn_residual *residual, cn_arena *arena, const cn_layout *layout,
                                const cn_propagator *propagator, cn_error *error);
void cn_residual_destroy(cn_residual *residual);

/* Both are floats of the frame's size. Pixels at the greatest raw value count as saturated. */
void cn_residual_load(cn_residual *residual, const cn_buffer *contrast, const cn_buffer *raw);

/* Takes a pupil into use. */
void cn_residual_set_pupil(cn_residual *residual, const cn_pupil *pupil);

/* Sets `difference`. With any particles, `spectrum` must hold the spectrum of their scattered
 * light. */
void cn_residual_subtract(cn_residual *residual, int particles);

/* Then takes out the light that the model lacks in the deep shadow of this particle. */
void cn_residual_subtract_edge_wave(cn_residual *residual, const cn_buffer *particles, int index,
                                    float radius);

/* Sets the other results from `difference`, after estimating the weights anew if asked. */
cornu_status cn_residual_weigh(cn_residual *residual, bool learn, cn_error *error);

/* The weights for refining a few particles span little, and would hide a further one. */
cornu_status cn_residual_weigh_for_search(cn_residual *residual, cn_error *error);

/* Whether a strong pattern is left round `worst`, and little elsewhere. At the frame's edge, that
 * is only light from beside it. */
bool cn_residual_has_blot(const cn_residual *residual);

/* The hologram's contrast less the model's, with the beam left in, as a shadow bends that. The
 * model must be set again afterwards. */
const cn_buffer *cn_residual_with_beam(cn_residual *residual);

/* `difference` at the frame's size. */
void cn_residual_export(const cn_residual *residual, cn_buffer *image);

/* Likewise the intensity that was subtracted. */
void cn_residual_export_model(const cn_residual *residual, cn_buffer *image);

#endif
