/* Uniform buffers. Which of their bytes are a matrix shows only when a program draws with them, so
 * each row of 16 bytes remembers the call that wrote it. */
#include "stereo/survey/tracker.h"

#include <math.h>
#include <string.h>

enum {
    ROW_BYTES = 16,
    /* More than this at once is taken for geometry, in a buffer that has held no uniforms. */
    LARGEST_UNKNOWN_WRITE = 1 << 20,
    SCANNED_BYTES = 1024 /* of a block whose layout is unknown */
};

static uint64_t buffer_of(const cn_tracker *self, bool is_direct, uint64_t first_argument)
{
    return is_direct ? first_argument
                     : cn_state(self, CN_BOUND_BUFFER, self->context, first_argument);
}

/* NULL unless it was written since the buffer was allocated. */
static cn_buffer_row *find_row(const cn_tracker *self, uint64_t buffer, uint64_t offset,
                               uint64_t allocating_call)
{
    const uint64_t found = cn_state(self, CN_BUFFER_ROW, self->group, buffer, offset);
    cn_buffer_row *row = found ? &self->rows.items[found - 1] : NULL;
    return row && row->arrival >= allocating_call ? row : NULL;
}

static cornu_status store_row(cn_tracker *self, uint64_t group, uint64_t buffer, uint64_t offset,
                              cn_buffer_row row)
{
    const uint64_t key = CN_KEY(CN_BUFFER_ROW, group, buffer, offset);
    const uint64_t found = cn_map_get(&self->state, key);
    if (found) {
        self->rows.items[found - 1] = row;
        return CORNU_OK;
    }
    CN_TRY(cn_list_add(&self->rows, self->error, row));
    return cn_map_set(&self->state, key, self->rows.count, self->error);
}

static cornu_status write_rows(cn_tracker *self, const cn_trace_event *event, cn_trace_value data,
                               uint64_t group, uint64_t buffer, uint64_t offset)
{
    const bool as_geometry = data.count > LARGEST_UNKNOWN_WRITE ||
                             cn_argument(event, 0) == CN_GL_ARRAY_BUFFER ||
                             cn_argument(event, 0) == CN_GL_ELEMENT_ARRAY_BUFFER;
    if (data.type != CN_TRACE_BYTES ||
        (as_geometry && !cn_state(self, CN_HOLDS_UNIFORMS, group, buffer)))
        return CORNU_OK;
    CN_TRY(cn_state_set(self, event->call, CN_LAST_WRITE, group, buffer));
    for (size_t at = (0 - offset) % ROW_BYTES; at + ROW_BYTES <= data.count; at += ROW_BYTES) {
        cn_buffer_row row = {
            .call = event->call, .offset = (uint32_t)(data.offset + at), .arrival = event->call};
        memcpy(row.bytes, event->bytes + data.offset + at, ROW_BYTES);
        CN_TRY(store_row(self, group, buffer, offset + at, row));
    }
    return CORNU_OK;
}

/* A copied row is still changed in the call that first wrote it. */
static cornu_status copy_rows(cn_tracker *self, const cn_trace_event *event)
{
    const uint64_t source = buffer_of(self, event->function.is_direct, cn_argument(event, 0));
    const uint64_t target = buffer_of(self, event->function.is_direct, cn_argument(event, 1));
    const uint64_t from = cn_argument(event, 2), to = cn_argument(event, 3);
    const uint64_t size = cn_argument(event, 4);
    if (size > LARGEST_UNKNOWN_WRITE || !cn_state(self, CN_LAST_WRITE, self->group, source))
        return CORNU_OK;
    const uint64_t allocating_call = cn_state(self, CN_LAST_ALLOCATION, self->group, source);
    for (uint64_t at = (0 - to) % ROW_BYTES; at + ROW_BYTES <= size; at += ROW_BYTES) {
        const cn_buffer_row *original = find_row(self, source, from + at, allocating_call);
        if (!original)
            continue;
        cn_buffer_row row = *original;
        row.arrival = event->call;
        CN_TRY(store_row(self, self->group, target, to + at, row));
    }
    return cn_state_set(self, event->call, CN_LAST_WRITE, self->group, target);
}

/* Addresses are used again, so of the mappings that hold this one the latest counts. */
static cornu_status write_mapped(cn_tracker *self, const cn_trace_event *event)
{
    const uint64_t address = cn_argument(event, 0);
    const cn_mapping *best = NULL;
    for (size_t i = 0; i < self->mappings.count; i++) {
        const cn_mapping *mapping = &self->mappings.items[i];
        if (address - mapping->address < mapping->size && (!best || mapping->call > best->call))
            best = mapping;
    }
    return best && !best->is_geometry
               ? write_rows(self, event, event->arguments[1], best->group, best->buffer,
                            best->offset + (address - best->address))
               : CORNU_OK;
}

