/* The geometry that every holography operation shares. Lengths are in um.
 *
 * A point source at the distance L, over the frame's centre, magnifies what lies at the depth z by
 * M = L / (L - z). Its hologram, once remapped (cone/remap.h), is that of an equivalent scene in a
 * plane wave, which lies at z' = M z and is M times as large. Methods work on that scene, and turn
 * what they find into true lengths at the end. In a plane wave the two are the same. */
#ifndef CN_HOLO_OPTICS_H
#define CN_HOLO_OPTICS_H

#include "operation/step.h"

typedef enum cn_propagation { CN_EXACT, CN_FRESNEL } cn_propagation;

typedef struct cn_optics {
    double wavelength; /* in the medium: the vacuum wavelength over the refractive index */
    double pixel;
    cn_propagation kernel;
    double source_distance; /* from a point source to the sensor; 0 for a plane wave */
} cn_optics;

/* Plane k lies at z = first + k * step. */
typedef struct cn_planes {
    double first, step;
    int count;
} cn_planes;

/* Everything that fixes a reconstruction. The pixel and the planes are of the equivalent scene. */
typedef struct cn_geometry {
    cn_optics optics;
    cn_planes planes;
    int width, height;
    /* The transform's size. The frame sits at its top left. */
    int padded_width, padded_height;
    /* No padding and no band limit: light that leaves one side comes in at the other. */
    bool periodic;
    /* Of a periodic one: the frequency along either axis, in cycles for each pixel, beyond which
     * the image holds nothing; or 0. */
    double band;

    double sensor_pixel;
    cn_planes true_planes; /* as many, between the same ends, but evenly spaced in the true z */
    bool has_mixed_units;  /* a warning has said so */
} cn_geometry;

// clang-format off
#define CN_LIGHT_PARAMETERS                                                                        \
    {.name = "wavelength", .type = CN_LENGTH, .use = CN_REQUIRED, .minimum = "100nm",              \
     .maximum = "20um", .help = "Wavelength of the light in vacuum"},                              \
    {.name = "pixel", .type = CN_LENGTH, .use = CN_REQUIRED, .minimum = "5nm", .maximum = "500um", \
     .help = "Width of a pixel in the object: the sensor's pitch over the magnification of a "     \
     "lens"},                                                                                      \
    {.name = "index", .type = CN_REAL, .default_value = "1", .minimum = "1", .maximum = "5",       \
     .help = "Refractive index of the medium"},                                                    \
    {.name = "source_distance", .type = CN_LENGTH, .minimum = "10um", .maximum = "1000m",          \
     .help = "For a diverging beam, the distance from its point source to the sensor, over the "   \
     "frame's centre; pixel is then the sensor's pitch, and all other lengths are true"}

#define CN_OPTICS_PARAMETERS                                                                       \
    CN_LIGHT_PARAMETERS,                                                                           \
    {.name = "z", .type = CN_LENGTH_RANGE, .use = CN_REQUIRED, .minimum = "-10m",                  \
     .maximum = "10m", .help = "Distance from the hologram plane towards the light; without a "    \
     "step, one is chosen from the optics"}

/* The argument is the fields' `applies`. */
#define CN_PROPAGATION_PARAMETERS_WHERE(rule)                                                      \
    {.name = "kernel", .type = CN_CHOICE, .choices = "exact|fresnel", .default_value = "exact",    \
     .applies = (rule), .help = "The exact angular spectrum, or its Fresnel approximation"},       \
    {.name = "pad", .type = CN_CHOICE, .choices = "auto|none", .default_value = "auto",            \
     .applies = (rule),                                                                            \
     .help = "Pad the frame so that light cannot wrap round its edges, or treat it as periodic"}
#define CN_PROPAGATION_PARAMETERS CN_PROPAGATION_PARAMETERS_WHERE(NULL)
// clang-format on

/* Reads CN_LIGHT_PARAMETERS. The kernel is the exact one. */
cn_optics cn_optics_of(const cn_step *step);

/* Refuses a true depth that is not before the source, and a source that is implausibly near for
 * frames of this size. */
cornu_status cn_check_source(const cn_optics *optics, int width, int height, double z,
                             cn_error *error);

/* Reads both sets of parameters, for frames of this size. `default_step`, in z', serves when z has
 * none; it is shortened to end on the range's end. Records the planes in z, and warns of mixed
 * units. */
cornu_status cn_geometry_of(cn_step *step, int width, int height, double default_step,
                            cn_geometry *geometry);

/* The same for work that takes no planes and no padding. It reads CN_LIGHT_PARAMETERS and the ends
 * of z, which are its two planes. */
cornu_status cn_volume_of(cn_step *step, int width, int height, cn_geometry *geometry);

/* Of a true depth, which lies before the source. */
double cn_magnification(const cn_optics *optics, double z);

/* From z to z', and back. Nothing lies at z' <= -L. */
double cn_equivalent_depth(const cn_optics *optics, double z);
double cn_true_depth(const cn_optics *optics, double equivalent_z);

/* A true place in the sensor's frame, and the factors that make lengths near it true. */
typedef struct cn_true_place {
    double x, y, z;
    double across; /* for a diameter, or an error in x or y */
    double along;  /* for an error in z */
} cn_true_place;

/* x and y count from the top-left pixel of the equivalent hologram. */
cn_true_place cn_true_place_of(const cn_geometry *geometry, double x, double y, double z);

/* What the equivalence leaves out on the axis: on its way from z', a wave of frequency f lags by a
 * further excess * z' * wavelength^3 * f^4 / 8 cycles. 0 in a plane wave. */
double cn_spherical_excess(const cn_optics *optics, double equivalent_z);

/* The true size of a pixel in reconstructed images: the sensor's, as seen in the first plane. */
double cn_true_pixel(const cn_geometry *geometry);

/* The greatest distance from the hologram plane. */
double cn_farthest_plane(const cn_planes *planes);

/* Sets the padded size from the rest: room for the light's sideways travel, at most the frame's
 * own size, rounded up to a fast length. */
void cn_geometry_pad(cn_geometry *geometry);

/* The phase that a wave of squared spatial frequency f2 gains on the reference, in cycles per um
 * that it travels: sqrt(1/wavelength^2 - f2) - 1/wavelength, never positive. NaN if evanescent. */
double cn_axial_frequency(const cn_optics *optics, double f2);

/* How far the finest fringes that the pixels record travel sideways, in pixels, over this
 * distance. Infinite when the pixels resolve grazing light. */
double cn_sideways_travel(const cn_optics *optics, double z);

/* The depth over which detail of this size stays in focus. */
double cn_depth_of_focus(const cn_optics *optics, double size);

#endif
