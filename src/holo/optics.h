/* The geometry that every holography operation shares. Lengths are in um. */
#ifndef CN_HOLO_OPTICS_H
#define CN_HOLO_OPTICS_H

#include "operation/step.h"

typedef enum cn_propagation { CN_EXACT, CN_FRESNEL } cn_propagation;

typedef struct cn_optics {
    double wavelength; /* in the medium: the vacuum wavelength over the refractive index */
    double pixel;
    cn_propagation kernel;
} cn_optics;

/* Plane k lies at z = first + k * step. */
typedef struct cn_planes {
    double first, step;
    int count;
} cn_planes;

/* Everything that fixes a reconstruction. */
typedef struct cn_geometry {
    cn_optics optics;
    cn_planes planes;
    int width, height;
    /* The transform's size. The frame sits at its top left. */
    int padded_width, padded_height;
    /* No padding and no band limit: light that leaves one side comes in at the other. */
    bool periodic;
} cn_geometry;

// clang-format off
#define CN_LIGHT_PARAMETERS                                                                        \
    {.name = "wavelength", .type = CN_LENGTH, .use = CN_REQUIRED, .minimum = "100nm",              \
     .maximum = "20um", .help = "Wavelength of the light in vacuum"},                              \
    {.name = "pixel", .type = CN_LENGTH, .use = CN_REQUIRED, .minimum = "5nm", .maximum = "500um", \
     .help = "Width of a pixel in the object: the sensor's pitch over the magnification"},         \
    {.name = "index", .type = CN_REAL, .default_value = "1", .minimum = "1", .maximum = "5",       \
     .help = "Refractive index of the medium"}

#define CN_OPTICS_PARAMETERS                                                                       \
    CN_LIGHT_PARAMETERS,                                                                           \
    {.name = "z", .type = CN_LENGTH_RANGE, .use = CN_REQUIRED, .minimum = "-10m",                  \
     .maximum = "10m", .help = "Distance from the hologram plane towards the light; without a "    \
     "step, one is chosen from the optics"}

#define CN_PROPAGATION_PARAMETERS                                                                  \
    {.name = "kernel", .type = CN_CHOICE, .choices = "exact|fresnel", .default_value = "exact",    \
     .help = "The exact angular spectrum, or its Fresnel approximation"},                          \
    {.name = "pad", .type = CN_CHOICE, .choices = "auto|none", .default_value = "auto",            \
     .help = "Pad the frame so that light cannot wrap round its edges, or treat it as periodic"}
// clang-format on

/* Reads CN_LIGHT_PARAMETERS. The kernel is the exact one. */
cn_optics cn_optics_of(const cn_step *step);

/* Reads both sets of parameters, for frames of this size. `default_step` serves when z has none;
 * it is shortened to end on the range's end. Records the planes in z, and warns of aliasing. */
cornu_status cn_geometry_of(cn_step *step, int width, int height, double default_step,
                            cn_geometry *geometry);

/* Sets the padded size from the rest: room for the light's sideways travel, at most the frame's
 * own size, rounded up to a fast length. */
void cn_geometry_pad(cn_geometry *geometry);

/* The phase that a wave of squared spatial frequency f2 gains on the carrier, in cycles for each um
 * that it travels: sqrt(1/wavelength^2 - f2) - 1/wavelength, never positive. NaN if evanescent. */
double cn_axial_frequency(const cn_optics *optics, double f2);

/* How far the finest fringes that the pixels record travel sideways, in pixels, over this
 * distance. Infinite when the pixels resolve grazing light. */
double cn_sideways_travel(const cn_optics *optics, double z);

/* The depth over which detail of this size stays in focus. */
double cn_depth_of_focus(const cn_optics *optics, double size);

#endif
