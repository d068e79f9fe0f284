/* Shaders, programs and their plain uniforms. */
#include "core/text.h"
#include "stereo/survey/tracker.h"

#include <math.h>
#include <string.h>

/* Bits 0 to 4 of glUseProgramStages draw. The next place holds the program that takes uniforms. */
enum { STAGES = 5, ACTIVE_PROGRAM = STAGES };

static cn_gl_program *program_numbered(const cn_tracker *self, uint64_t number)
{
    const uint64_t found = cn_state(self, CN_PROGRAM, self->group, number);
    return found ? &self->programs.items[found - 1] : NULL;
}

static uint32_t index_of(const cn_tracker *self, const cn_gl_program *program)
{
    return (uint32_t)(program - self->programs.items);
}

static cn_gl_program *current_program(const cn_tracker *self, int stage)
{
    const uint64_t number = cn_state(self, CN_CURRENT_PROGRAM, self->context);
    const uint64_t pipeline = cn_state(self, CN_CURRENT_PIPELINE, self->context);
    return program_numbered(
        self, number ? number : cn_state(self, CN_PIPELINE_STAGE, self->context, pipeline, stage));
}

static cornu_status add_source(cn_tracker *self, const cn_trace_event *event, uint64_t shader)
{
    CN_TRY(cn_list_add(&self->sources, self->error, (cn_bytes){0}));
    const cn_trace_value strings = event->arguments[2];
    for (size_t i = 0; strings.type == CN_TRACE_ARRAY && i < strings.count; i++) {
        const cn_trace_value string = cn_trace_element(event, strings, i);
        if (string.type == CN_TRACE_BYTES)
            CN_TRY(cn_bytes_append(&self->sources.items[self->sources.count - 1],
                                   event->bytes + string.offset, string.count, self->error));
    }
    return cn_state_set(self, self->sources.count, CN_SHADER, self->group, shader);
}

static cornu_status add_program(cn_tracker *self, uint64_t number, cn_numbers shaders)
{
    CN_TRY(cn_list_add(&self->programs, self->error,
                       (cn_gl_program){(uint32_t)number, .shaders = shaders}));
    return number ? cn_state_set(self, self->programs.count, CN_PROGRAM, self->group, number)
                  : CORNU_OK;
}

static void detach(cn_gl_program *program, uint64_t shader)
{
    cn_numbers *shaders = &program->shaders;
    for (size_t i = shaders->count; i-- > 0;)
        if (shaders->items[i] == shader)
            shaders->items[i] = shaders->items[--shaders->count];
}

static cornu_status read_source(cn_tracker *self, cn_gl_program *program, cn_bytes source)
{
    cn_tokens *words = &self->words;
    words->count = 0;
    if (source.count > 0) {
        program->shader += cn_hash_bytes(source.items, source.count);
        CN_TRY(cn_glsl_tokens((const char *)source.items, source.count, words, self->error));
    }
    if (words->count == 0)
        return CORNU_OK;
    const cn_token_cursor shader = {words->items, words->items + words->count};
    program->traits |= cn_shader_traits_of(shader);
    return cn_blocks_read(shader, &program->blocks, self->error);
}

/* Linking forgets locations and values, so it makes a new program, which takes over the shaders. */
static cornu_status link_program(cn_tracker *self, cn_gl_program *old)
{
    const cn_numbers shaders = old->shaders;
    const uint32_t number = old->number;
    old->shaders = (cn_numbers){0};
    CN_TRY(add_program(self, number, shaders));
    cn_gl_program *program = &self->programs.items[self->programs.count - 1];
    for (size_t i = 0; i < shaders.count; i++) {
        const uint64_t found = cn_state(self, CN_SHADER, self->group, shaders.items[i]);
        const cn_bytes source = found ? self->sources.items[found - 1] : (cn_bytes){0};
        CN_TRY(read_source(self, program, source));
    }
    return CORNU_OK;
}

/* Of element `index` in an upload of `count`: "m", "m[2]", or in a long array "m[]". */
static void name_element(const cn_tracker *self, const cn_gl_program *program, uint64_t location,
                         size_t index, size_t count, char name[CN_NAME_SIZE])
{
    const uint64_t found = cn_state(self, CN_LOCATION_NAME, index_of(self, program), location);
    cn_name known;
    if (found)
        known = self->names.items[found - 1];
    else
        cn_format(known.text, sizeof known.text, "location %u", (unsigned)location);
    char *open = strchr(known.text, '['), *close = NULL;
    const unsigned long first = open ? strtoul(open + 1, &close, 10) : 0;
    const bool has_index = open && *close == ']';
    if (!has_index && count == 1) {
        cn_format(name, CN_NAME_SIZE, "%s", known.text);
        return;
    }
    char number[24] = "";
    if (first < CN_SHORT_ARRAY && first + count <= CN_SHORT_ARRAY)
        cn_format(number, sizeof number, "%zu", first + index);
    if (has_index)
        *open = '\0';
    cn_format(name, CN_NAME_SIZE, "%s[%s]%s", known.text, number, has_index ? close + 1 : "");
}

