/* A stream of frames to a stream of maps, through runs and averages.
 *
 * In `process`, call cn_series_advance, and cn_series_take if maps are due. In `flush`, do the same
 * with cn_series_end. */
#ifndef CN_SPECKLE_SERIES_H
#define CN_SPECKLE_SERIES_H

#include "speckle/registration.h"
#include "speckle/results.h"
#include "speckle/unlit.h"

// clang-format off
#define CN_SERIES_PARAMETERS(repairs)                                                              \
    CN_WINDOW_PARAMETER,                                                                           \
    {.name = "temporal", .type = CN_INTEGER, .default_value = "1", .minimum = "1",                 \
     .maximum = "4096", .help = "Frames in the window, as a run that slides by one frame"},        \
    {.name = "average", .type = CN_TEXT, .default_value = "1",                                     \
     .help = "N gives the mean of each N maps in turn, and all gives one mean"},                   \
    CN_REGISTER_PARAMETER,                                                                         \
    CN_CORRECTION_PARAMETERS(repairs),                                                             \
    {.name = "fps", .type = CN_REAL, .minimum = "1e-6", .maximum = "1e9",                          \
     .help = "Frames per second, in place of the recording's own times"}

#define CN_FLOW_PARAMETERS                                                                         \
    {.name = "model", .type = CN_CHOICE, .choices = "bandyopadhyay|simple|fercher-briers|gaussian",\
     .default_value = "bandyopadhyay", .help = "How contrast relates to T/tau"},                   \
    {.name = "beta", .type = CN_REAL, .default_value = "auto", .minimum = "1e-6", .maximum = "2",  \
     .help = "K squared of a still target; auto is the calibration's, and without one flow is "    \
             "an uncalibrated index"},                                                             \
    {.name = "static_share", .type = CN_TEXT,                                                      \
     .help = "The share of the light that static tissue scatters, to correct for; auto measures "  \
             "it between each frame and the one before"},                                          \
    {.name = "from_contrast", .type = CN_FLAG, .default_value = "false",                           \
     .help = "The frames are maps of K, of this window and run; files of `cornu speckle "          \
             "contrast` need none of these flags"},                                                \
    {.name = "per_second", .type = CN_FLAG, .default_value = "false",                              \
     .help = "Give 1/tau in 1/s, not T/tau; it needs a calibration or beta"},                      \
    {.name = "exposure", .type = CN_TIME, .default_value = "auto", .minimum = "1e-9s",             \
     .maximum = "100s", .help = "The exposure T; auto is the recording's",                         \
     .applies = "per_second=true"},                                                                \
    {.name = "averaged", .type = CN_CHOICE, .choices = "moments|contrast|flow",                    \
     .default_value = "auto",                                                                      \
     .help = "What means are taken of; auto is moments, which are unbiased, where beta is known, " \
             "and else contrast"},                                                                 \
    {.name = "baseline_period", .type = CN_TEXT,                                                   \
     .help = "Relate flow to its mean over this time, such as 0s:30s"},                            \
    {.name = "baseline_frames", .type = CN_TEXT, .help = "The same in frames, such as 0:100"}
// clang-format on

typedef struct cn_series {
    cn_meter meter; /* its recipe says what the maps hold */
    cn_registration registration;
    size_t average;             /* SIZE_MAX for all */
    bool is_direct;             /* frames go straight to the maps, in batches */
    cn_frame_metadata metadata; /* of the first frame */
    bool follows_exposure;      /* that of the recording */

    cn_light_watch watch;
    int cursor; /* among the frames in view */
    size_t frames_taken, maps_given;
    cn_time_span *run;       /* a ring */
    cn_time_span span;       /* of the first of the maps last taken */
    cn_shift farthest;       /* among the frames of those maps */
    cn_buffer *map;          /* of method.averaged, with all its planes */
    const cn_buffer *newest; /* that, once it is registered */
    cn_buffer *flow;         /* that as flow, where moments give means of flow */
    cn_mean mean;
} cn_series;

/* Reads the parameter `average`; all is SIZE_MAX. */
cornu_status cn_average_of(const cn_step *step, size_t *average);
cornu_status cn_series_check(cn_step *step);

/* As cn_average_of, for a stream that is to be split. */
cornu_status cn_average_to_split(const cn_step *step, size_t *average);
cornu_status cn_series_split(cn_step *step, cn_split *split);

/* The maps hold flow if the operation has the flow parameters, else K. One `for_regions` gives
 * them only before the model, and follows motion unasked. Release it also after a failure. */
cornu_status cn_series_start(cn_series *series, cn_step *step, bool for_regions);
void cn_series_release(cn_series *series);

/* Takes frames until between one and `most` maps are due, or none is left in view. */
cornu_status cn_series_advance(cn_series *series, cn_step *step, int most, int *due);

/* Fails if there were too few frames for any map. */
cornu_status cn_series_end(cn_series *series, cn_step *step, int *due);
cornu_status cn_series_take(cn_series *series, cn_step *step, int count, cn_buffer *maps);

/* In its place for regions: one map of method.averaged, which lasts until the series advances. */
const cn_buffer *cn_series_take_averaged(cn_series *series);

/* For the label of a picture. */
const char *cn_flow_quantity(const cn_series *series, const cn_step *step, bool is_relative);

#endif
