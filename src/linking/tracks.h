/* Detections in order of their tracks. */
#ifndef CN_LINKING_TRACKS_H
#define CN_LINKING_TRACKS_H

#include "linking/detections.h"

typedef struct cn_tracks {
    cn_detection_set *detections;
    int32_t *members; /* places among the detections, track after track, each in order of time */
    int32_t *firsts;  /* where each track begins in `members`, and lastly where they end */
    int32_t count;
} cn_tracks;

/* None yet, with room for all detections. False when memory ran out. */
bool cn_tracks_allocate(cn_detection_set *detections, cn_tracks *tracks);

/* In the order that they begin, without those of fewer than `shortest` detections. `next` is as in
 * link.h. Release them also after a failure. */
cornu_status cn_tracks_of_links(cn_detection_set *detections, const int32_t *next, double shortest,
                                cn_tracks *tracks, cn_error *error);
void cn_tracks_release(cn_tracks *tracks);

static inline int32_t cn_track_length(const cn_tracks *tracks, int32_t track)
{
    return tracks->firsts[track + 1] - tracks->firsts[track];
}

#endif
