/* The `report` of holo.detect: a page of all detections. */
#include "holo/contrast.h"
#include "holo/report_views.h"
#include "holo/sizes/overview.h"
#include "report/digest.h"
#include "report/page.h"

#include <stdlib.h>
#include <string.h>

typedef struct reporter {
    cn_views views;
    cn_digest *digest;
    json_t *view;
    size_t rows_in_view;
    cn_image_format format;
    cn_corner corner;
    cn_size_overview *sizes;
    cn_rectangle sized_frame; /* what the size figures are of */
    bool lacks_sizes;
} reporter;

static cornu_status prepare(cn_step *step, void *state)
{
    reporter *self = state;
    self->views = (cn_views){step};
    self->digest = cn_digest_create();
    return self->digest ? CORNU_OK : cn_out_of_memory(step->error);
}

/* The pictures are of the first frame with detections; until there is one, of the first frame. */
static cornu_status digest_frame(cn_step *step, reporter *self, cn_points points)
{
    cn_digest_add_frame(self->digest, (int64_t)step->metadata.frame, points);
    if (!cn_step_has_input(step, CN_REPORT_HOLOGRAM) ||
        (self->view && (self->rows_in_view > 0 || points.count == 0)))
        return CORNU_OK;
    self->format = cn_step_format(step, CN_REPORT_HOLOGRAM);
    const cn_frame_metadata metadata = cn_step_metadata(step, CN_REPORT_HOLOGRAM);
    self->corner = cn_corner_of(&metadata);
    self->rows_in_view = points.count;
    json_decref(self->view);
    return cn_views_describe(&self->views, points, &self->view);
}

/* Its width is 0 where neither the frame nor the engine tells it. */
static cn_rectangle frame_of(const cn_step *step)
{
    if (!cn_step_has_input(step, CN_REPORT_HOLOGRAM))
        return step->subject_frame;
    const cn_image_format format = cn_step_format(step, CN_REPORT_HOLOGRAM);
    const cn_frame_metadata metadata = cn_step_metadata(step, CN_REPORT_HOLOGRAM);
    const cn_corner corner = cn_corner_of(&metadata);
    return (cn_rectangle){(long)corner.x, (long)corner.y, format.width, format.height};
}

/* Frames that differ in size have no one volume. */
static cornu_status count_sizes(cn_step *step, reporter *self, cn_points points)
{
    const cn_rectangle frame = frame_of(step);
    self->lacks_sizes |=
        frame.width == 0 || (self->sizes && memcmp(&frame, &self->sized_frame, sizeof frame) != 0);
    if (self->lacks_sizes)
        return CORNU_OK;
    self->sized_frame = frame;
    if (!self->sizes)
        self->sizes = cn_size_overview_create(cn_count_region_of(step, NULL, frame));
    if (!self->sizes)
        return cn_out_of_memory(step->error);
    return cn_size_overview_add(self->sizes, cn_step_input_table(step, CN_REPORT_TABLE), points,
                                step->error);
}

static cornu_status process(cn_step *step, void *state)
{
    reporter *self = state;
    cn_points points;
    CN_TRY(cn_points_read(cn_step_input_table(step, CN_REPORT_TABLE), CN_NEEDS_Z, &points,
                          step->error));
    cornu_status status = digest_frame(step, self, points);
    if (status == CORNU_OK)
        status = count_sizes(step, self, points);
    free(points.items);
    return status;
}

static bool add_view(const cn_step *step, const reporter *self, json_t *data)
{
    const cn_value *z = cn_step_value(step, "z");
    const double pixel = cn_step_value(step, "pixel")->number;
    const cn_corner corner = self->corner;
    json_t *box = json_pack("[[fff][fff]]", pixel * corner.x, pixel * corner.y, z->number,
                            pixel * (corner.x + self->format.width),
                            pixel * (corner.y + self->format.height), z->last);
    return json_object_set_new(data, "box", box) == 0 &&
           json_object_set(data, "view", self->view) == 0;
}

static cornu_status flush(cn_step *step, void *state)
{
    reporter *self = state;
    json_t *data = cn_digest_json(self->digest);
    json_t *sizes =
        self->sizes && !self->lacks_sizes ? cn_size_overview_json(self->sizes) : json_null();
    const bool written = json_object_set_new(data, "sizes", sizes) == 0 &&
                         (!self->view || add_view(step, self, data)) &&
                         cn_page_write(step->file, data, step->provenance);
    json_decref(data);
    return written ? CORNU_OK : cn_out_of_memory(step->error);
}

static void release(void *state)
{
    reporter *self = state;
    cn_views_clear(&self->views);
    json_decref(self->view);
    free(self->digest);
    cn_size_overview_destroy(self->sizes);
}

// clang-format off
const cornu_descriptor cn_holo_report = {
    .name = "report",
    .reach = CN_REACH_STREAM,
    .inputs = (const cornu_field[]){
        [CN_REPORT_TABLE] = {.name = "particles", .type = CN_TABLE, .use = CN_REQUIRED},
        [CN_REPORT_HOLOGRAM] = {.name = "hologram", .type = CN_IMAGE, .use = CN_CONSTANT},
        [CN_REPORT_BACKGROUND] = {.name = "background", .type = CN_IMAGE, .use = CN_CONSTANT},
        [CN_REPORT_DARK] = {.name = "dark", .type = CN_IMAGE, .use = CN_CONSTANT},
        {0}},
    .parameters = (const cornu_field[]){
        CN_OPTICS_PARAMETERS, CN_PROPAGATION_PARAMETERS, CN_CONTRAST_PARAMETERS, {0}},
    .state_size = sizeof(reporter),
    .prepare = prepare,
    .process = process,
    .flush = flush,
    .release = release,
};
// clang-format on
