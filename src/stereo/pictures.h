/* Measurements on replayed pictures, which all have one size. */
#ifndef CN_STEREO_PICTURES_H
#define CN_STEREO_PICTURES_H

#include "stereo/scene.h"

static inline const uint8_t *cn_pixel(const cn_snapshot *picture, int x, int y)
{
    return picture->pixels.items + 3 * ((size_t)y * picture->width + x);
}

/* Of one colour all over. */
bool cn_is_blank(const cn_snapshot *picture);
#define CN_BLANK_ADVICE                                                                            \
    "A program that only draws off screen, as to save a picture, must be recorded with its window"

size_t cn_count_changed(const cn_snapshot *a, const cn_snapshot *b);

/* Compares two pictures with the original moved right by CN_SHIFT_PX. */
cn_effect cn_effect_of(const cn_snapshot *original, const cn_snapshot *without,
                       const cn_snapshot *with);

/* From -1, all spoiled, to 1, all mended. NaN if too little changed to tell. */
double cn_effect_score(cn_effect effect);
bool cn_effect_helps(cn_effect effect);

#endif
