#include "stereo/placement.h"

#include "stereo/painted_sky.h"
#include "stereo/pictures.h"

#include <math.h>

/* The screen's plane lies this far along the way to the nearer things, so that most of the scene is
 * behind it, where the picture's edges cannot cut off what stands out. */
static const double screen_share = 0.75;

/* At three quarters of the convergence, a thing stands out a third as far as infinity lies behind.
 * At ten times, it has nine tenths of infinity's disparity. */
static const double nearest_share = 0.75, distant_factor = 10;

typedef struct placer {
    cn_scene *scene;
    cn_gl_recording *recording;
    cn_placement *placement;
    bool *cameras; /* by candidate */
    /* The draws in question. */
    cn_layer layer;
    bool wants_flat;
    cn_matrix_shape shapes[CN_LAYERS]; /* of the camera with the nearest near plane */
    uint32_t frames[CN_LAYERS];        /* in which each was measured */
} placer;

static const cn_upload *camera_of(const placer *self, const cn_draw *draw)
{
    const cn_survey *survey = self->scene->survey;
    for (uint32_t i = 0; i < draw->bindings; i++) {
        const uint32_t upload = cn_binding_of(survey, draw, i).upload;
        if (self->cameras[self->scene->candidates->of_upload.items[upload]])
            return &survey->uploads.items[upload];
    }
    return NULL;
}

static bool is_in_question(const void *argument, const cn_draw *draw)
{
    const placer *self = argument;
    return draw->layer == self->layer && draw->pass != CN_DEPTH_PASS &&
           !camera_of(self, draw) == self->wants_flat;
}

/* The open frame if it has such draws, as that saves reading the recording; or else CN_NO_FRAME. */
static uint32_t frame_for(placer *self, cn_layer layer, bool wants_flat)
{
    const cn_survey *survey = self->scene->survey;
    self->layer = layer;
    self->wants_flat = wants_flat;
    for (size_t i = 0; layer != CN_SCENE && i < survey->draws.count; i++)
        if (survey->draws.items[i].frame == self->scene->frame &&
            is_in_question(self, &survey->draws.items[i]))
            return self->scene->frame;
    return cn_last_full_frame(survey, is_in_question, self);
}

static cornu_status open_frame(placer *self, uint32_t frame)
{
    return frame == self->scene->frame ? CORNU_OK
                                       : cn_scene_open(self->scene, &self->recording->trace, frame);
}

static cornu_status measure(placer *self, uint32_t frame, double horizon)
{
    const cn_survey *survey = self->scene->survey;
    double near = INFINITY;
    self->frames[self->layer] = frame;
    for (size_t i = 0; i < survey->draws.count; i++) {
        const cn_draw *draw = &survey->draws.items[i];
        const cn_upload *camera =
            draw->frame == frame && is_in_question(self, draw) ? camera_of(self, draw) : NULL;
        if (camera && cn_matrix_near_depth(camera->shape) < near) {
            near = cn_matrix_near_depth(camera->shape);
            self->shapes[self->layer] = camera->shape;
        }
    }
    if (isinf(near))
        return CORNU_OK;
    CN_TRY(open_frame(self, frame));
    return cn_measure_depths(self->scene, (cn_trial){self->cameras, .layers = 1U << self->layer},
                             near, horizon, &self->placement->depths[self->layer]);
}

static bool is_measured(cn_seen_depths depths)
{
    return depths.details > 0 && isfinite(depths.w1);
}

static double convergence_for(cn_seen_depths depths)
{
    return fmin(screen_share * depths.w25, depths.w1 / nearest_share);
}

/* Where the last full frame shows nothing of it, one in which a camera was seen to work may. */
static cornu_status measure_scene(placer *self)
{
    const cn_candidates *candidates = self->scene->candidates;
    const uint32_t frame = frame_for(self, CN_SCENE, false);
    CN_TRY(measure(self, frame, INFINITY));
    for (size_t i = 0; i < candidates->count && !is_measured(self->placement->depths[CN_SCENE]);
         i++)
        if (candidates->items[i].verdict == CN_SHIFTS && candidates->items[i].frame != frame)
            return measure(self, candidates->items[i].frame, INFINITY);
    return CORNU_OK;
}

