/* The matrices in a shader's uniform blocks, placed by the rules of std140. */
#ifndef CN_STEREO_SURVEY_BLOCKS_H
#define CN_STEREO_SURVEY_BLOCKS_H

#include "stereo/survey/glsl.h"

enum {
    CN_NAME_SIZE = 96,
    /* A longer array holds many of one thing, such as bones or instances: it is one parameter. */
    CN_SHORT_ARRAY = 8
};

typedef struct cn_member {
    char name[CN_NAME_SIZE];
    uint32_t offset;
    uint32_t first_offset; /* in a long array, that of the same member of element 0 */
    uint8_t columns, rows;
    bool is_row_major, is_double;
} cn_member;

typedef CN_LIST(cn_member) cn_members;

typedef struct cn_block {
    char name[CN_NAME_SIZE];
    int64_t binding; /* negative until the shader or the program names one */
    bool is_unused;  /* the driver said so */
    bool has_layout; /* otherwise its members are unknown */
    cn_members members;
} cn_block;

typedef CN_LIST(cn_block) cn_uniform_blocks;

/* Adds the blocks whose names are new. */
cornu_status cn_blocks_read(cn_token_cursor shader, cn_uniform_blocks *blocks, cn_error *error);

/* NULL for an unknown name. */
cn_block *cn_blocks_find(const cn_uniform_blocks *blocks, const char *name);
void cn_blocks_clear(cn_uniform_blocks *blocks);

#endif
