/* What the filters share: they work on float samples, and give back the type that came in. */
#ifndef CN_FILTER_FRAMES_H
#define CN_FILTER_FRAMES_H

#include "image/convert.h"

// clang-format off
#define CN_FILTER_INPUT {.name = "image", .type = CN_IMAGE, .use = CN_REQUIRED, .help = "The frames"}
#define CN_FILTER_OUTPUT(size) \
    {.name = "image", .type = CN_IMAGE, .sized_as = (size), .help = "The result"}
#define CN_FILTER_TYPE \
    {.name = "type", .type = CN_CHOICE, .choices = CN_DTYPE_CHOICES, .default_value = "auto", \
     .help = "The result's pixel type, else the input's. Integers are rounded and saturate"}
// clang-format on

static inline bool cn_has_alpha(cn_image_format format)
{
    return format.channels == 2 || format.channels == 4;
}

/* uint8 and uint16 stay; all else becomes float32. */
cornu_dtype cn_kept_dtype(cornu_dtype dtype);

/* Every sample of the frame in view as a float. `scratch` starts as NULL and is the arena's. */
cornu_status cn_float_input(cn_step *step, int port, cn_buffer **scratch, const cn_buffer **floats);

/* A result that is worked out in floats and leaves in the type of CN_FILTER_TYPE. */
typedef struct cn_float_result {
    cornu_array *image;
    cn_buffer *floats; /* to be filled between begin and end */
    cn_buffer *scratch;
} cn_float_result;

/* `format` has the input's type and the result's shape. */
cornu_status cn_float_result_begin(cn_step *step, cn_image_format format, cn_float_result *result);
void cn_float_result_end(const cn_step *step, const cn_float_result *result);

#endif
