#include "holo/fit/follow/guide.h"

#include "core/arithmetic.h"
#include "holo/fit/select/neighbours.h"
#include "holo/fit/select/trials.h"

#include <math.h>
#include <stdlib.h>

/* Steps bring a particle in from about its resolved radius. A few are worth trying in any case, as
 * their scatter takes many frames to learn. */
static const float WIDEST_SCATTER = 1;
enum { FEW_TRACKS = 16 };

/* The logarithm of the odds of a track that is beyond doubt. */
static const float CERTAIN_EVIDENCE = 12;

void cn_guide_free(cn_frame_guide *guide)
{
    cn_linker_destroy(guide->linker);
    for (size_t i = 0; i < CN_COUNT(guide->recent); i++) {
        cn_particles_free(&guide->recent[i].particles);
        free(guide->recent[i].evidence);
    }
    *guide = (cn_frame_guide){0};
}

void cn_guide_begin(cn_frame_guide *guide, cn_pool *pool, int direction)
{
    cn_guide_free(guide);
    *guide = (cn_frame_guide){.pool = pool, .direction = direction};
}

static cn_instant directed(const cn_frame_guide *guide, cn_instant when)
{
    return (cn_instant){guide->direction * when.index, guide->direction * when.ticks};
}

/* The linker keeps no track for longer than the frames that are held here. */
static const cn_guided_frame *frame_of(const cn_frame_guide *guide, int32_t number)
{
    const cn_guided_frame *frame = guide->recent;
    while (number < frame->first || number >= frame->first + frame->particles.count)
        frame++;
    return frame;
}

static cn_detection detection_of(const cn_particle *particle)
{
    const float *errors = particle->errors;
    return (cn_detection){.at = {particle->x, particle->y, particle->z},
                          .error = {hypotf(errors[CN_X], errors[CN_Y]) / sqrtf(2), errors[CN_Z]},
                          .diameter = 2 * particle->radius,
                          .diameter_error = 2 * particle->radius * errors[CN_LOG_RADIUS]};
}

/* False when memory ran out. */
static bool link_frame(cn_frame_guide *guide, const cn_followed_frame *frame, cn_detection *found,
                       cn_track_link *links, float *evidence)
{
    const int count = frame->model.count;
    for (int i = 0; i < count; i++)
        found[i] = detection_of(&frame->model.items[i]);
    if (!guide->linker) {
        const cn_crowd crowd =
            cn_crowd_of(&(cn_detection_set){found, &(cn_detected_frame){.count = count}, count, 1});
        guide->linker =
            cn_linker_create(guide->pool, &crowd, &(cn_link_options){.gap = CN_FOLLOWED_GAP});
        if (!guide->linker)
            return false;
    }
    cn_linker_predict(guide->linker, directed(guide, frame->when));
    if (!cn_linker_extend(guide->linker, found, count, links))
        return false;
    for (int i = 0; i < count; i++) {
        const int32_t previous = links[i].previous;
        const cn_guided_frame *before = previous < 0 ? NULL : frame_of(guide, previous);
        evidence[i] = before ? before->evidence[previous - before->first] + links[i].evidence : 0;
    }
    return true;
}

cornu_status cn_guide_pass(cn_frame_guide *guide, const cn_followed_frame *frame, cn_error *error)
{
    const int count = frame->model.count;
    if (count == 0)
        return CORNU_OK;
    cn_detection *found = malloc((size_t)count * sizeof *found);
    cn_track_link *links = malloc((size_t)count * sizeof *links);
    float *evidence = malloc((size_t)count * sizeof *evidence);
    const bool is_linked =
        found && links && evidence && link_frame(guide, frame, found, links, evidence);
    free(found);
    free(links);
    cn_guided_frame *newest = &guide->recent[guide->frames++ % (CN_FOLLOWED_GAP + 1)];
    free(newest->evidence);
    newest->evidence = evidence;
    newest->first = guide->numbered;
    newest->particles.count = 0;
    guide->numbered += count;
    return is_linked ? cn_particles_append(&newest->particles, frame->model.items, count, error)
                     : cn_out_of_memory(error);
}

