#include "speckle/moments.h"

#include "core/arithmetic.h"
#include "speckle/moments.cl.h"
#include "speckle/results.h"

#include <math.h>
#include <stdlib.h>

static void fill_roots(const cn_speckle_calibration *calibration, int radius, int length,
                       float *roots)
{
    for (int i = 0; i < length; i++) {
        const int side = CN_MIN(i + radius, length - 1) - CN_MAX(i - radius, 0) + 1;
        roots[i] = (float)sqrt(cn_common_share(calibration, side));
    }
}

cornu_status cn_moments_start(cn_moments *moments, cn_arena *arena, cn_moments_plan plan,
                              const cn_speckle_calibration *calibration, cn_error *error)
{
    const size_t bytes = ((size_t)plan.width + (size_t)plan.height) * sizeof(float);
    float *roots = malloc(bytes);
    if (!roots)
        return cn_out_of_memory(error);
    fill_roots(calibration, plan.radius, plan.width, roots);
    fill_roots(calibration, plan.radius, plan.height, roots + plan.width);
    *moments = (cn_moments){arena->device, plan, cn_arena_upload(arena, roots, bytes)};
    free(roots);
    return CORNU_OK;
}

void cn_moments_of(const cn_moments *moments, const cn_buffer *squares, const cn_buffer *means,
                   int blended, cn_buffer *planes)
{
    cn_moments_plan plan = moments->plan;
    plan.gain /= (float)blended;
    plan.dark_variance /= (float)blended;
    cn_launch_window_moments(moments->device, (cn_grid){plan.width, plan.height}, plan, squares,
                             means, moments->roots, planes);
}

void cn_moments_to_map(cn_device *device, cn_recipe recipe, float static_share,
                       cn_unweighted unweighted, int width, int height, const cn_buffer *planes,
                       cn_buffer *map)
{
    const cn_grid grid = {width, height};
    if (static_share != 0) {
        cn_launch_moments_to_flow(device, grid, recipe, static_share, width, height, planes,
                                  static_share < 0 ? CN_STATIC_PLANE : CN_SQUARE_PLANE, map);
        return;
    }
    cn_launch_moments_to_square(device, grid, unweighted, recipe.inverse_beta, width, height,
                                planes, map);
    cn_apply_recipe(device, recipe, width, height, map);
}
