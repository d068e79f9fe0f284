/* A folder with a picture of each row of each frame, as frame000012_0003.png. */
#ifndef CN_REPORT_CROP_FOLDER_H
#define CN_REPORT_CROP_FOLDER_H

#include "report/picture.h"

#include <stdbool.h>

typedef struct cn_crop_folder {
    const char *path; /* not owned */
    bool is_new;
    size_t frame; /* that the calls below are of */
} cn_crop_folder;

cornu_status cn_crop_folder_open(cn_crop_folder *folder, const char *path, cn_error *error);

/* Removes a folder that it made, unless that holds something or `is_new` was cleared. */
void cn_crop_folder_abandon(const cn_crop_folder *folder);

/* `folder` is a cn_crop_folder. */
cornu_status cn_crop_folder_save(void *folder, size_t row, cn_picture crop, cn_error *error);
bool cn_crop_folder_has_frame(const cn_crop_folder *folder);

/* An earlier run may have found more rows, and its last crops would pass for this one's. */
void cn_crop_folder_trim(const cn_crop_folder *folder, size_t rows);

/* The crops of all frames, whichever run made them. */
size_t cn_crop_folder_count(const cn_crop_folder *folder);

#endif
