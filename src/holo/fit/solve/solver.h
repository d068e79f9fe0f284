/* Moves particles so that they explain the residual. */
#ifndef CN_HOLO_FIT_SOLVE_SOLVER_H
#define CN_HOLO_FIT_SOLVE_SOLVER_H

#include "holo/fit/model/model.h"
#include "holo/fit/model/population.h"
#include "holo/fit/optics/pupil.h"
#include "holo/fit/solve/patches.h"
#include "holo/fit/solve/residual.h"

/* Room for the materials of a frame, and for as many again that are only tried. */
enum { CN_MATERIAL_SLOTS = 2 * CN_MAX_MATERIALS };

enum { CN_MAX_SHADOWS = 64 };

typedef struct cn_solver {
    cn_resident_list modelled;

    /* Of the list that was measured last: see sites.clh. */
    cn_buffer *views, *sites, *centres;

    /* The padded spectrum of illumination.h, and whether it is a part of the model. */
    cn_buffer *rescattered;
    bool has_rescattered;

    /* The same for the light of mask/light.h, and the window that it passes through. */
    cn_buffer *masked, *mask_image;
    bool has_masks;

    /* The modelled particles that are so near the sensor that their shadows are deep. */
    int shadow_count;
    struct {
        int index;
        float radius;
    } shadows[CN_MAX_SHADOWS];

    cn_arena *arena;
    const cn_layout *layout;
    cn_propagator propagator;
    cn_model model;
    cn_residual residual;
    cn_patches patches;
    cn_buffer *materials, *equations, *lobes, *evidence;
} cn_solver;

/* The solver starts as zeros, and must not move. Destroy it after a failure too. */
cornu_status cn_solver_create(cn_solver *solver, cn_arena *arena, const cn_layout *layout,
                              cn_error *error);
void cn_solver_destroy(cn_solver *solver);

void cn_solver_set_materials(cn_solver *solver, const cn_material *materials, int count);

/* Places the model, which reorders it, subtracts its light, and learns the noise from what is left.
 * The last two are skipped if nothing has changed. */
cornu_status cn_solver_set_model(cn_solver *solver, cn_particles *model, cn_error *error);

/* Sets the residual's difference alone, for the model that was placed last. */
void cn_solver_subtract_model(cn_solver *solver);

/* Subtracts the model's light again after it has moved, with the noise as it was. */
cornu_status cn_solver_update_residual(cn_solver *solver, cn_error *error);

/* Takes the sites of the model, which must be the list placed last. For the particles whose number
 * is a multiple of `every`, it also sums the forms with 2 to `lobes` lobes, whose pulls stem from
 * the frequencies under `band`. */
void cn_solver_measure_model(cn_solver *solver, int lobes, int every, float band);

/* Places other particles, which reorders them. The model must be set again before it is measured.
 */
cornu_status cn_solver_place(cn_solver *solver, cn_particles *particles, cn_resident_list *list,
                             cn_error *error);

/* Takes the sites of placed trials. */
void cn_solver_measure_trials(cn_solver *solver);

/* Takes the sites of a batch of placed candidates. */
void cn_solver_measure_candidates(cn_solver *solver, cn_batch batch);

/* Works out again what the sensor sees of placed particles that have moved far. */
void cn_solver_look(cn_solver *solver, int first, int count);

/* One step for these particles, at their sites. Their shapes must be up to date, and are not
 * afterwards. */
void cn_solver_step(cn_solver *solver, const cn_resident_list *list, int first, int count);

/* For the particles whose number is a multiple of `every`: their equations for all parameters, and
 * what cn_solver_measure_model summed of their lobes. */
typedef float cn_equations[CN_EQUATION_SUMS(CN_ALL_PARAMETERS)];
typedef cn_lobe_sums cn_lobes[CN_MAX_LOBES - 1];
cornu_status cn_solver_equations(cn_solver *solver, const cn_resident_list *list, int every,
                                 cn_equations *equations, cn_error *error);
cornu_status cn_solver_lobes(const cn_solver *solver, int every, cn_lobes *lobes, cn_error *error);

/* What the measured model shows, at each sample. */
cornu_status cn_solver_aperture_evidence(const cn_solver *solver, cn_ring_evidence *rings,
                                         cn_error *error);

#endif