static cornu_status bind_range(cn_tracker *self, uint64_t binding, uint64_t buffer, uint64_t offset)
{
    CN_TRY(cn_state_set(self, buffer, CN_BLOCK_BUFFER, self->context, binding));
    CN_TRY(cn_state_set(self, offset, CN_BLOCK_OFFSET, self->context, binding));
    return cn_state_set(self, true, CN_HOLDS_UNIFORMS, self->group, buffer);
}

static cornu_status bind_several(cn_tracker *self, const cn_trace_event *event)
{
    const cn_trace_value buffers = event->arguments[3], offsets = event->arguments[4];
    for (size_t i = 0; buffers.type == CN_TRACE_ARRAY && i < buffers.count; i++)
        CN_TRY(bind_range(self, cn_argument(event, 1) + i,
                          (uint64_t)cn_trace_element(event, buffers, i).integer,
                          (uint64_t)cn_trace_element(event, offsets, i).integer));
    return CORNU_OK;
}

cornu_status cn_buffers_follow(cn_tracker *self, const cn_trace_event *event)
{
    const uint64_t target = cn_argument(event, 0), second = cn_argument(event, 1);
    const bool is_direct = event->function.is_direct;
    switch (event->function.action) {
    case CN_GL_BIND_BUFFER:
        if (target == CN_GL_UNIFORM_BUFFER)
            CN_TRY(cn_state_set(self, true, CN_HOLDS_UNIFORMS, self->group, second));
        return cn_state_set(self, second, CN_BOUND_BUFFER, self->context, target);
    case CN_GL_BIND_BUFFER_RANGE:
        if (target == CN_GL_UNIFORM_BUFFER)
            CN_TRY(bind_range(self, second, cn_argument(event, 2), cn_argument(event, 3)));
        return cn_state_set(self, cn_argument(event, 2), CN_BOUND_BUFFER, self->context, target);
    case CN_GL_BIND_BUFFERS:
        return target == CN_GL_UNIFORM_BUFFER ? bind_several(self, event) : CORNU_OK;
    case CN_GL_BUFFER_DATA: {
        const uint64_t buffer = buffer_of(self, is_direct, target);
        CN_TRY(cn_state_set(self, event->call, CN_LAST_ALLOCATION, self->group, buffer));
        CN_TRY(cn_state_set(self, second, CN_BUFFER_SIZE, self->group, buffer));
        return write_rows(self, event, event->arguments[2], self->group, buffer, 0);
    }
    case CN_GL_BUFFER_SUB_DATA:
        return write_rows(self, event, event->arguments[3], self->group,
                          buffer_of(self, is_direct, target), second);
    case CN_GL_COPY_BUFFER:
        return copy_rows(self, event);
    case CN_GL_MEMCPY:
        return write_mapped(self, event);
    default:
        return CORNU_OK;
    }
}

cornu_status cn_buffers_learn(cn_tracker *self, const cn_answer *answer)
{
    const bool is_range = answer->function.action == CN_GL_MAP_BUFFER_RANGE;
    if (!is_range && answer->function.action != CN_GL_MAP_BUFFER)
        return CORNU_OK;
    const uint64_t target = answer->arguments[0];
    const uint64_t buffer = buffer_of(self, answer->function.is_direct, target);
    const cn_mapping mapping = {
        .group = self->group,
        .buffer = buffer,
        .address = answer->result,
        .offset = is_range ? answer->arguments[1] : 0,
        .size =
            is_range ? answer->arguments[2] : cn_state(self, CN_BUFFER_SIZE, self->group, buffer),
        .call = answer->call,
        .is_geometry = (target == CN_GL_ARRAY_BUFFER || target == CN_GL_ELEMENT_ARRAY_BUFFER) &&
                       !cn_state(self, CN_HOLDS_UNIFORMS, self->group, buffer)};
    const uint64_t found = cn_state(self, CN_MAPPING, self->group, buffer);
    if (found) {
        self->mappings.items[found - 1] = mapping;
        return CORNU_OK;
    }
    CN_TRY(cn_list_add(&self->mappings, self->error, mapping));
    return cn_state_set(self, self->mappings.count, CN_MAPPING, self->group, buffer);
}

/* A block as a draw call finds it. */
typedef struct bound_block {
    const cn_block *block;
    size_t index; /* among the program's */
    uint64_t buffer, offset, allocating_call;
    cn_use use;
} bound_block;

static cn_buffer_row *row_at(const cn_tracker *self, const bound_block *bound, uint64_t offset)
{
    return find_row(self, bound->buffer, bound->offset + offset, bound->allocating_call);
}

