/* The figures that sum up a course of flow over time. */
#ifndef CN_SPECKLE_COURSES_H
#define CN_SPECKLE_COURSES_H

#include "core/error.h"

#include <stddef.h>

/* Every `stride`th value, `count` in all. NaN is left out. */
typedef struct cn_course {
    const double *flows, *times_s;
    size_t count, stride;
} cn_course;

/* NaN where unknown. */
typedef struct cn_course_summary {
    double mean, minimum, peak;
    size_t peak_index;
    /* Gosling's index, (greatest - least) / mean: its median over the beats, or without a beat
     * that of the whole course. */
    double pulsatility;
    double pulse_hz;
} cn_course_summary;

cornu_status cn_summarise_course(cn_course course, cn_course_summary *summary, cn_error *error);

#endif
