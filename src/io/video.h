/* What ffprobe reports about a video. */
#ifndef CN_IO_VIDEO_H
#define CN_IO_VIDEO_H

#include "io/decoder.h"

typedef struct cn_video_plan {
    char pixel_format[16]; /* to ask of ffmpeg */
    double *times_s;       /* one for each frame, or NULL; release with free */
} cn_video_plan;

/* Sets shape, layout, frames and metadata from ffprobe's key=value lines. */
cornu_status cn_video_describe(cn_recording *recording, const char *report, cn_video_plan *plan,
                               cn_error *error);

#endif
