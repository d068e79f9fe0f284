#include "stereo/survey/layers.h"

#include "core/arithmetic.h"

#include <math.h>

/* An inset has at most this part of the area of its canvas, and of the frame's largest scene. */
enum { INSET_PARTS = 4 };

/* The draws into one viewport of a canvas, between two clearings of the depth. */
typedef struct stage {
    uint32_t view;
    uint64_t vertices; /* of its draws in colour and perspective, short of the far plane */
    bool is_off_centre, has_depth;
    /* The scene begins with the first of those that uses depth. Without any, it begins with the
     * first that is off centre. Each is an index plus one. */
    size_t first_with_depth, first_off_centre;
    size_t last_centred; /* before the first with depth */
    /* Of the draws after the last that tests depth. */
    size_t last_tested, first_late_centred;
    uint64_t late_vertices;
    bool is_first, is_followed; /* among the stages of its viewport that have vertices */
} stage;

typedef struct sorter {
    CN_LIST(stage) stages;
    cn_numbers main_stages; /* of each viewport of each canvas, plus one */
    cn_numbers stage_of_draw;
    cn_map places, canvas_areas;
    uint64_t largest_scene;
    cn_error *error;
} sorter;

static uint64_t area_of(const cn_draw *draw)
{
    return (uint64_t)draw->view.width * draw->view.height;
}

static cornu_status find_stage(sorter *self, const cn_sketch *sketch, const cn_draw *draw)
{
    const uint64_t view_key = CN_KEY(sketch->canvas, draw->view.bits);
    const uint64_t stage_key = CN_KEY(view_key, sketch->depth_cleared);
    if (!cn_map_get(&self->places, view_key)) {
        CN_TRY(cn_list_add(&self->main_stages, self->error, 0));
        CN_TRY(cn_map_set(&self->places, view_key, self->main_stages.count, self->error));
    }
    if (!cn_map_get(&self->places, stage_key)) {
        const stage added = {(uint32_t)cn_map_get(&self->places, view_key) - 1};
        CN_TRY(cn_list_add(&self->stages, self->error, added));
        CN_TRY(cn_map_set(&self->places, stage_key, self->stages.count, self->error));
    }
    return cn_list_add(&self->stage_of_draw, self->error,
                       (uint32_t)cn_map_get(&self->places, stage_key) - 1);
}

static void note_lateness(stage *own, const cn_sketch *sketch, const cn_draw *draw, size_t index)
{
    if (draw->tests_depth) {
        own->last_tested = index + 1;
        own->first_late_centred = own->late_vertices = 0;
        return;
    }
    own->late_vertices += sketch->vertices;
    if (!own->first_late_centred && sketch->is_centred)
        own->first_late_centred = index + 1;
}

static cornu_status add_draw(sorter *self, const cn_sketch *sketch, const cn_draw *draw,
                             size_t index)
{
    CN_TRY(find_stage(self, sketch, draw));
    stage *own = &self->stages.items[self->stage_of_draw.items[index]];
    const bool is_solid = sketch->has_perspective && !sketch->is_at_far_plane;
    own->has_depth |= is_solid && sketch->writes_depth;
    if (draw->pass == CN_DEPTH_PASS)
        return CORNU_OK;
    if (is_solid) {
        own->vertices += sketch->vertices;
        own->is_off_centre |= !sketch->is_centred;
        self->largest_scene = CN_MAX(self->largest_scene, area_of(draw));
        if (!own->first_with_depth && own->has_depth && (draw->tests_depth || sketch->writes_depth))
            own->first_with_depth = index + 1;
        if (!own->first_off_centre && !sketch->is_centred)
            own->first_off_centre = index + 1;
        if (!own->first_with_depth && sketch->is_centred)
            own->last_centred = index + 1;
        note_lateness(own, sketch, draw, index);
    }
    const uint64_t area = cn_map_get(&self->canvas_areas, sketch->canvas);
    return cn_map_set(&self->canvas_areas, sketch->canvas, CN_MAX(area, area_of(draw)),
                      self->error);
}

/* A sky box may have more vertices than the scene, but it is centred. */
static void choose_main_stages(sorter *self, bool has_sky_pass)
{
    for (size_t i = 0; i < self->main_stages.count; i++)
        self->main_stages.items[i] = 0;
    for (uint32_t i = 0; i < self->stages.count; i++) {
        stage *own = &self->stages.items[i];
        uint32_t *chosen = &self->main_stages.items[own->view];
        stage *best = *chosen ? &self->stages.items[*chosen - 1] : &(stage){0};
        const uint64_t to_beat = has_sky_pass && best->is_first ? 0 : best->vertices;
        own->is_first = !*chosen;
        own->is_followed = false;
        best->is_followed |= own->vertices > 0;
        if (own->is_off_centre != best->is_off_centre ? own->is_off_centre
                                                      : own->vertices > to_beat)
            *chosen = i + 1;
    }
}

