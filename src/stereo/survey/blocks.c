#include "stereo/survey/blocks.h"

#include "core/arithmetic.h"
#include "core/text.h"

#include <string.h>

enum { VECTOR_BYTES = 16, LARGEST_BLOCK = 1 << 20, MOST_MEMBERS = 1 << 14 };

/* A size of 0 means that it is not understood. */
typedef struct glsl_type {
    uint32_t size, alignment;
    uint8_t columns, rows;
    bool is_double;
    size_t first_member, member_count; /* the matrices in a structure */
} glsl_type;

typedef struct qualifiers {
    int64_t binding, offset;
    bool is_row_major, is_uniform, is_constant;
} qualifiers;

typedef struct parser {
    cn_token_cursor at;
    cn_map constants, structure_names;
    CN_LIST(glsl_type) structures;
    cn_members members; /* of all structures and blocks so far */
    cn_error *error;
} parser;

static bool at_end(const parser *self)
{
    return self->at.next == self->at.end;
}

static void read_layout(parser *self, qualifiers *found)
{
    while (!at_end(self) && !cn_token_accept(&self->at, ")")) {
        const cn_token word = cn_token_take(&self->at);
        const int32_t value =
            cn_token_accept(&self->at, "=") ? cn_glsl_evaluate(&self->at, &self->constants) : -1;
        if (cn_token_is(word, "binding"))
            found->binding = value;
        else if (cn_token_is(word, "offset"))
            found->offset = value;
        else if (cn_token_is(word, "row_major") || cn_token_is(word, "column_major"))
            found->is_row_major = *word.text == 'r';
    }
}

static qualifiers read_qualifiers(parser *self, bool is_row_major)
{
    qualifiers found = {-1, -1, is_row_major};
    for (cn_token_cursor *at = &self->at;;)
        if (cn_token_accept(at, "layout"))
            read_layout(self, &found);
        else if (cn_token_accept(at, "uniform"))
            found.is_uniform = true;
        else if (cn_token_accept(at, "const"))
            found.is_constant = true;
        else if (!cn_token_accept(at, "highp") && !cn_token_accept(at, "mediump") &&
                 !cn_token_accept(at, "lowp"))
            return found;
}

static uint8_t count_in(char digit)
{
    return digit >= '2' && digit <= '4' ? (uint8_t)(digit - '0') : 0;
}

static glsl_type type_named(const parser *self, cn_token word, bool is_row_major)
{
    const uint64_t structure = cn_map_get(&self->structure_names, cn_token_key(word));
    if (structure)
        return self->structures.items[structure - 1];
    if (cn_token_is(word, "float") || cn_token_is(word, "int") || cn_token_is(word, "uint") ||
        cn_token_is(word, "bool"))
        return (glsl_type){4, 4};
    if (cn_token_is(word, "double"))
        return (glsl_type){8, 8, .is_double = true};
    const bool is_double = word.length > 0 && *word.text == 'd';
    const uint32_t number = is_double ? sizeof(double) : sizeof(float);
    if (is_double)
        word = (cn_token){word.text + 1, word.length - 1};
    if (word.length < 4)
        return (glsl_type){0};
    const uint8_t rows = count_in(word.text[word.length - 1]), columns = count_in(word.text[3]);
    if (word.length <= 5 && strncmp(word.text + word.length - 4, "vec", 3) == 0)
        return (glsl_type){number * rows, number * CN_ROUND_UP(rows, 2U), .is_double = is_double};
    if (strncmp(word.text, "mat", 3) != 0 || !rows || !columns)
        return (glsl_type){0};
    const uint32_t stride = CN_ROUND_UP(number * (is_row_major ? columns : rows), VECTOR_BYTES);
    return (glsl_type){stride * (is_row_major ? rows : columns), stride, columns, rows, is_double};
}

/* Multiplies `count`, which is 0 for what is not an array. False if a length is not understood. */
static bool read_dimensions(parser *self, int64_t *count)
{
    while (cn_token_accept(&self->at, "[")) {
        *count = CN_MAX(*count, 1) * cn_glsl_evaluate(&self->at, &self->constants);
        if (!cn_token_accept(&self->at, "]") || *count < 1 || *count > LARGEST_BLOCK / VECTOR_BYTES)
            return false;
    }
    return true;
}

/* `field` has the name, place and order of one element of the type. */
static cornu_status add_matrices(parser *self, cn_member field, glsl_type type)
{
    field.columns = type.columns;
    field.rows = type.rows;
    field.is_double = type.is_double;
    if (type.columns)
        return cn_list_add(&self->members, self->error, field);
    for (size_t i = 0; i < type.member_count && self->members.count < MOST_MEMBERS; i++) {
        const cn_member inner = self->members.items[type.first_member + i];
        cn_member added = inner;
        cn_format(added.name, sizeof added.name, "%s.%s", field.name, inner.name);
        added.offset += field.offset;
        added.first_offset += field.first_offset;
        added.is_row_major |= field.is_row_major;
        CN_TRY(cn_list_add(&self->members, self->error, added));
    }
    return CORNU_OK;
}