/* False unless one call wrote it whole. */
static bool read_upload(const cn_tracker *self, const bound_block *bound, const cn_member *member,
                        cn_upload *upload)
{
    const uint8_t stride = member->is_double ? sizeof(double) : sizeof(float);
    uint8_t bytes[16 * sizeof(double) / ROW_BYTES][ROW_BYTES];
    for (uint32_t i = 0; i < 16U * stride / ROW_BYTES; i++) {
        const cn_buffer_row *row = row_at(self, bound, member->offset + i * ROW_BYTES);
        if (row && i == 0)
            *upload = (cn_upload){row->call, row->offset};
        if (!row || row->call != upload->call || row->offset != upload->offset + i * ROW_BYTES)
            return false;
        memcpy(bytes[i], row->bytes, ROW_BYTES);
    }
    upload->storage = (cn_matrix_storage){stride, member->is_double, member->is_row_major};
    upload->shape = cn_matrix_shape_of((const uint8_t *)bytes, upload->storage);
    return true;
}

static cornu_status use_member(cn_tracker *self, const bound_block *bound, const cn_member *member)
{
    cn_buffer_row *row = row_at(self, bound, member->offset);
    if (row && !row->upload) {
        cn_parameter parameter = {true,
                                  false,
                                  (uint32_t)bound->buffer,
                                  member->first_offset,
                                  .columns = member->columns,
                                  .rows = member->rows};
        memcpy(parameter.block, bound->block->name, CN_NAME_SIZE);
        memcpy(parameter.name, member->name, CN_NAME_SIZE);
        cn_upload upload = {0};
        const bool is_usable =
            member->columns == 4 && member->rows == 4 && read_upload(self, bound, member, &upload);
        if (!bound->block->has_layout && (!is_usable || isnan(upload.shape.depth_gain)))
            return CORNU_OK;
        CN_TRY(cn_tracker_parameter(self, &parameter, &upload.parameter));
        if (!is_usable)
            return CORNU_OK;
        CN_TRY(cn_list_add(&self->survey->uploads, self->error, upload));
        row->upload = (uint32_t)self->survey->uploads.count;
    }
    if (!row)
        return CORNU_OK;
    cn_tracker_use(self, row->upload - 1, bound->use);
    const cn_gl_binding binding = {row->upload - 1, (uint32_t)bound->buffer,
                                   (uint32_t)bound->offset + member->offset};
    return member->offset == member->first_offset
               ? cn_list_add(&self->block_bindings, self->error, binding)
               : CORNU_OK;
}

/* Without a layout, whatever looks like a projection is taken for one. */
static cornu_status read_block(cn_tracker *self, const bound_block *bound)
{
    const cn_block *block = bound->block;
    /* A block may hold hundreds of matrices, and most draw calls use it as the last one did. */
    const cn_use use = bound->use;
    const uint64_t circumstances = CN_KEY(bound->buffer, bound->offset,
                                          cn_state(self, CN_LAST_WRITE, self->group, bound->buffer),
                                          self->survey->frame_ends.count, use.pass, use.viewport);
    if (cn_state(self, CN_LAST_BLOCK_USE, use.program, bound->index) == circumstances)
        return CORNU_OK;
    CN_TRY(cn_state_set(self, circumstances, CN_LAST_BLOCK_USE, use.program, bound->index));
    const uint64_t first = self->block_bindings.count;
    for (size_t i = 0; i < block->members.count; i++)
        CN_TRY(use_member(self, bound, &block->members.items[i]));
    for (uint32_t offset = 0; !block->has_layout && offset < SCANNED_BYTES; offset += ROW_BYTES)
        CN_TRY(use_member(self, bound, &(cn_member){"", offset, offset, 4, 4}));
    return cn_state_set(self, first << 32 | self->block_bindings.count, CN_LAST_BLOCK_BINDINGS,
                        use.program, bound->index);
}

static cornu_status use_block(cn_tracker *self, const bound_block *bound)
{
    CN_TRY(read_block(self, bound));
    const uint64_t range = cn_state(self, CN_LAST_BLOCK_BINDINGS, bound->use.program, bound->index);
    for (size_t i = range >> 32; i < (uint32_t)range; i++)
        CN_TRY(cn_list_add(&self->bindings, self->error, self->block_bindings.items[i]));
    return CORNU_OK;
}

cornu_status cn_buffers_draw(cn_tracker *self, const cn_uniform_blocks *blocks, cn_use use)
{
    /* A block starts with binding 0. If another was put there, it is more likely unused. */
    bool zero_is_taken = false;
    for (size_t i = 0; i < blocks->count; i++)
        zero_is_taken |= blocks->items[i].binding == 0 && !blocks->items[i].is_unused;
    for (size_t i = 0; i < blocks->count; i++) {
        const cn_block *block = &blocks->items[i];
        const uint64_t binding = block->binding < 0 ? 0 : (uint64_t)block->binding;
        const uint64_t buffer = cn_state(self, CN_BLOCK_BUFFER, self->context, binding);
        const bound_block bound = {block,
                                   i,
                                   buffer,
                                   cn_state(self, CN_BLOCK_OFFSET, self->context, binding),
                                   cn_state(self, CN_LAST_ALLOCATION, self->group, buffer),
                                   use};
        if (buffer && !block->is_unused && !(block->binding < 0 && zero_is_taken))
            CN_TRY(use_block(self, &bound));
    }
    return CORNU_OK;
}
