/* Contrast as an operation's parameters ask for it: the window, the corrections and the masks. */
#ifndef CN_SPECKLE_METER_H
#define CN_SPECKLE_METER_H

#include "speckle/pattern.h"
#include "speckle/window/windows.h"

enum { CN_FRAMES_PORT, CN_DARK_PORT, CN_FIRST_OWN_PORT };

// clang-format off
#define CN_SPECKLE_INPUTS                                                                          \
    {.name = "frames", .type = CN_IMAGE, .use = CN_REQUIRED, .help = "Raw speckle frames"},        \
    {.name = "dark", .type = CN_IMAGE, .use = CN_CONSTANT,                                         \
     .help = "A frame taken with the laser off, to subtract; of several, their median"}

#define CN_WINDOW_PARAMETER                                                                        \
    {.name = "window", .type = CN_INTEGER, .default_value = "7", .minimum = "1",                   \
     .help = "Side of the window in pixels, an odd number"}

#define CN_CORRECTION_PARAMETERS                                                                   \
    {.name = "divisor", .type = CN_CHOICE, .choices = "n-1|n", .default_value = "n-1",             \
     .help = "What the variance of n samples is divided by"},                                      \
    {.name = "gain", .type = CN_REAL, .default_value = "0", .minimum = "0", .maximum = "1e9",      \
     .help = "Counts per electron, to take shot noise out of the contrast"},                       \
    {.name = "dark_variance", .type = CN_REAL, .default_value = "0", .minimum = "0",               \
     .maximum = "1e18",                                                                            \
     .help = "A pixel's variance over dark frames, in counts squared, to take read and "           \
             "rounding noise out"},                                                                \
    {.name = "saturation", .type = CN_REAL, .minimum = "0", .maximum = "1e30",                     \
     .help = "Windows with a raw pixel at or above this level become NaN"},                        \
    {.name = "min_intensity", .type = CN_REAL, .default_value = "0", .minimum = "0",               \
     .maximum = "1e30",                                                                            \
     .help = "Windows whose mean, less the dark frame, is below this level become NaN"}
// clang-format on

typedef struct cn_meter {
    cn_pattern pattern;
    cn_windows windows;
    cn_recipe recipe; /* as started, it gives K, and would give flow as T/tau with beta = 1 */
    bool dark_is_loaded;
    bool may_warn; /* false while the caller keeps frames on a GPU: see warnings.h */
} cn_meter;

cornu_status cn_meter_check(cn_step *step);
cornu_status cn_meter_start(cn_meter *meter, cn_step *step);

/* Takes some of the frames in view, as cn_windows_run does. `result` stands for recipe.result. */
cornu_status cn_meter_run(cn_meter *meter, cn_step *step, int first, int frames, int result,
                          cn_buffer *results);

/* Converts an image that goes with the frames, which must be one of their size. */
cornu_status cn_load_companion(cn_step *step, int port, const char *name, cn_buffer *floats);

/* The dark frame, for the pixels that the pattern leaves. */
cornu_status cn_load_dark(cn_step *step, const cn_pattern *pattern, cn_buffer *floats);

#endif
