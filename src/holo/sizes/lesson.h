/* What some frames of a recording teach of its optics and its particles. */
#ifndef CN_HOLO_SIZES_LESSON_H
#define CN_HOLO_SIZES_LESSON_H

#include "holo/sizes/detector.h"

enum { CN_MOST_LESSON_FRAMES = 44, CN_MOST_LESSON_ROWS = 64 };

/* Indices in the origin. */
typedef struct cn_frame_list {
    size_t indices[CN_MOST_LESSON_FRAMES];
    int count;
} cn_frame_list;

typedef struct cn_syllabus {
    cn_frame_list taught;   /* holo.calibrate takes these, in this order */
    cn_frame_list examined; /* and these are fitted with its optics, until they have given */
    size_t rows;            /* this many rows */
    const char *index_hint; /* a particle_index in place of the run's, or NULL */
} cn_syllabus;

typedef struct cn_lesson {
    cn_instrument instrument;
    /* Of the examined frames' round rows. Their `frame` is its index in the origin. */
    cn_material_sample material;
    cn_point rows[CN_MOST_LESSON_ROWS];
    size_t row_count;
} cn_lesson;

/* CORNU_ERROR_DATA and CORNU_ERROR_USAGE say that these frames, or the run's settings, teach
 * nothing. */
cornu_status cn_lesson_learn(cn_detector *detector, const cn_syllabus *syllabus, cn_lesson *lesson);

#endif
