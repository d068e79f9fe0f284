/* The run that made a table, for an operation whose descriptor names an `origin`. The engine finds
 * it and reads its frames, so that the operation opens no file. */
#ifndef CN_OPERATION_ORIGIN_H
#define CN_OPERATION_ORIGIN_H

#include "core/array.h"

#include <cornu/operation.h>

// clang-format off
/* Such an operation declares these, and the engine reads them. */
#define CN_ORIGIN_PARAMETERS                                                                       \
    {.name = "parameter_file", .type = CN_TEXT, .is_path = true,                                   \
     .help = "That of the run which made the table, if it is not beside it as TABLE.json"},        \
    {.name = "recording", .type = CN_TEXT, .is_path = true,                                        \
     .help = "The frames, if they are no longer where the parameter file says"}
// clang-format on

enum { CN_MOST_ORIGIN_INPUTS = 4 };

/* What the run's operation was given for one frame, by its ports: dense, in host memory, and NULL
 * where it had nothing. They last until the next `load`. */
typedef struct cn_origin_inputs {
    cornu_array *images[CN_MOST_ORIGIN_INPUTS];
} cn_origin_inputs;

typedef struct cn_origin cn_origin;
struct cn_origin {
    /* The run took the frames first + index * stride, for each index below `count`. */
    size_t first, stride, count;
    /* The indices of those that it could not use, in rising order. All are known at the flush. */
    const size_t *skipped;
    size_t skipped_count;
    bool has_times;
    size_t rows; /* that it wrote; SIZE_MAX if that is not on record */

    /* With the run's parameters, for the caller to push to. Its context drops warnings. */
    cornu_operation *operation;

    /* CORNU_ERROR_DATA from these two concerns that frame alone. */
    cornu_status (*load)(cn_origin *origin, size_t index, cn_origin_inputs *inputs,
                         cn_error *error);
    cornu_status (*time_of)(cn_origin *origin, size_t index, double *time_s, cn_error *error);
    /* After a `load`: gives the operation what the run learnt from the recording. */
    cornu_status (*learn)(cn_origin *origin, cn_error *error);
};

/* The index of the frame that is number `rank` among those that were not skipped. */
static inline size_t cn_origin_usable(const cn_origin *origin, size_t rank)
{
    for (size_t i = 0; i < origin->skipped_count && origin->skipped[i] <= rank; i++)
        rank++;
    return rank;
}

/* How many of the frames before this index were skipped. */
static inline size_t cn_origin_skipped_before(const cn_origin *origin, size_t index)
{
    size_t low = 0, high = origin->skipped_count;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (origin->skipped[middle] < index)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

#endif