/* The ground stretches from near to far behind the things on it, or would if it did not fade. A sky
 * box is about as far in all directions, and is either small or distant. */
static bool is_ground(cn_seen_depths own, cn_seen_depths scene, bool is_centred)
{
    const bool stretches = cn_depths_stretch(&own) && own.w90 >= scene.w1;
    const bool lies_under = own.w90 >= 0.9 * scene.w75 || cn_depths_bear(&own, &scene);
    return own.w10 < distant_factor * convergence_for(scene) &&
           (stretches || (!is_centred && lies_under));
}

/* Takes the layer just measured for the scene. Without a depth test, its sky is part of it. */
static cornu_status take_as_scene(placer *self, cn_layer layer, cn_seen_depths *scene)
{
    const cn_survey *survey = self->scene->survey;
    *scene = self->placement->depths[layer];
    if (!is_measured(*scene) || !cn_depths_stretch(scene))
        return CORNU_OK;
    cn_trial trial = {self->cameras, .layers = 1U << layer, .first_draw = UINT32_MAX};
    for (size_t i = 0; i < survey->draws.count; i++) {
        const cn_draw *draw = &survey->draws.items[i];
        if (draw->frame != self->frames[layer] || !is_in_question(self, draw))
            continue;
        if (draw->tests_depth)
            return CORNU_OK;
        trial.first_draw = trial.end_draw ? trial.first_draw : draw->number;
        trial.end_draw = draw->number + 1;
    }
    return cn_find_painted_sky(self->scene, trial, cn_matrix_near_depth(self->shapes[layer]),
                               &self->placement->sky_draws, scene);
}

static cornu_status place_behind(placer *self, cn_layer layer, cn_seen_depths *scene)
{
    const uint32_t frame = frame_for(self, layer, false);
    if (frame == CN_NO_FRAME)
        return CORNU_OK;
    CN_TRY(measure(self, frame,
                   is_measured(*scene) ? distant_factor * convergence_for(*scene) / 2 : INFINITY));
    const cn_seen_depths own = self->placement->depths[layer];
    if (is_measured(own) && !is_measured(*scene))
        return take_as_scene(self, layer, scene); /* it is all that there is to see */
    if (is_measured(own) && is_ground(own, *scene, layer == CN_BACKDROP))
        scene->w1 = fmin(scene->w1, own.w1);
    else if (own.details > 0 || layer == CN_BACKDROP)
        self->placement->convergences[layer] = 0;
    return CORNU_OK;
}

/* Handles and outlines have the scene's camera, and must stay on what they mark. A hand, or axes in
 * a corner, have units of their own. */
static cornu_status place_overlay(placer *self, cn_seen_depths *scene)
{
    CN_TRY(measure(self, frame_for(self, CN_OVERLAY, false), INFINITY));
    const cn_seen_depths own = self->placement->depths[CN_OVERLAY];
    if (is_measured(own) && !is_measured(*scene))
        *scene = own;
    else if (is_measured(own) &&
             (!cn_matrix_same_depths(self->shapes[CN_OVERLAY], self->shapes[CN_SCENE]) ||
              own.w1 < convergence_for(*scene) / 2))
        self->placement->convergences[CN_OVERLAY] = fmin(own.w75, own.w1 / nearest_share);
    return CORNU_OK;
}

/* A flat draw before the scene may also lay down a picture that the cameras have shifted already.
 */
static cornu_status try_flat_backdrops(placer *self)
{
    const uint32_t frame = frame_for(self, CN_BACKDROP, true);
    if (frame == CN_NO_FRAME)
        return CORNU_OK;
    cn_snapshot without = {0}, with = {0};
    cornu_status status = open_frame(self, frame);
    if (status == CORNU_OK)
        status = cn_scene_draw(self->scene, (cn_trial){self->cameras}, &without);
    if (status == CORNU_OK)
        status = cn_scene_draw(self->scene, (cn_trial){self->cameras, .moves_flat_backdrops = true},
                               &with);
    if (status == CORNU_OK) {
        const cn_effect effect = cn_effect_of(&self->scene->original, &without, &with);
        self->placement->moves_flat_backdrops =
            cn_effect_helps(effect) || isnan(cn_effect_score(effect));
    }
    free(without.pixels.items);
    free(with.pixels.items);
    return status;
}

