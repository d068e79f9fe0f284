/* What `compare` and `match` share: their inputs, brought to 8 bits, and SURF's parameters. */
#ifndef CN_SIMILARITY_INTAKE_H
#define CN_SIMILARITY_INTAKE_H

#include "operation/step.h"
#include "similarity/keypoints.h"

/* Values from `black` up to `white` are spread over 0 to 255. */
typedef struct cn_intake_range {
    float black, white;
} cn_intake_range;

/* It starts as zeros, and its buffers belong to the step. */
typedef struct cn_intake {
    cn_byte_image images[CN_SIDES];
    /* The operation sets it once it has the reference's features. A change of those clears it. */
    bool is_learnt;

    struct cn_intake_side {
        cn_buffer *floats, *bytes;
        cn_intake_range own, used;
    } sides[CN_SIDES];
    cn_buffer *extremes;
} cn_intake;

/* Fills `images` for this call of `process`. */
cornu_status cn_take_images(cn_step *step, cn_intake *intake);

cn_surf_options cn_surf_options_of(const cn_step *step);

#define CN_WORDS_OF(number) #number
#define CN_TEXT_OF(macro) CN_WORDS_OF(macro)

// clang-format off
#define CN_SIMILARITY_INPUTS                                                                       \
    {.name = "image", .type = CN_IMAGE, .use = CN_REQUIRED,                                        \
     .help = "The images to compare with the reference"},                                          \
    {.name = "reference", .type = CN_IMAGE, .use = CN_CONSTANT, .is_positional = true,             \
     .help = "The first image, whose features are found once"}

#define CN_SIMILARITY_PARAMETERS                                                                   \
    {.name = "threshold", .type = CN_REAL, .default_value = CN_TEXT_OF(CN_SURF_THRESHOLD),         \
     .minimum = "0", .maximum = "100000",                                                          \
     .help = "The least strength of a key point; lower it for images of little contrast"},         \
    {.name = "max_points", .type = CN_INTEGER, .default_value = CN_TEXT_OF(CN_SURF_MAX_POINTS),    \
     .minimum = "1", .maximum = "1000000",                                                         \
     .help = "The most key points of an image; the strongest are kept"},                           \
    {.name = "ratio_test", .type = CN_REAL, .default_value = CN_TEXT_OF(CN_SURF_RATIO),            \
     .minimum = "0", .maximum = "1",                                                               \
     .help = "A match must be nearer than this share of the distance to the next best"},           \
    {.name = "white", .type = CN_REAL, .default_value = "auto", .minimum = "1e-30",                \
     .maximum = "1e30", .help = "The value that is white in images of other types than uint8"}
// clang-format on

#endif