/* A HUD in perspective comes last of all, without the depth test. So may labels and sparks that
 * belong to the scene: those are off centre, and come before a hand or the HUD, or are many. */
static bool is_hud(const stage *own, size_t index)
{
    if (!own->first_with_depth || !own->last_tested || index < own->last_tested || own->is_followed)
        return false;
    return own->first_late_centred ? index + 1 >= own->first_late_centred
                                   : 2 * own->late_vertices < own->vertices;
}

/* The area of the picture in which the draw's viewport is an inset, or 0. */
static uint64_t area_around(const sorter *self, const cn_sketch *sketch, const cn_draw *draw)
{
    const uint64_t area =
        CN_MIN(self->largest_scene, cn_map_get(&self->canvas_areas, sketch->canvas));
    return INSET_PARTS * area_of(draw) <= area ? area : 0;
}

static cn_layer layer_of(const sorter *self, const cn_sketch *sketch, const cn_draw *draw,
                         size_t index)
{
    const uint32_t place = self->stage_of_draw.items[index] + 1;
    const stage *own = &self->stages.items[place - 1];
    const uint32_t main_stage = self->main_stages.items[own->view];
    if (sketch->is_at_far_plane && (sketch->has_perspective || main_stage))
        return CN_BACKDROP;
    if (!main_stage)
        return sketch->has_perspective ? CN_SCENE : CN_OVERLAY;
    if (place > main_stage || sketch->is_near || area_around(self, sketch, draw))
        return CN_OVERLAY;
    const size_t start = own->first_with_depth   ? own->first_with_depth
                         : own->first_off_centre ? own->first_off_centre
                                                 : SIZE_MAX;
    const bool is_early = place < main_stage || (index + 1 < start && !sketch->writes_depth &&
                                                 draw->pass != CN_DEPTH_PASS);
    if (!sketch->has_perspective) {
        /* Moved, it would spill over what lies beside its viewport. */
        const bool could_spill =
            draw->is_in_window && draw->viewport == CN_OTHER_VIEWPORT && !sketch->has_scissors;
        const bool follows_sky =
            start == SIZE_MAX && place == main_stage && index >= own->last_centred;
        return is_early && !could_spill && !follows_sky ? CN_BACKDROP : CN_OVERLAY;
    }
    if (!is_early)
        return is_hud(own, index) && draw->pass != CN_DEPTH_PASS ? CN_OVERLAY : CN_SCENE;
    /* What is drawn before a sky box lies behind it. */
    const bool is_sky = place < main_stage ? !own->is_off_centre : index < own->last_centred;
    return is_sky ? CN_BACKDROP : CN_UNDERLAY;
}

cornu_status cn_layers_assign(const cn_sketch *sketches, cn_draw *draws, size_t count,
                              cn_error *error)
{
    sorter self = {.error = error};
    cornu_status status = CORNU_OK;
    for (size_t i = 0; status == CORNU_OK && i < count; i++)
        status = add_draw(&self, &sketches[i], &draws[i], i);
    if (status == CORNU_OK)
        choose_main_stages(&self, true);
    for (size_t i = 0; status == CORNU_OK && i < count; i++)
        draws[i].layer_with_sky_pass = (uint8_t)layer_of(&self, &sketches[i], &draws[i], i);
    if (status == CORNU_OK)
        choose_main_stages(&self, false);
    for (size_t i = 0; status == CORNU_OK && i < count; i++) {
        cn_draw *draw = &draws[i];
        const double around = (double)area_around(&self, &sketches[i], draw);
        draw->layer = (uint8_t)layer_of(&self, &sketches[i], draw, i);
        /* An inset of the window's shape is not blown up to fill the window. */
        if (around > 0 && draw->viewport == CN_SCALED_VIEWPORT)
            draw->width_px =
                (uint32_t)fmax(round(draw->width_px * sqrt((double)area_of(draw) / around)), 1);
    }
    free(self.stages.items);
    free(self.main_stages.items);
    free(self.stage_of_draw.items);
    cn_map_clear(&self.places);
    cn_map_clear(&self.canvas_areas);
    return status;
}