static cornu_status place_layers(placer *self, cn_seen_depths *scene)
{
    CN_TRY(measure_scene(self));
    CN_TRY(take_as_scene(self, CN_SCENE, scene));
    CN_TRY(place_behind(self, CN_UNDERLAY, scene));
    CN_TRY(place_behind(self, CN_BACKDROP, scene));
    return place_overlay(self, scene);
}

static bool may_be_sky(const void *argument, const cn_draw *draw)
{
    return draw->layer == CN_SCENE && draw->layer_with_sky_pass < CN_SCENE &&
           draw->pass != CN_DEPTH_PASS && camera_of(argument, draw);
}

/* A sky lies at one distance. What is drawn over it stretches as a landscape does, or lies behind
 * it, which a hand in the same units does not. */
static bool is_sky_pass(const placer *self, bool is_centred)
{
    const cn_seen_depths first = self->placement->depths[CN_SCENE];
    const cn_seen_depths later = self->placement->depths[CN_OVERLAY];
    if (!is_measured(later) || (is_measured(first) && cn_depths_stretch(&first)))
        return false;
    const bool lies_behind = is_measured(first) && later.w10 > first.w90;
    if (cn_depths_stretch(&later))
        return is_centred || lies_behind;
    return lies_behind && cn_matrix_same_depths(self->shapes[CN_OVERLAY], self->shapes[CN_SCENE]);
}

/* In a frame where it makes a difference; at no cost if that is the one already measured. */
static cornu_status look_for_sky_pass(placer self, bool *has_sky_pass)
{
    const cn_survey *survey = self.scene->survey;
    uint32_t frame = cn_last_full_frame(survey, may_be_sky, &self);
    if (frame == CN_NO_FRAME)
        return CORNU_OK;
    bool is_centred = true;
    for (size_t i = 0; i < survey->draws.count; i++) {
        const cn_draw *draw = &survey->draws.items[i];
        if (draw->frame != self.frames[CN_SCENE] && draw->frame != frame)
            continue;
        if (may_be_sky(&self, draw)) {
            frame = draw->frame;
            is_centred &= draw->layer_with_sky_pass == CN_BACKDROP;
        }
    }
    cn_placement trial = *self.placement;
    self.placement = &trial;
    self.wants_flat = false;
    for (self.layer = CN_SCENE; self.layer <= CN_OVERLAY; self.layer++)
        if (self.frames[self.layer] != frame)
            CN_TRY(measure(&self, frame, INFINITY));
    *has_sky_pass = is_sky_pass(&self, is_centred);
    return CORNU_OK;
}

static void forget_layers(cn_placement *placement)
{
    *placement = (cn_placement){placement->convergence, .has_sky_pass = placement->has_sky_pass};
    for (int layer = 0; layer < CN_LAYERS; layer++)
        placement->convergences[layer] = NAN;
}

static cornu_status place(placer *self)
{
    cn_placement *placement = self->placement;
    cn_seen_depths scene;
    CN_TRY(place_layers(self, &scene));
    CN_TRY(look_for_sky_pass(*self, &placement->has_sky_pass));
    if (placement->has_sky_pass) {
        cn_survey_assume_sky_pass(&self->recording->survey);
        forget_layers(placement);
        CN_TRY(place_layers(self, &scene));
    }
    if (isnan(placement->convergence) && is_measured(scene))
        placement->convergence = convergence_for(scene);
    return try_flat_backdrops(self);
}

cornu_status cn_place_layers(cn_scene *scene, cn_gl_recording *recording, bool measures,
                             cn_placement *placement)
{
    const cn_candidates *candidates = scene->candidates;
    placer self = {scene, recording, placement, calloc(candidates->count + 1, sizeof(bool))};
    if (!self.cameras)
        return cn_out_of_memory(scene->error);
    bool has_camera = false;
    for (size_t i = 0; i < candidates->count; i++)
        has_camera |= self.cameras[i] = cn_is_accepted(&candidates->items[i]);
    forget_layers(placement);
    if (!measures && frame_for(&self, CN_BACKDROP, false) != CN_NO_FRAME)
        placement->convergences[CN_BACKDROP] = 0;
    const cornu_status status = measures && has_camera ? place(&self) : CORNU_OK;
    free(self.cameras);
    return status;
}
