/* What gets a verdict: the uploads of a parameter that serve one kind of pass. So a matrix that
 * holds now a light's projection and now the camera's is two candidates. */
#ifndef CN_STEREO_CANDIDATES_H
#define CN_STEREO_CANDIDATES_H

#include "similarity/metric.h"
#include "stereo/survey/survey.h"

/* Uploads without perspective are not told apart further. */
typedef struct cn_upload_kind {
    bool is_perspective;
    uint8_t pass, viewport;
} cn_upload_kind;

/* One parameter's part of a candidate. */
typedef struct cn_group {
    uint32_t parameter, candidate;
    cn_upload_kind kind;
} cn_group;

/* What a change does to the picture's distance from the wholly shifted one, summed over pixels in
 * grey levels. */
typedef struct cn_effect {
    bool is_measured;
    uint64_t mended, spoiled;
    size_t unexplained_without, unexplained_with; /* pixels */
} cn_effect;

typedef enum cn_verdict {
    CN_UNSEEN, /* changing it changed nothing, so far */
    CN_NOT_PERSPECTIVE,
    CN_DISSIMILAR,
    CN_MISPLACES,
    CN_SIMILAR, /* this and the rest are accepted */
    CN_SHIFTS,
    CN_LIKE_CAMERA
} cn_verdict;

enum { CN_ATTEMPTS = 3 };

typedef struct cn_candidate {
    /* Of its first group. It has several when each of many objects has its own buffer or program.
     */
    uint32_t parameter;
    cn_upload_kind kind;
    size_t groups, uploads;
    bool is_transposed, is_certain;
    uint32_t frames[CN_ATTEMPTS]; /* in which it is drawn with: the last, a middle one, the first */

    /* The evidence, from this frame. */
    uint32_t frame;
    size_t changed_px;
    cn_similarity similarity;
    bool is_similar;
    cn_effect alone, jointly;
    cn_verdict verdict;
} cn_candidate;

/* Starts as zeros. */
typedef struct cn_candidates {
    cn_candidate *items;
    size_t count, capacity;
    CN_LIST(cn_group) groups;
    cn_numbers of_upload;
} cn_candidates;

cornu_status cn_candidates_list(const cn_survey *survey, cn_candidates *candidates,
                                cn_error *error);
void cn_candidates_clear(cn_candidates *candidates);

static inline bool cn_is_accepted(const cn_candidate *candidate)
{
    return candidate->verdict >= CN_SIMILAR;
}

#endif
