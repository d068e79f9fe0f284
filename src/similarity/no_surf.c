/* What takes the place of surf/ in a build without it: no image has key points. */
#include "similarity/keypoints.h"

#ifdef CN_WITHOUT_SURF

struct cn_surf {
    char unused;
};

cn_surf *cn_surf_create(cn_device *device, cn_surf_options options)
{
    static cn_surf nothing;
    (void)device, (void)options;
    return &nothing;
}

void cn_surf_release(cn_surf *surf)
{
    (void)surf;
}

cornu_status cn_surf_find(cn_surf *surf, cn_side side, cn_byte_image image, cn_error *error)
{
    (void)surf, (void)side, (void)image, (void)error;
    return CORNU_OK;
}

cornu_status cn_surf_match(cn_surf *surf, cn_matches *matches, cn_error *error)
{
    (void)surf, (void)error;
    *matches = (cn_matches){0};
    return CORNU_OK;
}

#endif
