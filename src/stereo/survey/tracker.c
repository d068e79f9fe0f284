#include "stereo/survey/tracker.h"

#include <string.h>

cornu_status cn_tracker_parameter(cn_tracker *self, const cn_parameter *parameter, uint32_t *index)
{
    const uint64_t key = CN_KEY(CN_PARAMETER, parameter->is_in_buffer, parameter->is_fixed,
                                parameter->owner, parameter->offset, parameter->shader,
                                cn_hash_bytes(parameter->block, strlen(parameter->block)),
                                cn_hash_bytes(parameter->name, strlen(parameter->name)));
    if (!cn_map_get(&self->state, key)) {
        CN_TRY(cn_list_add(&self->survey->parameters, self->error, *parameter));
        CN_TRY(cn_map_set(&self->state, key, self->survey->parameters.count, self->error));
    }
    *index = (uint32_t)cn_map_get(&self->state, key) - 1;
    return CORNU_OK;
}

void cn_tracker_use(cn_tracker *self, uint32_t index, cn_use use)
{
    cn_upload *upload = &self->survey->uploads.items[index];
    upload->last_frame = (uint32_t)self->survey->frame_ends.count;
    upload->program = use.program;
    if (upload->pass == CN_NO_PASS) {
        upload->first_frame = upload->last_frame;
        upload->draw = (uint32_t)self->survey->draws.count;
    }
    if (use.pass > upload->pass || (use.pass == upload->pass && use.viewport > upload->viewport)) {
        upload->pass = (uint8_t)use.pass;
        upload->viewport = (uint8_t)use.viewport;
    }
}

void cn_tracker_clear(cn_tracker *self)
{
    for (size_t i = 0; i < self->sources.count; i++)
        free(self->sources.items[i].items);
    for (size_t i = 0; i < self->programs.count; i++) {
        free(self->programs.items[i].shaders.items);
        free(self->programs.items[i].slots.items);
        cn_blocks_clear(&self->programs.items[i].blocks);
    }
    for (size_t i = 0; i < self->lists.count; i++)
        free(self->lists.items[i].items);
    free(self->lists.items);
    free(self->contexts.items);
    free(self->bindings.items);
    free(self->block_bindings.items);
    free(self->sketches.items);
    free(self->awaited.items);
    free(self->sources.items);
    free(self->words.items);
    free(self->programs.items);
    free(self->names.items);
    free(self->rows.items);
    free(self->mappings.items);
    cn_map_clear(&self->state);
}
