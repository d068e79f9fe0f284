/* From an operation's parameters to a fit. */
#ifndef CN_HOLO_FIT_SETUP_H
#define CN_HOLO_FIT_SETUP_H

#include "holo/fit/instrument.h"
#include "holo/optics.h"

// clang-format off
#define CN_DIAMETER_PARAMETER                                                                      \
    {.name = "diameter", .type = CN_LENGTH_RANGE, .minimum = "10nm", .maximum = "100mm",           \
     .help = "The particles' diameter, or their least and greatest, if you know it"}

/* The argument is the fields' `applies`. */
#define CN_FIT_PARAMETERS(rule)                                                                    \
    {.name = "particle_index", .type = CN_TEXT, .applies = (rule),                                 \
     .help = "The spheres' refractive index, or its range as in 1.4:1.6, if you know it"},         \
    {.name = "na", .type = CN_REAL, .minimum = "0.001", .maximum = "2", .applies = (rule),         \
     .help = "The lens's numerical aperture, if you know it"}
// clang-format on

/* Judges the hints without any data. */
cornu_status cn_fit_check_hints(cn_step *step);

/* Reads z and the hints. It warns of a range that holds both signs, or has a step. */
cornu_status cn_fit_setup_of(cn_step *step, const cn_geometry *geometry, cn_fit_setup *setup);

/* Reads the parameter `optics`. Refuses a calibration that was made for other parameters. */
cornu_status cn_fit_read_optics(cn_step *step, cn_instrument *instrument);

/* In pixels. The fit renews the beam over about this much, and so can undo no finer flattening. */
double cn_fit_beam_sigma(const cn_geometry *geometry);

#endif
