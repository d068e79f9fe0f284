/* The `report` of track. */
#include "operation/step.h"
#include "report/digest.h"
#include "report/page.h"

#include <stdlib.h>

typedef struct reporter {
    cn_digest *digest;
} reporter;

static cornu_status prepare(cn_step *step, void *state)
{
    reporter *self = state;
    self->digest = cn_digest_create();
    return self->digest ? CORNU_OK : cn_out_of_memory(step->error);
}

static cornu_status process(cn_step *step, void *state)
{
    return cn_digest_add_tracks(((reporter *)state)->digest, cn_step_input_table(step, 0),
                                step->error);
}

static cornu_status flush(cn_step *step, void *state)
{
    json_t *data = cn_digest_json(((reporter *)state)->digest);
    const bool written = cn_page_write(step->file, data, step->provenance);
    json_decref(data);
    return written ? CORNU_OK : cn_out_of_memory(step->error);
}

static void release(void *state)
{
    free(((reporter *)state)->digest);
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