static cornu_status hold_upload(cn_tracker *self, cn_gl_program *program, uint64_t location,
                                cn_upload upload)
{
    const cn_gl_binding binding = {(uint32_t)self->survey->uploads.count, 0, (uint32_t)location};
    const uint64_t key = CN_KEY(CN_LOCATION_SLOT, index_of(self, program), location);
    const uint64_t slot = cn_map_get(&self->state, key);
    CN_TRY(cn_list_add(&self->survey->uploads, self->error, upload));
    if (slot) {
        program->slots.items[slot - 1] = binding;
        return CORNU_OK;
    }
    CN_TRY(cn_list_add(&program->slots, self->error, binding));
    return cn_map_set(&self->state, key, program->slots.count, self->error);
}

static cornu_status set_uniform(cn_tracker *self, const cn_trace_event *event)
{
    const cn_gl_function *function = &event->function;
    if (function->columns == 0)
        return CORNU_OK;
    const bool as_vectors = function->columns == 1;
    const int first = function->is_direct;
    cn_gl_program *program = function->is_direct ? program_numbered(self, cn_argument(event, 0))
                                                 : current_program(self, ACTIVE_PROGRAM);
    const uint64_t location = cn_argument(event, first);
    const cn_trace_value values = event->arguments[first + (as_vectors ? 2 : 3)];
    const bool is_double = values.type == CN_TRACE_DOUBLES;
    if (!program || (int64_t)location < 0 || (!is_double && values.type != CN_TRACE_FLOATS) ||
        (as_vectors && values.count != 16))
        return CORNU_OK;
    cn_parameter parameter = {.owner = program->number,
                              .shader = program->shader,
                              .columns = as_vectors ? 4 : function->columns,
                              .rows = function->rows};
    const cn_matrix_storage storage = {1 + (is_double ? sizeof(double) : sizeof(float)), is_double,
                                       !as_vectors && cn_argument(event, first + 2)};
    const bool is_square = parameter.columns == 4 && parameter.rows == 4;
    const size_t count = is_square ? values.count / 16 : 1;
    for (size_t i = 0; i < count; i++) {
        cn_upload upload = {event->call, (uint32_t)(values.offset + i * 16 * storage.stride),
                            .storage = storage, .is_vectors = as_vectors};
        if (is_square)
            upload.shape = cn_matrix_shape_of(event->bytes + upload.offset, storage);
        /* Four vectors are a matrix only if they look like a projection. */
        if (as_vectors && isnan(upload.shape.depth_gain))
            break;
        name_element(self, program, location, i, count, parameter.name);
        CN_TRY(cn_tracker_parameter(self, &parameter, &upload.parameter));
        if (is_square)
            CN_TRY(hold_upload(self, program, location + i, upload));
    }
    return CORNU_OK;
}

static cornu_status name_block(cn_tracker *self, cn_gl_program *program, uint32_t index,
                               const cn_name *name)
{
    cn_block *block = cn_blocks_find(&program->blocks, name->text);
    if (index == UINT32_MAX) {
        if (block)
            block->is_unused = true;
        return CORNU_OK;
    }
    if (!block) {
        CN_TRY(cn_list_add(&program->blocks, self->error, (cn_block){.binding = -1}));
        block = &program->blocks.items[program->blocks.count - 1];
        memcpy(block->name, name->text, sizeof block->name);
    }
    return cn_state_set(self, (uint64_t)(block - program->blocks.items) + 1, CN_BLOCK_AT_INDEX,
                        index_of(self, program), index);
}

static cornu_status bind_block(cn_tracker *self, cn_gl_program *program, uint32_t index,
                               uint32_t binding)
{
    const uint64_t key = CN_KEY(CN_BLOCK_AT_INDEX, index_of(self, program), index);
    if (!cn_map_get(&self->state, key)) {
        cn_name name = {""};
        cn_format(name.text, sizeof name.text, "block %u", index);
        CN_TRY(name_block(self, program, index, &name));
    }
    const uint64_t found = cn_map_get(&self->state, key);
    if (found)
        program->blocks.items[found - 1].binding = binding;
    return CORNU_OK;
}

