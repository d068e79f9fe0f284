/* Between reduce.c and its kernel. */
#ifndef CN_PIPELINE_NODES_TALLY_H
#define CN_PIPELINE_NODES_TALLY_H

/* The planes of partial results, each with a float for every lane. */
enum {
    CN_TALLY_SUM,
    CN_TALLY_ROUNDING,
    CN_TALLY_LEAST,
    CN_TALLY_GREATEST,
    CN_TALLY_COUNT,
    CN_TALLY_ZEROS,
    CN_TALLY_PLANES
};

#endif
