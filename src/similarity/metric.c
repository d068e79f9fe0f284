#include "similarity/metric.h"

#include "similarity/histogram.h"

#include <math.h>
#include <stdlib.h>

struct cn_comparer {
    cn_arena arena;
    cn_buffer *staging, *counts_on_device;
    cn_buffer view; /* on the CPU, the caller's own memory */
    cn_colour_counts counts[CN_SIDES];
    cn_surf *surf;
};

cornu_status cn_comparer_create_with(cn_device *device, cn_surf_options options,
                                     cn_comparer **comparer, cn_error *error)
{
    cn_comparer *self = *comparer = calloc(1, sizeof *self);
    if (!self)
        return cn_out_of_memory(error);
    self->arena.device = device;
    self->surf = cn_surf_create(device, options);
    if (!self->surf)
        return cn_out_of_memory(error);
    self->counts_on_device = cn_arena_buffer(&self->arena, sizeof(cn_colour_counts));
    return cn_device_status(device, error);
}

cornu_status cn_comparer_create(cn_device *device, cn_comparer **comparer, cn_error *error)
{
    const cn_surf_options usual = {CN_SURF_THRESHOLD, CN_SURF_MAX_POINTS, (float)CN_SURF_RATIO};
    return cn_comparer_create_with(device, usual, comparer, error);
}

void cn_comparer_release(cn_comparer *comparer)
{
    if (!comparer)
        return;
    cn_surf_release(comparer->surf);
    cn_arena_clear(&comparer->arena);
    free(comparer);
}

static cornu_status take(cn_comparer *self, cn_side side, cn_byte_image image, cn_error *error)
{
    CN_TRY(cn_count_colours(self->arena.device, image, self->counts_on_device, &self->counts[side],
                            error));
    return cn_surf_find(self->surf, side, image, error);
}

cornu_status cn_comparer_set(cn_comparer *comparer, cn_byte_image reference, cn_error *error)
{
    return take(comparer, CN_REFERENCE, reference, error);
}

cornu_status cn_comparer_compare(cn_comparer *comparer, cn_byte_image image,
                                 cn_similarity *similarity, cn_error *error)
{
    cn_matches matches;
    CN_TRY(take(comparer, CN_COMPARED, image, error));
    CN_TRY(cn_surf_match(comparer->surf, &matches, error));
    const int sought = matches.keypoints[CN_REFERENCE], offered = matches.keypoints[CN_COMPARED];
    const double ratio = sought ? (double)matches.count / sought : offered == 0;
    *similarity =
        (cn_similarity){.histogram_distance = cn_bhattacharyya_distance(
                            &comparer->counts[CN_REFERENCE], &comparer->counts[CN_COMPARED]),
                        .keypoint_ratio = CN_HAS_SURF ? ratio : NAN,
                        .reference_keypoints = sought,
                        .keypoints = offered,
                        .matches = matches.count};
    return CORNU_OK;
}

static cornu_status stage(cn_comparer *self, const uint8_t *rgb, cn_byte_image *image,
                          cn_error *error)
{
    cn_device *device = self->arena.device;
    CN_TRY(cn_check_compared_size(image->width, image->height, error));
    const size_t bytes = (size_t)image->width * (size_t)image->height * 3;
    if (device->info.kind == CN_CPU) {
        self->view = (cn_buffer){.device = device, .bytes = bytes, .memory = (void *)rgb};
        image->samples = &self->view;
        return CORNU_OK;
    }
    cn_arena_reserve(&self->arena, &self->staging, bytes);
    cn_buffer_write(device, self->staging, 0, rgb, bytes);
    image->samples = self->staging;
    return cn_device_status(device, error);
}

cornu_status cn_comparer_set_rgb(cn_comparer *comparer, const uint8_t *reference, int width,
                                 int height, cn_error *error)
{
    cn_byte_image staged = {NULL, width, height, 3};
    CN_TRY(stage(comparer, reference, &staged, error));
    return cn_comparer_set(comparer, staged, error);
}

cornu_status cn_comparer_compare_rgb(cn_comparer *comparer, const uint8_t *image, int width,
                                     int height, cn_similarity *similarity, cn_error *error)
{
    cn_byte_image staged = {NULL, width, height, 3};
    CN_TRY(stage(comparer, image, &staged, error));
    return cn_comparer_compare(comparer, staged, similarity, error);
}
