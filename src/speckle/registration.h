/* Follows a subject that moves in the plane of the image, by its maps.
 *
 * Speckle itself is new in each frame, but the pattern of vessels is not. Each map is binned and
 * compared with a reference, the mean of the first maps once they are aligned. The shift is the
 * peak of their normalised correlation, between the bins by a parabola. Only what stands out of the
 * noise moves it, so a plain subject stays where it is, as does a straight vessel along itself. */
#ifndef CN_SPECKLE_REGISTRATION_H
#define CN_SPECKLE_REGISTRATION_H

#include "speckle/correlation.h"
#include "speckle/meter.h"
#include "speckle/times.h"

// clang-format off
#define CN_REGISTER_PARAMETER                                                                      \
    {.name = "register", .type = CN_FLAG, .default_value = "false",                                \
     .help = "Move each map back to where the subject was in the first, before any mean"}

#define CN_SHIFTS_OUTPUT                                                                           \
    {.name = "shifts", .type = CN_TABLE, .applies = "register=true",                               \
     .help = "How far the subject has moved in each frame, in pixels"}
// clang-format on

typedef struct cn_shift {
    double x, y; /* pixels to the right and down */
} cn_shift;

typedef struct cn_binned_maps {
    int width, height, bin;
    cn_buffer *newest, *reference;
} cn_binned_maps;

/* Starts as zeros, and then follows nothing. */
typedef struct cn_registration {
    cn_device *device;
    cn_binning binning;
    int planes, coarse_reach;
    double grain; /* the distance over which a map's noise is alike, in pixels */
    cn_binned_maps fine, coarse;
    cn_buffer *columns, *sums, *aligned;
    cn_buffer *moved; /* NULL where the maps are only watched */
    float *host_sums;
    int maps_in_reference;
    bool has_warned;

    cn_shift shift;     /* of the newest map */
    double correlation; /* of that with the reference; NaN where too weak to give a shift */
} cn_registration;

/* With the parameter `register` it corrects the meter's maps; else, if it `watches`, it only finds
 * their shifts. Release it also after a failure. */
cornu_status cn_registration_start(cn_registration *self, cn_step *step, const cn_meter *meter,
                                   bool watches);
void cn_registration_release(cn_registration *self);

/* Takes a map of method.averaged, and points `map` to the corrected one, which lasts until the next
 * call. It gives a row on the operation's output `shifts`, and waits for the device. */
cornu_status cn_registration_follow(cn_registration *self, cn_step *step, cn_time_span span,
                                    const cn_buffer **map);

/* Fails if the step registers, as every map then depends on the first. */
cornu_status cn_registration_split(const cn_step *step);

#endif
