/* Times as users give them: of frames, of exposures, and of a baseline period. */
#ifndef CN_SPECKLE_TIMES_H
#define CN_SPECKLE_TIMES_H

#include "operation/step.h"

enum { CN_MOST_EXPOSURES = 64 };

/* The frames that a result was made from. Times are NaN where unknown. */
typedef struct cn_time_span {
    double first_frame, last_frame, first_s, last_s;
} cn_time_span;

/* From the parameter `fps`, else from the recording. */
double cn_frame_interval(const cn_step *step);

/* Of one of the frames in view. */
cn_time_span cn_frame_span(const cn_step *step, int index);

typedef struct cn_exposures {
    int count;
    double seconds[CN_MOST_EXPOSURES];
} cn_exposures;

/* Reads a parameter such as "50us,1ms,20ms". */
cornu_status cn_exposures_of(const cn_step *step, const char *name, cn_exposures *exposures);

/* From `begin` up to, not including, `end`, in seconds or in frames. */
typedef struct cn_period {
    bool known, in_frames;
    double begin, end;
} cn_period;

typedef enum cn_relation { CN_NOT_YET, CN_WITHIN, CN_PAST } cn_relation;

/* Reads `baseline_period` or `baseline_frames`. */
cornu_status cn_baseline_period(const cn_step *step, cn_period *period);

/* With the first frame in view: fails if the times are unknown, or there is a baseline file too. */
cornu_status cn_period_check(const cn_step *step, cn_period period, int baseline_port);
cn_relation cn_period_relation(cn_period period, cn_time_span span);

#endif
