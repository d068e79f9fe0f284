/* How an operation measures: its parameters, its calibration and what its files tell, resolved. */
#ifndef CN_SPECKLE_METHOD_H
#define CN_SPECKLE_METHOD_H

#include "speckle/calibration.h"
#include "speckle/moments_plan.h"
#include "speckle/recipe.h"

enum { CN_FRAMES_PORT, CN_DARK_PORT, CN_FIRST_OWN_PORT };

// clang-format off
#define CN_SPECKLE_INPUTS                                                                          \
    {.name = "frames", .type = CN_IMAGE, .use = CN_REQUIRED, .reads_provenance = true,             \
     .help = "Raw speckle frames"},                                                                \
    {.name = "dark", .type = CN_IMAGE, .use = CN_CONSTANT,                                         \
     .help = "A frame taken with the laser off, to subtract; of several, their median"}

#define CN_WINDOW_PARAMETER                                                                        \
    {.name = "window", .type = CN_INTEGER, .default_value = "7", .minimum = "1",                   \
     .help = "Side of the window in pixels, an odd number"}

#define CN_CAMERA_PARAMETERS                                                                       \
    {.name = "saturation", .type = CN_REAL, .default_value = "auto", .minimum = "0",               \
     .maximum = "1e30",                                                                            \
     .help = "The value at which the camera clips; auto finds it in each frame"},                  \
    {.name = "allow_lossy", .type = CN_FLAG, .default_value = "false",                             \
     .help = "Measure even frames from lossy video or JPEG, which has lowered their contrast"}

#define CN_CORRECTION_PARAMETERS(repairs)                                                          \
    {.name = "calibration", .type = CN_TEXT, .may_name_file = true,                                \
     .help = "The file of `cornu speckle calibrate` for this set-up, or its text"},                \
    {.name = "divisor", .type = CN_CHOICE, .choices = "n-1|n", .default_value = "n-1",             \
     .help = "What the variance of n samples is divided by"},                                      \
    {.name = "gain", .type = CN_REAL, .default_value = "auto", .minimum = "0", .maximum = "1e9",   \
     .help = "Counts per electron, to take shot noise out; auto is the calibration's, or 0"},      \
    {.name = "dark_variance", .type = CN_REAL, .default_value = "auto", .minimum = "0",            \
     .maximum = "1e18",                                                                            \
     .help = "A pixel's variance over dark frames, in counts squared, to take read and "           \
             "rounding noise out; auto is the calibration's, or 0"},                               \
    {.name = "repair", .type = CN_FLAG, .default_value = (repairs),                                \
     .help = "Restore clipped speckles, and make glints and overexposed areas NaN"},               \
    CN_CAMERA_PARAMETERS,                                                                          \
    {.name = "min_intensity", .type = CN_REAL, .default_value = "auto", .minimum = "0",            \
     .maximum = "1e30",                                                                            \
     .help = "Windows whose mean, less the dark frame, is below this level become NaN; auto is "   \
             "three times the dark noise"}
// clang-format on

typedef struct cn_method {
    int window, run;
    bool from_contrast; /* the frames are maps of K, of that window and run */
    bool repairs;
    bool is_calibrated;                 /* beta is known, from the file or the user */
    cn_speckle_calibration calibration; /* zeros without a file, apart from what flags give */
    cn_recipe recipe;                   /* for the operation's result */
    int averaged;                       /* CN_MOMENTS, or the result whose means are taken */
    bool means_flow;                    /* each map's moments become flow before any mean */
    float static_share;                 /* 0, a share, or CN_MEASURED_SHARE */
    cn_unweighted unweighted;
} cn_method;

/* From the parameters alone, as in `check`. */
cornu_status cn_method_read(const cn_step *step, cn_method *method);

/* With the first frame in view. It records what the automatic parameters came to. */
cornu_status cn_method_start(cn_step *step, cn_method *method);

/* The frames that one map takes, before any average. */
int cn_method_span(const cn_method *method);

/* Fails for frames that went through lossy compression, unless the user allows them. */
cornu_status cn_refuse_lossy(const cn_step *step);

/* A descriptor's `former_assumption`: per_second once took beta for 1. */
cn_assumption cn_former_beta(const cn_step *step);

#endif
