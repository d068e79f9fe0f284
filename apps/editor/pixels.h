/* Arrays for the page: a small picture for a node, and whole planes for the viewer. */
#ifndef EDITOR_PIXELS_H
#define EDITOR_PIXELS_H

#include "reply.h"

#include <cornu/cornu.h>

/* {type: "image", dtype, shape, metadata, thumbnail: {width, height, channels, base64}} */
json_t *image_json(cornu_context *context, cornu_array *array, bool has_thumbnail);

/* The values of one frame, densely, in the array's own type. `window` is NULL, or
 * {left, top, width, height} within the frame. */
reply plane_reply(cornu_context *context, cornu_array *array, size_t plane, const json_t *window);

#endif
