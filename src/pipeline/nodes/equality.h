/* Whether a round of a repeat changed anything. */
#ifndef CN_PIPELINE_NODES_EQUALITY_H
#define CN_PIPELINE_NODES_EQUALITY_H

#include "pipeline/datum.h"

/* It starts as zeros. Destroy the mark when done. */
typedef struct cn_equality_test {
    cn_buffer *mark;
    uint32_t number;
} cn_equality_test;

/* Bit for bit. Images are on the device, which this waits for. */
cornu_status cn_data_are_equal(cn_equality_test *test, const cn_datum *a, const cn_datum *b,
                               bool *are_equal, cn_error *error);

#endif
