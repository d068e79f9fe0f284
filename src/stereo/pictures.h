/* Measurements on replayed pictures, which all have one size. */
#ifndef CN_STEREO_PICTURES_H
#define CN_STEREO_PICTURES_H

#include "stereo/scene.h"

size_t cn_count_changed(const cn_snapshot *a, const cn_snapshot *b);

/* Compares two pictures with the original moved right by CN_SHIFT_PX. */
cn_effect cn_effect_of(const cn_snapshot *original, const cn_snapshot *without,
                       const cn_snapshot *with);

/* From -1, all spoiled, to 1, all mended. NaN if too little changed to tell. */
double cn_effect_score(cn_effect effect);
bool cn_effect_helps(cn_effect effect);

enum { CN_LONGEST_MOVE_PX = 56 };

/* Of the details that moved left, how far the nearest quarter went at least. 0 if none moved. */
int cn_near_move_px(const cn_snapshot *before, const cn_snapshot *after);

#endif
