#include "holo/cone/remap.h"

#include "holo/cone/remap.cl.h"

void cn_remap(cn_device *device, const cn_geometry *geometry, cn_remapping remapping, double pixel,
              const cn_buffer *image, cn_buffer *remapped)
{
    const cn_grid frame = {.x = geometry->width, .y = geometry->height, .grain = 1024};
    cn_launch_remap_cone(device, frame, image, frame.x, frame.y,
                         (float)(pixel / geometry->sensor_pixel),
                         (float)(geometry->sensor_pixel / geometry->optics.source_distance),
                         remapping == CN_ORTHOGRAPHIC, remapped);
}

void cn_remap_greatest(cn_device *device, const cn_geometry *geometry, const cn_buffer *image,
                       cn_buffer *remapped)
{
    const cn_grid frame = {.x = geometry->width, .y = geometry->height};
    cn_launch_remap_greatest(device, frame, image, frame.x, frame.y,
                             (float)(geometry->optics.pixel / geometry->sensor_pixel),
                             (float)(geometry->sensor_pixel / geometry->optics.source_distance),
                             remapped);
}

cn_equivalent_hologram cn_equivalent_hologram_create(cn_arena *arena, const cn_geometry *geometry)
{
    cn_equivalent_hologram hologram = {*geometry};
    if (geometry->optics.source_distance > 0)
        hologram.image = cn_arena_buffer(arena, (size_t)geometry->width * (size_t)geometry->height *
                                                    sizeof(float));
    return hologram;
}

const cn_buffer *cn_equivalent_hologram_of(const cn_equivalent_hologram *hologram,
                                           const cn_buffer *contrast)
{
    if (!hologram->image)
        return contrast;
    cn_remap(hologram->image->device, &hologram->geometry, CN_STEREOGRAPHIC,
             hologram->geometry.optics.pixel, contrast, hologram->image);
    return hologram->image;
}
