/* Sorts a frame's draws into layers, by their order and their use of depth.
 *
 * A backdrop is on the far plane, or is drawn before the scene and leaves no depth, and is either
 * flat or centred on the camera. An underlay is drawn in that way, but lies somewhere in space: it
 * may be a sky, or the ground. An overlay is flat, or follows the scene with depths of its own or
 * with no depth test. */
#ifndef CN_STEREO_SURVEY_LAYERS_H
#define CN_STEREO_SURVEY_LAYERS_H

#include "stereo/survey/records.h"

/* What tells a draw's layer. */
typedef struct cn_sketch {
    uint64_t canvas; /* its image, between two clearings of the colour */
    uint64_t vertices;
    uint32_t depth_cleared; /* the call that last did so */
    bool has_perspective, is_centred, writes_depth, has_scissors;
    bool is_at_far_plane, is_near;
} cn_sketch;

typedef CN_LIST(cn_sketch) cn_sketches;

cornu_status cn_layers_assign(const cn_sketch *sketches, cn_draw *draws, size_t count,
                              cn_error *error);

#endif