static bool is_modelled_there(const cn_fit_limits *limits, const cn_particle *particle)
{
    return fabsf(2 * particle->x - (float)limits->width) < (float)limits->padded_width &&
           fabsf(2 * particle->y - (float)limits->height) < (float)limits->padded_height;
}

/* A sphere near its focus is left to the search, as nothing would drop it from a wrong place. */
static cornu_status list_tracks(cn_frame_guide *guide, const cn_fit_limits *limits, cn_instant when,
                                bool only_certain, cn_particles *listed, cn_error *error)
{
    listed->count = 0;
    if (!guide->linker)
        return CORNU_OK;
    const int count = cn_linker_predict(guide->linker, directed(guide, when));
    if (!only_certain)
        cn_linker_guide_newcomers(guide->linker);
    const cn_guided_frame *newest = &guide->recent[(guide->frames - 1) % (CN_FOLLOWED_GAP + 1)];
    for (int track = 0; track < count && listed->count < CN_MAX_PARTICLES; track++) {
        const cn_forecast forecast = cn_linker_forecast(guide->linker, track);
        const cn_guided_frame *frame = frame_of(guide, forecast.previous);
        cn_particle particle = frame->particles.items[forecast.previous - frame->first];
        const bool is_certain =
            frame->evidence[forecast.previous - frame->first] > CERTAIN_EVIDENCE;
        const bool is_vague =
            guide->frames == 1 ||
            forecast.scatter[CN_ACROSS] > WIDEST_SCATTER * cn_resolved_radius(&particle);
        particle.x = (float)forecast.at[0];
        particle.y = (float)forecast.at[1];
        particle.z = CN_CLAMP((float)forecast.at[2], limits->z_low, limits->z_high);
        particle.outline = particle.former.radius = 0;
        particle.was_split = particle.was_restarted = false;
        cn_forget_steps(&particle);
        if ((is_certain || (frame == newest && !only_certain)) && particle.lens_gain == 0 &&
            (!is_vague || count < FEW_TRACKS) && is_modelled_there(limits, &particle))
            CN_TRY(cn_particles_append(listed, &particle, 1, error));
    }
    return CORNU_OK;
}

/* Drops those that have one of `others` in their spot of focus, apart from themselves. */
static cornu_status drop_doubles(const cn_fit_limits *limits, cn_particles *particles,
                                 const cn_particles *others, cn_error *error)
{
    cn_site *sites = malloc((size_t)(others->count + 1) * sizeof *sites);
    if (!sites)
        return cn_out_of_memory(error);
    for (int i = 0; i < others->count; i++)
        sites[i] = (cn_site){{others->items[i].x, others->items[i].y, others->items[i].z}, i, 0};
    const cn_tree tree = cn_tree_build(sites, others->count);
    for (int i = 0; i < particles->count; i++) {
        cn_particle *each = &particles->items[i];
        const double radius = cn_resolved_radius(each);
        const double across = 1.5 / radius;
        const double scale[3] = {across, across, limits->wavelength / (2 * radius * radius)};
        cn_neighbour near[2];
        const int count =
            cn_tree_nearest(&tree, (double[]){each->x, each->y, each->z}, scale, 1, 2, near);
        for (int k = 0; k < count; k++)
            if (others != particles || near[k].index > i)
                each->role = CN_DROPPED;
    }
    free(sites);
    cn_particles_compact(particles);
    return CORNU_OK;
}

cornu_status cn_guide_expect(cn_frame_guide *guide, const cn_fit_limits *limits, cn_instant when,
                             cn_particles *expected, cn_error *error)
{
    CN_TRY(list_tracks(guide, limits, when, false, expected, error));
    return drop_doubles(limits, expected, expected, error);
}

cornu_status cn_guide_miss(cn_frame_guide *guide, const cn_fit_limits *limits,
                           const cn_followed_frame *frame, cn_particles *missed, cn_error *error)
{
    CN_TRY(list_tracks(guide, limits, frame->when, true, missed, error));
    for (int i = 0; i < missed->count; i++)
        if (!cn_is_in_view(limits, &missed->items[i]))
            missed->items[i].role = CN_DROPPED;
    cn_particles_compact(missed);
    return drop_doubles(limits, missed, &frame->model, error);
}
