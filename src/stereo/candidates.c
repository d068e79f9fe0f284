#include "stereo/candidates.h"

#include "core/arithmetic.h"

#include <string.h>

typedef struct lister {
    const cn_survey *survey;
    cn_candidates *list;
    cn_map twins, groups, candidates;
    cn_error *error;
} lister;

/* Equal for the same matrix in other buffers, or in other programs of the same sources. */
static uint64_t twin_key(const cn_parameter *parameter)
{
    return CN_KEY(parameter->offset, parameter->shader,
                  cn_hash_bytes(parameter->block, strlen(parameter->block)),
                  cn_hash_bytes(parameter->name, strlen(parameter->name)));
}

static cornu_status count_twins(lister *self)
{
    for (size_t i = 0; i < self->survey->parameters.count; i++) {
        const cn_parameter *parameter = &self->survey->parameters.items[i];
        const uint64_t key = twin_key(parameter);
        if (parameter->is_in_buffer || parameter->shader)
            CN_TRY(cn_map_set(&self->twins, key, cn_map_get(&self->twins, key) + 1, self->error));
    }
    return CORNU_OK;
}

static cornu_status add_group(lister *self, uint32_t index, cn_upload_kind kind)
{
    cn_candidates *list = self->list;
    const cn_parameter *parameter = &self->survey->parameters.items[index];
    const bool is_one_of_many = cn_map_get(&self->twins, twin_key(parameter)) > CN_SHORT_ARRAY;
    const uint64_t key = CN_KEY(is_one_of_many ? twin_key(parameter) : index, kind.is_perspective,
                                kind.pass, kind.viewport);
    if (!cn_map_get(&self->candidates, key)) {
        CN_TRY(cn_list_add(list, self->error, (cn_candidate){index, kind}));
        CN_TRY(cn_map_set(&self->candidates, key, list->count, self->error));
    }
    const uint32_t candidate = (uint32_t)cn_map_get(&self->candidates, key) - 1;
    list->items[candidate].groups++;
    return cn_list_add(&list->groups, self->error, (cn_group){index, candidate, kind});
}

static cornu_status sort_uploads(lister *self)
{
    cn_candidates *list = self->list;
    CN_TRY(count_twins(self));
    for (size_t i = 0; i < self->survey->uploads.count; i++) {
        const cn_upload *upload = &self->survey->uploads.items[i];
        cn_upload_kind kind = {0};
        if (upload->shape.is_perspective)
            kind = (cn_upload_kind){true, upload->pass, upload->viewport};
        const uint64_t key = CN_KEY(upload->parameter, kind.pass, kind.viewport);
        if (!cn_map_get(&self->groups, key)) {
            CN_TRY(add_group(self, upload->parameter, kind));
            CN_TRY(cn_map_set(&self->groups, key, list->groups.count, self->error));
        }
        const uint32_t candidate = list->groups.items[cn_map_get(&self->groups, key) - 1].candidate;
        list->items[candidate].uploads++;
        CN_TRY(cn_list_add(&list->of_upload, self->error, candidate));
    }
    return CORNU_OK;
}

/* Chooses frames, and takes a vote on which way round the shader multiplies. */
static cornu_status summarise(const cn_survey *survey, cn_candidates *list, cn_error *error)
{
    struct tally {
        size_t seen;
        double for_transposed;
    } *tallies = calloc(list->count + 1, sizeof *tallies);
    if (!tallies)
        return cn_out_of_memory(error);
    for (size_t i = 0; i < list->of_upload.count; i++) {
        const cn_upload *upload = &survey->uploads.items[i];
        cn_candidate *candidate = &list->items[list->of_upload.items[i]];
        struct tally *tally = &tallies[list->of_upload.items[i]];
        candidate->frames[0] = CN_MAX(candidate->frames[0], upload->last_frame);
        if (tally->seen == candidate->uploads / 2)
            candidate->frames[1] = (upload->first_frame + upload->last_frame) / 2;
        if (tally->seen++ == 0)
            candidate->frames[2] = upload->first_frame;
        tally->for_transposed +=
            (upload->shape.is_transposed ? 1 : -1) * (upload->shape.is_certain ? 1e6 : 1);
        candidate->is_transposed = tally->for_transposed > 0;
        candidate->is_certain |= upload->shape.is_certain;
    }
    free(tallies);
    return CORNU_OK;
}

cornu_status cn_candidates_list(const cn_survey *survey, cn_candidates *candidates, cn_error *error)
{
    lister self = {survey, candidates, .error = error};
    const cornu_status status = sort_uploads(&self);
    cn_map_clear(&self.twins);
    cn_map_clear(&self.groups);
    cn_map_clear(&self.candidates);
    return status == CORNU_OK ? summarise(survey, candidates, error) : status;
}

void cn_candidates_clear(cn_candidates *candidates)
{
    free(candidates->items);
    free(candidates->groups.items);
    free(candidates->of_upload.items);
    *candidates = (cn_candidates){0};
}
