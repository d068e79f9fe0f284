/* The sample volume of each size bin, in one frame: the region's, times the share of particles that
 * would be counted there. */
#ifndef CN_HOLO_SIZES_VOLUME_H
#define CN_HOLO_SIZES_VOLUME_H

#include "holo/sizes/tally.h"

/* Below this efficiency, a count says too little of the concentration. */
#define CN_LEAST_EFFICIENCY 0.05

enum { CN_BIASED_POWERS = 5 };

/* One simulated particle. */
typedef struct cn_injected {
    int trial, bin; /* those of one trial were in one frame together */
    float diameter;
    float measured; /* its row's diameter; NaN if it was lost or flagged */
} cn_injected;

typedef struct cn_bin_volume {
    double cm3;
    double efficiency; /* NaN where it is not measured */
    double error;      /* as a share of the volume, with that from wrong sizes */
    double likeness;   /* the standard error of the simulated particles' diameters, as a share */
    /* Wrong sizes make the bin's sum of each power of the diameters too small by this share. */
    double shortfalls[CN_BIASED_POWERS];
    bool is_usable;   /* its particles can be detected, and so it is part of the totals */
    bool is_resolved; /* it is told from its neighbours, and so has a concentration of its own */
} cn_bin_volume;

typedef struct cn_sample_volume {
    cn_bin_volume bins[CN_MOST_SIZE_BINS];
    /* Of the volumes' logarithms. Bins go together where frames differ in quality, and
     * against each other where they exchange rows. */
    double covariance[CN_MOST_SIZE_BINS][CN_MOST_SIZE_BINS];
    size_t found; /* of the simulated particles */
} cn_sample_volume;

/* What all efficiencies are multiplied by, and the standard error of its logarithm. */
typedef struct cn_efficiency_correction {
    double factor, error;
} cn_efficiency_correction;

/* As if every particle in the region were found. The volume starts as zeros. */
void cn_sample_volume_assume(cn_sample_volume *volume, const cn_size_tally *tally);

/* After that: scales it by what became of these particles, which are in order of trial. */
void cn_sample_volume_measure(cn_sample_volume *volume, const cn_size_tally *tally,
                              const cn_injected *particles, size_t count,
                              cn_efficiency_correction correction);

/* The diameters that the totals cover, from the first usable bin to the last; NaN if none is. */
cn_interval cn_sample_volume_range(const cn_sample_volume *volume, const cn_size_tally *tally);

/* The variance of ln(found / added). It is not 0 where all or none were found. */
double cn_efficiency_variance(double found, double added);

#endif
