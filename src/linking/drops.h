/* Frames that a camera dropped without a trace in the frame numbers or times. They show in the
 * particles: all that move steadily take a whole number of their steps at once. */
#ifndef CN_LINKING_DROPS_H
#define CN_LINKING_DROPS_H

#include "linking/detections.h"

enum { CN_NAMED_FRAMES = 5, CN_FRAMES_TEXT_SIZE = 400, CN_DROP_ROUNDS = 3 };

/* Frames after which something happened. Only the first few are named. */
typedef struct cn_frame_numbers {
    int64_t numbers[CN_NAMED_FRAMES];
    int32_t count;
} cn_frame_numbers;

/* Lengthens the clock where frames were dropped, and adds those places to the list. next[i] is the
 * detection that follows detection i on its track, or -1. False when memory ran out. */
bool cn_allow_for_drops(cn_detection_set *detections, const int32_t *next, cn_frame_numbers *drops);

/* Lists the frames at which most tracks end, though they last elsewhere. False likewise. */
bool cn_find_breaks(const cn_detection_set *detections, const int32_t *next,
                    cn_frame_numbers *breaks);

/* Warnings, for lists that are not empty. */
const char *cn_describe_drops(const cn_frame_numbers *drops, char text[CN_FRAMES_TEXT_SIZE]);
const char *cn_describe_breaks(const cn_frame_numbers *breaks, char text[CN_FRAMES_TEXT_SIZE]);

#endif
