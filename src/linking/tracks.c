#include "linking/tracks.h"

#include <stdlib.h>

bool cn_tracks_allocate(cn_detection_set *detections, cn_tracks *tracks)
{
    *tracks = (cn_tracks){.detections = detections,
                          .members = calloc((size_t)detections->count + 1, sizeof(int32_t)),
                          .firsts = calloc((size_t)detections->count + 1, sizeof(int32_t))};
    return tracks->members && tracks->firsts;
}

cornu_status cn_tracks_of_links(cn_detection_set *detections, const int32_t *next, double shortest,
                                cn_tracks *tracks, cn_error *error)
{
    bool *is_visited = calloc((size_t)detections->count + 1, sizeof *is_visited);
    if (!cn_tracks_allocate(detections, tracks) || !is_visited) {
        free(is_visited);
        return cn_out_of_memory(error);
    }
    for (int32_t first = 0; first < detections->count; first++) {
        int32_t end = tracks->firsts[tracks->count];
        for (int32_t i = first; i >= 0 && !is_visited[i]; i = next[i]) {
            tracks->members[end++] = i;
            is_visited[i] = true;
        }
        if (end - tracks->firsts[tracks->count] >= shortest)
            tracks->firsts[++tracks->count] = end;
    }
    free(is_visited);
    return CORNU_OK;
}

void cn_tracks_release(cn_tracks *tracks)
{
    free(tracks->members);
    free(tracks->firsts);
    *tracks = (cn_tracks){0};
}
