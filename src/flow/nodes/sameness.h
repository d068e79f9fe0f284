/* Whether a round of a repeat changed anything. */
#ifndef CN_FLOW_NODES_SAMENESS_H
#define CN_FLOW_NODES_SAMENESS_H

#include "flow/datum.h"

/* It starts as zeros. Destroy the mark when done. */
typedef struct cn_equality_test {
    cn_buffer *mark;
    uint32_t number;
} cn_equality_test;

/* Bit for bit. Images are on the device, which this waits for. */
cornu_status cn_data_are_same(cn_equality_test *comparer, const cn_datum *a, const cn_datum *b,
                              bool *are_same, cn_error *error);

#endif
