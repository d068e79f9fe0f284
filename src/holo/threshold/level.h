/* The choice of one threshold for the whole volume, from its projections.
 *
 * A threshold's merit is the mean, over the edge of the mask "minimum image < threshold", of the
 * mask's Tenengrad times the greatest Tenengrad along z. It peaks where the mask follows the edges
 * of the best particles. */
#ifndef CN_HOLO_THRESHOLD_LEVEL_H
#define CN_HOLO_THRESHOLD_LEVEL_H

#include "holo/projection.h"
#include "holo/threshold/records.h"
#include "image/smooth.h"

typedef struct cn_level_finder {
    int strips; /* the image is summed in this many parts */
    cn_buffer *strip_sums, *group_sums, *sums;
    cn_smooth smooth_sharpness;
} cn_level_finder;

typedef struct cn_level_sums {
    float of[CN_SUM_KINDS][CN_LEVELS];
} cn_level_sums;

/* How the speckle varies over the frame, as noise does under an uneven beam: the greatest Tenengrad
 * along z, smoothed, in a grid of cells. */
enum { CN_SPECKLE_CELLS = 64 };

typedef struct cn_speckle_map {
    int columns, rows;
    float cells[CN_SPECKLE_CELLS * CN_SPECKLE_CELLS][2]; /* as in cn_smooth */
} cn_speckle_map;

typedef struct cn_threshold_level {
    float threshold;
    float for_large; /* the threshold to take instead, if the frame proves to hold a large object */
    float speckle;   /* the median over pixels of the greatest Tenengrad along z */
    float edge;      /* the same quantity's mean on the edges of the best mask */
} cn_threshold_level;

cn_level_finder cn_level_finder_create(cn_arena *arena, int width, int height);

/* Waits for the device. */
cornu_status cn_level_measure(const cn_level_finder *finder, const cn_projection *projection,
                              cn_level_sums *sums, cn_error *error);

cn_threshold_level cn_level_choose(const cn_level_sums *sums);

/* Whether the speckle is nearly as sharp as the best edges: the frame is crowded, or only noise. */
bool cn_level_is_murky(const cn_threshold_level *level);

/* Waits for the device. */
cornu_status cn_speckle_map_measure(const cn_level_finder *finder, const cn_projection *projection,
                                    cn_speckle_map *map, cn_error *error);

/* What cn_threshold_level's speckle would be near a place, given as shares of the frame's width and
 * height.
 */
double cn_speckle_near(const cn_speckle_map *map, double across, double down);

#endif
