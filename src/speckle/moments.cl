/* See moments.h. */
#include "speckle/moments.clh"

/* `roots` holds, for each column and then each row, the root of the common share of a square
 * window with as many places as that window has inside the frame. */
ITEM_KERNEL void window_moments(item_id item, cn_moments_plan plan, GLOBAL const float *squares,
                                GLOBAL const float *means, GLOBAL const float *roots,
                                GLOBAL float *planes)
{
    const size_t plane = (size_t)plan.width * plan.height;
    const size_t pixel = (size_t)item.y * plan.width + item.x;
    const float of_pixels =
        fast_dividef(1.0f, (float)places_inside(item.x, plan.radius, plan.width) *
                               (float)places_inside(item.y, plan.radius, plan.height));
    const float of_frames = fast_dividef(1.0f, plan.run), of_samples = of_pixels * of_frames;
    const float common = roots[item.x] * roots[plan.width + item.y] * of_frames;
    const float mean = means[pixel], light = mean - plan.offset;
    const float noise = plan.gain * light + plan.dark_variance;
    const float seen = squares[pixel] * mean * mean * (1 - plan.lost_samples * of_samples) -
                       noise * (1 - of_samples) - plan.fixed_variance * (1 - of_pixels);
    const float variance = fast_dividef(seen - plan.flicker * light * light,
                                        (1 - common) * (1 + plan.flicker) - plan.flicker * common);
    const float square = light * light - noise * of_samples - plan.fixed_variance * of_pixels -
                         common * (1 + plan.flicker) * variance;
    const bool is_lit = (light > 0) & (light >= plan.least_mean);
    planes[CN_VARIANCE_PLANE * plane + pixel] = chosen(is_lit, variance, NO_RESULT);
    planes[CN_SQUARE_PLANE * plane + pixel] = chosen(is_lit, square, NO_RESULT);
}

/* From a run's K^2, in place; see flicker.h. `excess` is N over the variance's divisor. */
ITEM_KERNEL void discount_flicker(item_id item, float flicker, float excess, int width,
                                  GLOBAL float *squares)
{
    const size_t pixel = (size_t)item.y * width + item.x;
    const float square = (squares[pixel] - excess * flicker) / (1 + flicker);
    squares[pixel] = chosen(square < 0, 0, square);
}

/* Leaves the mean of two frames in the place of the earlier. */
ITEM_KERNEL void blend_frames(item_id item, GLOBAL const float *frame, int width,
                              GLOBAL float *earlier)
{
    const size_t pixel = (size_t)item.y * width + item.x;
    earlier[pixel] = 0.5f * (earlier[pixel] + frame[pixel]);
}

/* The covariance of two frames follows from their variances and that of their mean. `earlier` holds
 * the first two planes of the frame before, and gets this one's. */
ITEM_KERNEL void share_moments(item_id item, int width, int height, GLOBAL const float *blended,
                               GLOBAL float *earlier, GLOBAL float *planes)
{
    const size_t plane = (size_t)width * height, pixel = (size_t)item.y * width + item.x;
    const float own_variance = planes[pixel], own_square = planes[plane + pixel];
    const float variance = 0.5f * (own_variance + earlier[pixel]);
    const float square = 0.5f * (own_square + earlier[plane + pixel]);
    const float shared = 2 * blended[pixel] - variance;
    earlier[pixel] = own_variance;
    earlier[plane + pixel] = own_square;
    planes[CN_VARIANCE_PLANE * plane + pixel] = chosen(shared == shared, variance, NO_RESULT);
    planes[CN_SQUARE_PLANE * plane + pixel] = chosen(shared == shared, square, NO_RESULT);
    planes[CN_STATIC_PLANE * plane + pixel] = shared;
}

ITEM_KERNEL void moments_to_square(item_id item, cn_unweighted unweighted, float inverse_beta,
                                   int width, int height, GLOBAL const float *planes,
                                   GLOBAL float *map)
{
    const size_t plane = (size_t)width * height, pixel = (size_t)item.y * width + item.x;
    map[pixel] =
        as_if_weighted(unweighted, inverse_beta,
                       square_of_moments(planes[pixel], planes[CN_SQUARE_PLANE * plane + pixel]));
}

/* `last_plane` is the static one if there is one. */
ITEM_KERNEL void moments_to_flow(item_id item, cn_recipe recipe, float static_share, int width,
                                 int height, GLOBAL const float *planes, int last_plane,
                                 GLOBAL float *map)
{
    const size_t plane = (size_t)width * height, pixel = (size_t)item.y * width + item.x;
    map[pixel] = flow_with_static(recipe, static_share, planes[pixel],
                                  planes[CN_SQUARE_PLANE * plane + pixel],
                                  planes[last_plane * plane + pixel]);
}
