/* The concentration of one bin, and the figures that sum up a distribution. A particle stands for
 * 1 / (its bin's sample volume) of concentration, and counts are Poisson's. */
#ifndef CN_HOLO_SIZES_MOMENTS_H
#define CN_HOLO_SIZES_MOMENTS_H

#include "holo/sizes/volume.h"

/* With its standard error. Both are NaN where it is unknown. */
typedef struct cn_estimate {
    double value, error;
} cn_estimate;

typedef struct cn_size_summary {
    double count;              /* of the particles in usable bins, which the rest is of */
    cn_estimate concentration; /* per cm^3 */
    cn_estimate d10, d32, mvd; /* the mean, Sauter mean and median volume diameters, in um */
    cn_estimate water_content; /* in g/m^3, were they spheres of water */
    double size_bias;          /* the share by which wrong sizes seem to make D32 too large */
    double likeness;           /* as of a bin, for the mean diameter */
} cn_size_summary;

/* Per cm^3. An empty bin has the error of one particle. */
cn_estimate cn_bin_concentration(const cn_size_cell *cell, const cn_bin_volume *volume,
                                 double frames);

/* In g/m^3. */
double cn_bin_water_content(const cn_size_cell *cell, const cn_bin_volume *volume, double frames);

/* The cells are in order of bin. Those without particles may be left out. */
cn_size_summary cn_size_summary_of(const cn_size_cell *cells, size_t count,
                                   const cn_sample_volume *volume, double frames);

#endif
