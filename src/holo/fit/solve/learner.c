#include "holo/fit/solve/learner.h"

#include "core/arithmetic.h"

#include <math.h>

/* A particle must stand this far out of the noise to say anything of the others. */
static const float LEAST_ENERGY = 49;

/* How well a refractive index is known when it is looked up. */
static const double HINT_SPREAD = 0.003;

void cn_learner_send(cn_learner *learner, cn_solver *solver)
{
    cn_population *population = &learner->population;
    for (int number = 0; number < population->count; number++)
        for (int term = 0; term < CN_COUPLED_TERMS; term++)
            population->materials[number].pupil_change[term] = 0;
    cn_residual_set_pupil(&solver->residual, &learner->now.pupil);
    cn_solver_set_materials(solver, population->materials, population->count);
}

void cn_learner_pose(const cn_learner *learner, const cn_material *materials, int count,
                     cn_shared_problem *problem)
{
    *problem = (cn_shared_problem){0};
    for (int term = 0; term < CN_PUPIL_TERMS; term++) {
        const float change = term < CN_COUPLED_TERMS ? materials[count - 1].pupil_change[term] : 0;
        problem->values[term] = learner->now.pupil.terms[term] + change;
        const bool needs_lens = term != CN_MTF_2 && term != CN_MTF_4;
        problem->is_held[term] = learner->scope == CN_LEARN_MEANS ||
                                 (needs_lens && learner->setup->source_distance > 0) ||
                                 (learner->scope == CN_LEARN_APERTURE && term < CN_COMA_X);
    }
    problem->values[CN_LOG_AMPLITUDE] =
        count > 1 ? materials[1].mean[CN_TRAIT_STRENGTH] : learner->now.log_amplitude;
    problem->values[CN_DISC_STRENGTH] = materials[CN_DISCS].mean[CN_TRAIT_STRENGTH];
    problem->values[CN_DISC_PHASE] = materials[CN_DISCS].mean[CN_TRAIT_PHASE];
    problem->is_held[CN_DISC_STRENGTH] = problem->is_held[CN_DISC_PHASE] =
        learner->population.members[CN_DISCS] < CN_FEWEST_MEMBERS;
    const cn_fit_setup *setup = learner->setup;
    const double spread = fmax((setup->index_high - setup->index_low) / 2, HINT_SPREAD);
    for (int number = 1; number < count; number++) {
        const int index = CN_FIRST_INDEX + number - 1;
        problem->values[index] = materials[number].mean[CN_TRAIT_INDEX];
        problem->matrix[index][index] = 1 / (spread * spread);
        problem->pulls[index] =
            ((setup->index_low + setup->index_high) / 2 - problem->values[index]) /
            (spread * spread);
    }
    cn_shared_add_belief(problem, &learner->before->belief);
}

void cn_take_shared_step(const cn_shared_problem *problem, cn_material *materials, int count)
{
    const double *steps = problem->steps;
    for (int number = 0; number < count; number++) {
        float *mean = materials[number].mean;
        mean[CN_TRAIT_INDEX] += number ? (float)steps[CN_FIRST_INDEX + number - 1] : 0;
        mean[CN_TRAIT_STRENGTH] += (float)steps[number ? CN_LOG_AMPLITUDE : CN_DISC_STRENGTH];
        mean[CN_TRAIT_PHASE] += number ? 0 : (float)steps[CN_DISC_PHASE];
        for (int term = 0; term < CN_COUPLED_TERMS; term++)
            materials[number].pupil_change[term] += (float)steps[term];
    }
}

static bool is_witness(const cn_particle *particle)
{
    return particle->saving > LEAST_ENERGY && particle->misfit < 1 && !cn_adds_light(particle) &&
           particle->lens_gain == 0 && particle->prior_weights[CN_TRAIT_PHASE] > 0;
}

/* The geometric mean over each material's members, as the shares of the small ones are far larger.
 */
static void share_errors(cn_learner *learner, const cn_shared_problem *problem,
                         const cn_particles *model, int every)
{
    cn_population *population = &learner->population;
    double sums[CN_MAX_MATERIALS][CN_INDEX + 1] = {{0}};
    int counts[CN_MAX_MATERIALS] = {0};
    for (int i = 0; i < model->count; i += every) {
        const cn_particle *particle = &model->items[i];
        const int number = particle->material;
        if (!is_witness(particle) || counts[number] >= 32)
            continue;
        double variances[CN_INDEX + 1];
        cn_shared_variances(problem, particle, &population->materials[number], number,
                            learner->equations[i / every], variances);
        for (int own = 0; own <= CN_INDEX; own++)
            sums[number][own] += log1p(fmax(variances[own], 0) / pow(particle->errors[own], 2));
        counts[number]++;
    }
    for (int number = 0; number < population->count; number++)
        for (int own = 0; own <= CN_INDEX && counts[number] > 0; own++)
            population->errors[number].shares[own] =
                (float)expm1(sums[number][own] / counts[number]);
}

