/* From the frames in view to a map for each, as a method asks: K, flow or moments. */
#ifndef CN_SPECKLE_METER_H
#define CN_SPECKLE_METER_H

#include "speckle/flicker.h"
#include "speckle/intake.h"
#include "speckle/method.h"
#include "speckle/moments.h"
#include "speckle/window/windows.h"

typedef struct cn_meter {
    cn_method method;
    int width, height, planes; /* of the maps of method.averaged */
    int most_frames;           /* in one run, where the maps are no moments */
    bool may_warn;             /* false while the caller keeps frames on a GPU: see warnings.h */
    cn_speckle_intake intake;
    cn_flicker flicker;
    cn_windows windows;
    cn_moments moments;
    size_t frames_seen;
    bool dark_is_loaded, is_admitted;
    cn_buffer *map, *ones;
    cn_buffer *earlier_frame, *earlier_planes, *blended_planes; /* for a measured static share */
} cn_meter;

/* One with a temporal run needs releasing, also after a failure. */
cornu_status cn_meter_start(cn_meter *meter, cn_step *step);
void cn_meter_release(cn_meter *meter);

/* For a lone frame in view, before cn_meter_run: rejects it if it is overexposed. */
cornu_status cn_meter_admit(cn_meter *meter, cn_step *step, bool *is_rejected);

/* Whether the next frame completes a run, and so has a map. */
bool cn_meter_is_due(const cn_meter *meter);

/* Takes some of the frames in view. `result` is method.averaged, or unless that is CN_MOMENTS the
 * recipe's. `maps` may be written even if none is due. */
cornu_status cn_meter_run(cn_meter *meter, cn_step *step, int first, int frames, int result,
                          cn_buffer *maps);

/* From a map of method.averaged, or a mean of such, to the recipe's result. */
void cn_meter_finish(const cn_meter *meter, cn_device *device, const cn_buffer *averaged,
                     cn_buffer *map);

static inline size_t cn_meter_map_bytes(const cn_meter *meter)
{
    return (size_t)meter->width * (size_t)meter->height * sizeof(float);
}

#endif
