/* Counts of a stream of values whose range is not known beforehand, in fixed memory. */
#ifndef CN_REPORT_HISTOGRAM_H
#define CN_REPORT_HISTOGRAM_H

#include <jansson.h>
#include <stdint.h>

enum { CN_HISTOGRAM_BINS = 4096 };

/* Bin k holds k * width <= value < (k + 1) * width. The width grows by tens as the values spread,
 * so that a reader can join bins at round numbers. Set the first width; the rest starts as zeros.
 */
typedef struct cn_histogram {
    double width;
    int64_t first, last;               /* the bins in use */
    int64_t counts[CN_HISTOGRAM_BINS]; /* of bin k at k modulo their number */
    int64_t total;
    double sums[3]; /* of the values, their squares and their cubes */
} cn_histogram;

/* Values that are not finite are left out. */
void cn_histogram_add(cn_histogram *histogram, double value);

/* {width, first, counts, total, sums}, or null if it is empty. */
json_t *cn_histogram_json(const cn_histogram *histogram);

#endif
