#include "speckle/pattern.h"

#include "image/convert.h"
#include "image/exposure.h"
#include "speckle/moments_plan.h"
#include "speckle/pattern.cl.h"

/* Beyond this, the fainter pixels have another noise, and another light. */
static const float MOST_EVENED_GAIN = 1.25f;

/* A frame that is unlit or overexposed shows no pattern, so the first that has one counts. */
static cornu_status measure(void *found, const cornu_array *const *frames, size_t count,
                            cn_error *error)
{
    cn_exposure *exposure = found;
    for (size_t i = 0; i < count && !exposure->has_pattern; i++)
        CN_TRY(cn_exposure_of(frames[i], exposure, error));
    return CORNU_OK;
}

static cn_buffer *floats_for(cn_step *step, cn_image_format format)
{
    return cn_arena_buffer(&step->arena,
                           (size_t)format.width * (size_t)format.height * sizeof(float));
}

cornu_status cn_pattern_find(cn_pattern *pattern, cn_step *step, bool may_read)
{
    cn_image_format format = cn_step_format(step, 0);
    cn_exposure exposure = {0};
    *pattern = (cn_pattern){step->device, .given = format, .used = format};
    if (format.channels == 1 && format.dtype != CORNU_COMPLEX64 &&
        (may_read || cn_step_has_recording(step) || step->metadata.mosaic > 0))
        CN_TRY(cn_step_survey(step, CN_SURVEYED_FRAMES, measure, &exposure));
    /* A sensor's pattern lies over speckle and noise. With neither, it is the picture: a chart. */
    if (!exposure.has_pattern || exposure.deviation < 1e-6 * exposure.mean)
        return CORNU_OK;
    pattern->map = exposure.map;
    pattern->kind = CN_UNEVEN_GAINS;
    for (int place = 0; place < 4; place++) {
        const float gain = exposure.map.gains[place];
        if (gain == 0 || gain > MOST_EVENED_GAIN)
            pattern->kind = CN_COLOUR_MOSAIC;
        pattern->place = gain == 1 ? place : pattern->place;
    }
    pattern->given.frames = format.frames = 1;
    pattern->whole = floats_for(step, format);
    pattern->used = (cn_image_format){CORNU_FLOAT32, 1, format.height, format.width, 1};
    if (pattern->kind == CN_COLOUR_MOSAIC) {
        pattern->used.width /= 2;
        pattern->used.height /= 2;
        pattern->part = floats_for(step, pattern->used);
        cn_image_format planes = pattern->used;
        planes.height *= CN_MOST_PLANES;
        pattern->results = floats_for(step, planes);
        cn_step_warn(step, "note: the frames have a colour mosaic, so the windows count only the "
                           "brightest colour's pixels");
    }
    return CORNU_OK;
}

void cn_pattern_pick(const cn_pattern *pattern, cn_buffer *part)
{
    cn_launch_pattern_pick(pattern->device, (cn_grid){pattern->used.width, pattern->used.height},
                           pattern->whole, pattern->given.width, pattern->place, part);
}

void cn_pattern_enlarge(const cn_pattern *pattern, int planes, cn_buffer *map)
{
    const int width = pattern->given.width, height = pattern->given.height;
    cn_launch_pattern_enlarge(pattern->device, (cn_grid){width, height, planes}, pattern->results,
                              width, height, map);
}

cornu_status cn_pattern_remove(const cn_pattern *pattern, const cn_buffer **pixels, cn_error *error)
{
    if (pattern->kind == CN_NO_PATTERN)
        return CORNU_OK;
    CN_TRY(cn_convert_to_float(pattern->device, *pixels, pattern->given, pattern->whole, error));
    if (pattern->kind == CN_COLOUR_MOSAIC)
        cn_pattern_pick(pattern, pattern->part);
    else
        cn_remove_pattern(pattern->device, pattern->map, pattern->given.width,
                          pattern->given.height, pattern->whole);
    *pixels = pattern->kind == CN_COLOUR_MOSAIC ? pattern->part : pattern->whole;
    return CORNU_OK;
}
