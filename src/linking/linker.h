/* Links detections of one kind of motion, a frame at a time: predict, then extend.
 *
 * It learns as it goes how well steps can be predicted, and links wherever that is likelier than
 * one track ending and another beginning. Whether a whole track beats chance is for the caller to
 * judge, from the evidence of its links. */
#ifndef CN_LINKING_LINKER_H
#define CN_LINKING_LINKER_H

#include "core/pool.h"
#include "linking/crowd.h"

typedef struct cn_link_options {
    double gate[CN_DIRECTIONS]; /* um; 0 takes it from the data */
    int gap;                    /* frames in a row that a particle may be missing from */
} cn_link_options;

/* Detections are numbered from 0, in the order that cn_linker_extend was given them. */
typedef struct cn_track_link {
    int32_t previous;  /* the detection before on the track, or -1 */
    float evidence;    /* see chance.h */
    bool is_contested; /* the track would have gone on to another detection, had that been free */
} cn_track_link;

typedef struct cn_forecast {
    int32_t previous; /* the track's last detection */
    double at[3];
    double scatter[CN_DIRECTIONS]; /* um, like a standard deviation */
} cn_forecast;

typedef struct cn_linker cn_linker;

/* The crowd may be that of the first frames only. NULL when memory ran out. */
cn_linker *cn_linker_create(cn_pool *pool, const cn_crowd *crowd, const cn_link_options *options);
void cn_linker_destroy(cn_linker *linker);

/* Goes on to a later frame, and gives the number of tracks that may appear in it. */
int cn_linker_predict(cn_linker *linker, cn_instant when);

/* Lets the tracks that have no step yet expect the one that their neighbours last took. */
void cn_linker_guide_newcomers(cn_linker *linker);

/* Where one of those is expected. */
cn_forecast cn_linker_forecast(const cn_linker *linker, int track);

/* Takes the detections of that frame, and sets a link for each. False when memory ran out. */
bool cn_linker_extend(cn_linker *linker, const cn_detection *found, int count,
                      cn_track_link *links);

/* Forgets the tracks and keeps what it has learnt, to begin the recording again. */
void cn_linker_rewind(cn_linker *linker);

/* The radii within which an established track would now go on. */
void cn_linker_gate(const cn_linker *linker, double radius[CN_DIRECTIONS]);

#endif