static cornu_status place_field(parser *self, cn_token name, glsl_type type, int64_t count,
                                qualifiers declared, uint32_t *end)
{
    /* Shaders that were translated from HLSL keep a matrix as four vectors. */
    if (count == 4 && type.size == VECTOR_BYTES && !type.is_double && type.member_count == 0) {
        type = (glsl_type){4 * VECTOR_BYTES, VECTOR_BYTES, 4, 4};
        count = 0;
    }
    const uint32_t alignment = count ? CN_MAX(type.alignment, VECTOR_BYTES) : type.alignment;
    const uint32_t stride = count ? CN_ROUND_UP(type.size, alignment) : type.size;
    const int64_t start = declared.offset >= 0 ? declared.offset : CN_ROUND_UP(*end, alignment);
    const int64_t after = start + stride * CN_MAX(count, 1);
    *end = (uint32_t)CN_MIN(after, LARGEST_BLOCK);
    const bool holds_matrices = after < LARGEST_BLOCK && (type.columns || type.member_count);
    for (int64_t i = 0;
         holds_matrices && i < CN_MAX(count, 1) && self->members.count < MOST_MEMBERS; i++) {
        cn_member field = {.offset = (uint32_t)(start + i * stride),
                           .is_row_major = declared.is_row_major};
        field.first_offset = count > CN_SHORT_ARRAY ? (uint32_t)start : field.offset;
        char index[24] = "[]";
        if (count <= CN_SHORT_ARRAY)
            cn_format(index, sizeof index, "[%d]", (int)i);
        cn_format(field.name, sizeof field.name, "%.*s%s", (int)name.length, name.text,
                  count ? index : "");
        CN_TRY(add_matrices(self, field, type));
    }
    return CORNU_OK;
}

/* From after the opening brace. Stops early at what it does not understand. */
static cornu_status read_fields(parser *self, bool is_row_major, glsl_type *whole)
{
    *whole = (glsl_type){.alignment = VECTOR_BYTES, .first_member = self->members.count};
    uint32_t end = 0;
    while (!cn_token_accept(&self->at, "}")) {
        const qualifiers declared = read_qualifiers(self, is_row_major);
        const glsl_type type = type_named(self, cn_token_take(&self->at), declared.is_row_major);
        int64_t shared_count = 0;
        if (type.size == 0 || !read_dimensions(self, &shared_count))
            return CORNU_OK;
        whole->alignment = CN_MAX(whole->alignment, type.alignment);
        do {
            const cn_token name = cn_token_take(&self->at);
            int64_t count = shared_count;
            if (!read_dimensions(self, &count))
                return CORNU_OK;
            CN_TRY(place_field(self, name, type, count, declared, &end));
        } while (cn_token_accept(&self->at, ","));
        if (!cn_token_accept(&self->at, ";"))
            return CORNU_OK;
    }
    whole->size = CN_ROUND_UP(end, whole->alignment);
    whole->member_count = self->members.count - whole->first_member;
    return CORNU_OK;
}

static cornu_status read_block(parser *self, cn_token name, qualifiers declared,
                               cn_uniform_blocks *blocks)
{
    glsl_type fields;
    CN_TRY(read_fields(self, declared.is_row_major, &fields));
    self->members.count = fields.first_member;
    cn_block block = {.binding = declared.binding, .has_layout = fields.size > 0};
    cn_format(block.name, sizeof block.name, "%.*s", (int)name.length, name.text);
    if (cn_blocks_find(blocks, block.name))
        return CORNU_OK;
    CN_TRY(cn_list_add(blocks, self->error, block));
    for (size_t i = 0; i < fields.member_count; i++)
        CN_TRY(cn_list_add(&blocks->items[blocks->count - 1].members, self->error,
                           self->members.items[fields.first_member + i]));
    return CORNU_OK;
}

static cornu_status read_declarations(parser *self, cn_uniform_blocks *blocks)
{
    for (bool is_row_major = false; !at_end(self);) {
        const qualifiers declared = read_qualifiers(self, is_row_major);
        const cn_token word = cn_token_take(&self->at);
        if (declared.is_uniform && cn_token_is(word, ";")) {
            is_row_major = declared.is_row_major;
        } else if (declared.is_uniform && cn_token_accept(&self->at, "{")) {
            CN_TRY(read_block(self, word, declared, blocks));
        } else if (declared.is_constant || cn_token_is(word, "struct")) {
            const uint64_t name = cn_token_key(cn_token_take(&self->at));
            glsl_type fields;
            if (cn_token_accept(&self->at, "=")) {
                const int32_t value = cn_glsl_evaluate(&self->at, &self->constants);
                CN_TRY(cn_map_set(&self->constants, name, (uint32_t)value, self->error));
            } else if (cn_token_accept(&self->at, "{")) {
                CN_TRY(read_fields(self, is_row_major, &fields));
                CN_TRY(cn_list_add(&self->structures, self->error, fields));
                CN_TRY(
                    cn_map_set(&self->structure_names, name, self->structures.count, self->error));
            }
        }
    }
    return CORNU_OK;
}

cornu_status cn_blocks_read(cn_token_cursor shader, cn_uniform_blocks *blocks, cn_error *error)
{
    parser self = {shader, .error = error};
    const cornu_status status = read_declarations(&self, blocks);
    free(self.structures.items);
    free(self.members.items);
    cn_map_clear(&self.constants);
    cn_map_clear(&self.structure_names);
    return status;
}

cn_block *cn_blocks_find(const cn_uniform_blocks *blocks, const char *name)
{
    for (size_t i = 0; i < blocks->count; i++)
        if (strcmp(blocks->items[i].name, name) == 0)
            return &blocks->items[i];
    return NULL;
}

void cn_blocks_clear(cn_uniform_blocks *blocks)
{
    for (size_t i = 0; i < blocks->count; i++)
        free(blocks->items[i].members.items);
    free(blocks->items);
    *blocks = (cn_uniform_blocks){0};
}