static cornu_status change_program(cn_tracker *self, const cn_trace_event *event)
{
    cn_gl_program *program = program_numbered(self, cn_argument(event, 0));
    const uint32_t second = (uint32_t)cn_argument(event, 1);
    const cn_gl_action action = event->function.action;
    if (!program)
        return CORNU_OK;
    if (action == CN_GL_LINK_PROGRAM)
        return link_program(self, program);
    if (action == CN_GL_BLOCK_BINDING)
        return bind_block(self, program, second, (uint32_t)cn_argument(event, 2));
    detach(program, second);
    return action == CN_GL_ATTACH_SHADER ? cn_list_add(&program->shaders, self->error, second)
                                         : CORNU_OK;
}

cornu_status cn_programs_follow(cn_tracker *self, const cn_trace_event *event)
{
    const uint64_t first = cn_argument(event, 0), second = cn_argument(event, 1);
    switch (event->function.action) {
    case CN_GL_UNIFORM:
        return set_uniform(self, event);
    case CN_GL_SHADER_SOURCE:
        return add_source(self, event, first);
    case CN_GL_CREATE_SHADER_PROGRAM: /* its shader has no number, so 0 serves */
        return add_source(self, event, 0);
    case CN_GL_ATTACH_SHADER:
    case CN_GL_DETACH_SHADER:
    case CN_GL_LINK_PROGRAM:
    case CN_GL_BLOCK_BINDING:
        return change_program(self, event);
    case CN_GL_USE_PROGRAM:
        return cn_state_set(self, first, CN_CURRENT_PROGRAM, self->context);
    case CN_GL_BIND_PIPELINE:
        return cn_state_set(self, first, CN_CURRENT_PIPELINE, self->context);
    case CN_GL_ACTIVE_PROGRAM:
        return cn_state_set(self, second, CN_PIPELINE_STAGE, self->context, first, ACTIVE_PROGRAM);
    case CN_GL_USE_STAGES:
        for (int stage = 0; stage < STAGES; stage++)
            if (second >> stage & 1)
                CN_TRY(cn_state_set(self, cn_argument(event, 2), CN_PIPELINE_STAGE, self->context,
                                    first, stage));
        return CORNU_OK;
    default:
        return CORNU_OK;
    }
}

cornu_status cn_programs_learn(cn_tracker *self, const cn_answer *answer)
{
    const cn_gl_action action = answer->function.action;
    if (action == CN_GL_CREATE_PROGRAM || action == CN_GL_CREATE_SHADER_PROGRAM) {
        CN_TRY(add_program(self, answer->result, (cn_numbers){0}));
        cn_gl_program *created = &self->programs.items[self->programs.count - 1];
        if (action == CN_GL_CREATE_PROGRAM)
            return CORNU_OK;
        CN_TRY(cn_list_add(&created->shaders, self->error, 0));
        return link_program(self, created);
    }
    /* The functions for any resource have its kind as their second argument. */
    enum { UNIFORM_RESOURCE = 0x92E1, BLOCK_RESOURCE = 0x92E2 };
    const uint64_t resource = answer->function.argument == 2 ? answer->arguments[1] : 0;
    cn_gl_program *program = program_numbered(self, answer->arguments[0]);
    if (program && action == CN_GL_BLOCK_NAME)
        return name_block(self, program, (uint32_t)answer->arguments[1], &answer->name);
    if (program && action == CN_GL_BLOCK_INDEX && (!resource || resource == BLOCK_RESOURCE))
        return name_block(self, program, (uint32_t)answer->result, &answer->name);
    if (!program || action != CN_GL_UNIFORM_LOCATION || (resource && resource != UNIFORM_RESOURCE))
        return CORNU_OK;
    const uint64_t key = CN_KEY(CN_LOCATION_NAME, index_of(self, program), answer->result);
    if (cn_map_get(&self->state, key))
        return CORNU_OK;
    CN_TRY(cn_list_add(&self->names, self->error, answer->name));
    return cn_map_set(&self->state, key, self->names.count, self->error);
}

cornu_status cn_programs_draw(cn_tracker *self, cn_use use, cn_draw *draw, cn_shader_traits *traits)
{
    const int stages = cn_state(self, CN_CURRENT_PROGRAM, self->context) ? 1 : STAGES;
    for (int stage = 0; stage < stages; stage++) {
        const cn_gl_program *program = current_program(self, stage);
        if (!program)
            continue;
        /* One that came as a binary is taken to place its own vertices. */
        *traits |= program->shader ? program->traits : CN_PLACES_VERTICES;
        if (!draw->program) {
            draw->program = program->number;
            draw->shader = program->shader;
        }
        use.program = index_of(self, program);
        for (size_t i = 0; i < program->slots.count; i++) {
            cn_gl_binding binding = program->slots.items[i];
            binding.owner = stages > 1 ? program->number : 0;
            cn_tracker_use(self, binding.upload, use);
            CN_TRY(cn_list_add(&self->bindings, self->error, binding));
        }
        CN_TRY(cn_buffers_draw(self, &program->blocks, use));
    }
    return CORNU_OK;
}
