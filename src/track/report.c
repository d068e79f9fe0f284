/* The `report` of track. */
#include "operation/step.h"
#include "report/digest.h"
#include "report/page.h"
#include "track/motion/overview.h"

#include <stdlib.h>

typedef struct reporter {
    cn_digest *digest;
    json_t *motion;
} reporter;

static cornu_status prepare(cn_step *step, void *state)
{
    reporter *self = state;
    self->digest = cn_digest_create();
    self->motion = json_object();
    return self->digest && self->motion ? CORNU_OK : cn_out_of_memory(step->error);
}

static cornu_status process(cn_step *step, void *state)
{
    const reporter *self = state;
    const cornu_table *tracks = cn_step_input_table(step, 0);
    CN_TRY(cn_digest_add_tracks(self->digest, tracks, step->error));
    return cn_motion_overview(step->device->pool, tracks, self->motion, step->error);
}

static cornu_status flush(cn_step *step, void *state)
{
    const reporter *self = state;
    json_t *data = cn_digest_json(self->digest);
    json_object_set(data, "motion", self->motion);
    const bool written = cn_page_write(step->file, data, step->provenance);
    json_decref(data);
    return written ? CORNU_OK : cn_out_of_memory(step->error);
}

static void release(void *state)
{
    reporter *self = state;
    free(self->digest);
    json_decref(self->motion);
}

const cornu_descriptor cn_track_report = {
    .name = "report",
    .reach = CN_REACH_STREAM,
    .inputs = (const cornu_field[]){{.name = "tracks", .type = CN_TABLE, .use = CN_REQUIRED}, {0}},
    .state_size = sizeof(reporter),
    .prepare = prepare,
    .process = process,
    .flush = flush,
    .release = release,
};