static cornu_status learn_aperture(cn_learner *learner, const cn_solver *solver, cn_error *error)
{
    const cn_layout *layout = solver->layout;
    cn_calibration *now = &learner->now;
    if (layout->setup.aperture > 0)
        return CORNU_OK;
    now->aperture = learner->before->aperture;
    cn_ring_evidence rings[CN_MAX_SAMPLES];
    CN_TRY(cn_solver_aperture_evidence(solver, rings, error));
    cn_aperture_evidence_add(&now->aperture, rings, &layout->limits);
    learner->lit_band = cn_lit_band(rings, &layout->limits, solver->modelled.count);
    learner->saving +=
        cn_pupil_find_aperture(&now->pupil, &now->aperture, &layout->limits, 2 * CN_TERM_PRICE);
    return CORNU_OK;
}

/* Particles that the sensor sees from one side follow an astigmatism with their depth, which its
 * equations leave out. Its steps then shrink in a geometric series, and Aitken's rule sums that. */
static void hasten_lobed_terms(cn_learner *learner, cn_shared_problem *problem)
{
    double along = 0, last = 1e-12;
    for (int term = CN_COUPLED_TERMS; term < CN_PUPIL_TERMS; term++) {
        along += problem->steps[term] * learner->last_steps[term];
        last += learner->last_steps[term] * learner->last_steps[term];
        learner->last_steps[term] = problem->steps[term];
    }
    learner->haste = CN_CLAMP(learner->haste / fmax(1 - along / last, 0.5), 1, 3);
    for (int term = CN_COUPLED_TERMS; term < CN_PUPIL_TERMS; term++)
        if (problem->values[term] + problem->steps[term] != 0)
            problem->steps[term] *= learner->haste;
}

static cornu_status step_in_all(cn_learner *learner, cn_solver *solver, cn_particles *model,
                                cn_error *error)
{
    cn_device *device = solver->arena->device;
    cn_population *population = &learner->population;
    cn_calibration *now = &learner->now;
    const bool learns_optics = learner->scope != CN_LEARN_MEANS;
    const int every = CN_DIVIDE_UP(model->count, CN_MOST_SAMPLED);
    cn_solver_measure_model(solver, learns_optics ? 3 : 1, every,
                            learner->term_band * solver->layout->limits.rim);
    CN_TRY(cn_solver_equations(solver, &solver->modelled, every, learner->equations, error));
    CN_TRY(cn_resident_list_fetch(&solver->modelled, device, model, error));
    if (learns_optics)
        CN_TRY(cn_solver_lobes(solver, every, learner->lobes, error));

    cn_shared_problem problem;
    cn_learner_pose(learner, population->materials, population->count, &problem);
    now->particles = learner->before->particles;
    for (int number = 1; number < population->count; number++)
        problem.is_held[CN_FIRST_INDEX + number - 1] = true;
    for (int i = 0; i < model->count; i += every) {
        const cn_particle *particle = &model->items[i];
        if (!is_witness(particle))
            continue;
        cn_shared_add_particle(&problem, particle, &population->materials[particle->material],
                               particle->material, learner->equations[i / every]);
        if (particle->material != CN_DISCS)
            problem.is_held[CN_FIRST_INDEX + particle->material - 1] = false;
        if (learns_optics && cn_is_in_view(&solver->layout->limits, particle))
            cn_shared_add_lobes(&problem, particle, learner->lobes[i / every]);
        now->particles++;
    }
    cn_shared_solve(&problem);
    hasten_lobed_terms(learner, &problem);
    learner->saving = problem.saving;
    now->belief = cn_shared_belief(&problem);
    share_errors(learner, &problem, model, every);
    if (learns_optics)
        CN_TRY(learn_aperture(learner, solver, error));

    learner->change = learner->saving / (problem.energy - learner->before->belief.energy + 1);
    learner->term_band = fminf(1.5f * learner->term_band, 4);

    cn_take_shared_step(&problem, population->materials, population->count);
    cn_solver_set_materials(solver, population->materials, population->count);
    cn_solver_step(solver, &solver->modelled, 0, model->count);
    for (int term = 0; term < CN_PUPIL_TERMS; term++)
        now->pupil.terms[term] = (float)(problem.values[term] + problem.steps[term]);
    now->log_amplitude =
        (float)(problem.values[CN_LOG_AMPLITUDE] + problem.steps[CN_LOG_AMPLITUDE]);
    cn_learner_send(learner, solver);
    return cn_resident_list_fetch(&solver->modelled, device, model, error);
}

cornu_status cn_learner_refine(cn_learner *learner, cn_solver *solver, cn_particles *model,
                               cn_error *error)
{
    cn_solver_measure_model(solver, 1, 1, 1);
    cn_solver_step(solver, &solver->modelled, 0, model->count);
    CN_TRY(cn_solver_update_residual(solver, error));
    return step_in_all(learner, solver, model, error);
}
