/* A folder with two files for each row of each frame: frame000012_0003.png, the amplitude in 8
 * bits, and frame000012_0003.tif, the crop itself. They stay out of sight until the commit. */
#ifndef CN_REPORT_CROP_FOLDER_H
#define CN_REPORT_CROP_FOLDER_H

#include "core/array.h"

typedef struct cn_crop_folder cn_crop_folder;

/* Release it also after a failure. */
cornu_status cn_crop_folder_open(const char *path, cn_crop_folder **folder, cn_error *error);

/* A frame's crops come together, in order of their rows. */
cornu_status cn_crop_folder_add(cn_crop_folder *folder, cornu_array *crop, cn_error *error);
cornu_status cn_crop_folder_add_empty(cn_crop_folder *folder, size_t frame, cn_error *error);

/* Does all of a commit that can run out of space. */
cornu_status cn_crop_folder_close(cn_crop_folder *folder, cn_error *error);

/* Replaces all earlier crops of the frames that were added. Counts those of other frames. */
cornu_status cn_crop_folder_commit(cn_crop_folder *folder, size_t *others, cn_error *error);

/* Without a commit, the folder is left as it was, or removed if it was new. */
void cn_crop_folder_release(cn_crop_folder *folder);

#endif
