#include "holo/fit/layout.h"

#include "core/arithmetic.h"
#include "device/simd.h"
#include "fft/fft.h"

#include <math.h>

/* The blur of a particle at the face of its slab. Thinner slabs mean smaller patches and more
 * transforms. A volume that would need more than USUAL_SLABS holds few particles in each, so its
 * slabs are made deeper. */
static const double SLAB_BLUR = 44, USUAL_SLABS = 8;
static const double USUAL_MAX_RADIUS = 40, LARGEST_RADIUS = 128;
static const double FINEST_DIAMETER = 3;

/* The light of particles outside the range would otherwise pass for particles at its ends. They are
 * modelled from this share of the nearest depth to this multiple of the farthest. */
static const double NEAREST_SHARE = 0.35, FARTHEST_MULTIPLE = 2;

/* In waves. A shift takes up all but half a radian of it, which the equations can follow. */
static const float MOST_COMA = 0.3f;

enum { SMALLEST_SIDE = 16, MAX_PLANES = 20000 };

double cn_layout_axial(const cn_layout *layout, double frequency)
{
    const double sine = layout->limits.wavelength * frequency;
    return -sine * frequency / (1 + sqrt(fmax(1 - sine * sine, 0)));
}

float cn_layout_slope(const cn_layout *layout, float frequency)
{
    const float sine = CN_MIN(layout->limits.wavelength * frequency, 0.95f);
    return sine / sqrtf(1 - sine * sine);
}

double cn_layout_cells(const cn_layout *layout)
{
    const cn_level *finest = &layout->levels[0];
    return (double)finest->bundles * finest->bundle * finest->width * finest->height;
}

int cn_layout_slab_at(const cn_layout *layout, float z)
{
    int slab = 0;
    while (slab + 1 < layout->slab_count && z > layout->slabs[slab].end)
        slab++;
    return slab;
}

/* The full band whose weighted part ends before it travels this far sideways over a distance z.
 * Diffraction blurs that end by about 1 over the Fresnel zone's radius. */
static float band_reaching(const cn_layout *layout, float sideways, float z)
{
    const float wavelength = layout->limits.wavelength;
    const float frequency = sideways / sqrtf(sideways * sideways + z * z) / wavelength;
    const float margin = CN_LEAST_TAPER + 0.5f / sqrtf(fmaxf(wavelength * z, 1e3f));
    return CN_MIN(layout->band, CN_CLAMP(frequency - margin, frequency / 3, frequency / 1.2f));
}

/* In waves, over the cube of the frequency. */
static float coma_of(const cn_fit_limits *limits, const cn_particle *particle)
{
    return CN_CONE_COMA(particle, *limits) *
           hypotf(particle->x - (float)limits->width / 2, particle->y - (float)limits->height / 2);
}

static float coma_band(const cn_layout *layout, const cn_particle *particle)
{
    const cn_fit_limits *limits = &layout->limits;
    return limits->curvature == 0 ? layout->band
                                  : cbrtf(MOST_COMA / (coma_of(limits, particle) + 1e-9f));
}

/* A shift takes up all but 0.36 of the phase at the band's edge. */
float cn_layout_undrawn_share(const cn_layout *layout, const cn_particle *particle)
{
    const float phase = 0.36f * 2 * (float)CN_PI * coma_of(&layout->limits, particle) *
                        powf(particle->full_band, 3);
    return phase * phase / 2;
}

float cn_layout_full_band(const cn_layout *layout, const cn_particle *particle)
{
    const cn_fit_limits *limits = &layout->limits;
    const float across =
        (float)limits->padded_width - CN_MAX(particle->x, limits->width - particle->x);
    const float down =
        (float)limits->padded_height - CN_MAX(particle->y, limits->height - particle->y);
    return fminf(band_reaching(layout, CN_MAX(CN_MIN(across, down), CN_TILE), particle->z),
                 coma_band(layout, particle));
}

bool cn_is_in_view(const cn_fit_limits *limits, const cn_particle *particle)
{
    const float across = CN_MIN(particle->x + 1, (float)limits->width - particle->x);
    const float down = CN_MIN(particle->y + 1, (float)limits->height - particle->y);
    return CN_MIN(across, down) > limits->border / 3;
}

/* Pixels much finer than the wavelength add noise and work, and no detail. */
static int choose_binning(const cn_fit_setup *setup)
{
    const double for_light = floor(setup->wavelength / setup->pixel / 1.5);
    const double for_size = ceil(0.6 * setup->diameter_high / setup->pixel / LARGEST_RADIUS);
    return (int)fmin(fmax(fmax(for_light, for_size), 1), CN_FFT_MAX_LENGTH);
}

static void set_limits(cn_layout *layout)
{
    const cn_fit_setup *setup = &layout->setup;
    cn_fit_limits *limits = &layout->limits;
    const double wavelength = setup->wavelength / layout->pixel;
    const int side = CN_MIN(limits->width, limits->height);
    limits->wavelength = (float)wavelength;
    layout->band = (float)fmin(0.44, 0.75 / wavelength);
    limits->widest_taper = (float)fmin(0.14, 0.2 / wavelength);
    limits->rim = (float)(fmin(0.5 / setup->pixel, 0.75 / setup->wavelength) * layout->pixel);
    limits->curvature =
        setup->source_distance > 0 ? (float)(layout->pixel / setup->source_distance) : 0;
    limits->handedness = setup->is_mirrored ? -1 : 1;

    const double hinted = 0.6 * setup->diameter_high / layout->pixel;
    limits->max_radius = (float)fmax(fmin(USUAL_MAX_RADIUS, side / 8.0), fmin(hinted, side / 3.0));
    const double beyond = 0.04 * (setup->z_high - setup->z_low) / layout->pixel + 10 / wavelength;
    layout->search_low = (float)fmax(setup->z_low / layout->pixel - beyond, 0);
    layout->search_high = (float)(setup->z_high / layout->pixel + beyond);
    limits->z_low = (float)(layout->search_low * (setup->quick ? 1 : NEAREST_SHARE));
    limits->z_high = (float)(layout->search_high * (setup->quick ? 1 : FARTHEST_MULTIPLE));

    const double cone =
        (layout->search_high - layout->search_low) * cn_layout_slope(layout, layout->band);
    const double rest = CN_TAIL / limits->widest_taper + limits->max_radius + 2;
    const double widest =
        (double)(CN_LONGEST_PROFILE - 2 * CN_MAX_LANES) / CN_RINGS_PER_PIXEL - rest;
    layout->slab_blur = (float)fmin(fmax(cone / (2 * USUAL_SLABS), SLAB_BLUR), widest);
    limits->max_patch = (float)ceil(layout->slab_blur + rest);
    limits->ring_stride =
        CN_ROUND_UP((int)limits->max_patch * CN_RINGS_PER_PIXEL + 2, 2 * CN_MAX_LANES);

    /* A wide scan may merge two particles in line, and only later rounds can part them. */
    limits->scan_step = setup->quick ? 0.17f : 0.45f;

    /* The weights of the frequencies span decades, and would ring at a sharp edge. */
    limits->border = (float)CN_CLAMP(side / 8.0, 3, 6);
    limits->block = 16;
    limits->blocks_x = CN_DIVIDE_UP(limits->width, limits->block);
    limits->blocks_y = CN_DIVIDE_UP(limits->height, limits->block);
}

static double widest_cone(const cn_layout *layout)
{
    return layout->search_high * cn_layout_slope(layout, layout->band);
}

/* Past half the frame's size, the sensor sees too little of a cone to pay for more padding, unless
 * most cones overfill it. Round a small frame, a far particle's taper needs room of its own. */
static int padded_length(const cn_layout *layout, int length)
{
    const bool overfills = widest_cone(layout) > length && 2 * length <= CN_FFT_MAX_LENGTH;
    const double share = overfills && !layout->setup.quick ? 1 : 0.5;
    const double taper = CN_LEAST_TAPER * layout->limits.wavelength * layout->search_high;
    const double room = fmin(widest_cone(layout) + 32,
                             share * length + CN_CLAMP(1.3 * taper - 0.25 * length, 0, length));
    return cn_fft_fast_length((int)fmax(length + room, 2 * layout->limits.max_patch + 2 * CN_TILE));
}

/* A slab's depth suits the particles in the middle of the frame, which have the widest band. */
static bool cut_slabs(cn_layout *layout)
{
    const cn_fit_limits *limits = &layout->limits;
    double z = limits->z_low;
    while (z < limits->z_high && layout->slab_count < CN_MAX_SLABS) {
        const cn_particle middle = {(float)limits->width / 2, (float)limits->height / 2, (float)z};
        const float band = cn_layout_full_band(layout, &middle);
        const double most =
            2 * layout->slab_blur / cn_layout_slope(layout, band + CN_TAPER(band, *limits) / 2);
        const double end = z < layout->search_low    ? layout->search_low
                           : z < layout->search_high ? layout->search_high
                                                     : limits->z_high;
        const double depth = (end - z) / ceil((end - z) / most);
        layout->slabs[layout->slab_count++] =
            (cn_slab){(int)lround(z + depth / 2), (float)(z + depth)};
        z = end - z <= most ? end : z + depth;
    }
    return z >= limits->z_high;
}

static double bessel_zero(int index)
{
    double x = (index + 0.75) * CN_PI;
    for (int step = 0; step < 4; step++)
        x += j0(x) / j1(x);
    return x;
}

/* At the zeros of J0, the series is exact for functions that end within the largest patch. */
static void place_samples(cn_layout *layout)
{
    cn_fit_limits *limits = &layout->limits;
    const double radius = limits->max_patch;
    limits->samples =
        CN_MIN((int)(2 * radius * (layout->band + limits->widest_taper)) + 1, CN_MAX_SAMPLES);
    limits->sample_stride = CN_ROUND_UP(limits->samples, CN_MAX_LANES);
    for (int k = 0; k < limits->sample_stride; k++) {
        const double zero = bessel_zero(k);
        const double frequency = zero / (2 * CN_PI * radius);
        cn_radial_samples *samples = &layout->samples;
        samples->frequency[k] = (float)frequency;
        samples->area[k] =
            k < limits->samples ? (float)(1 / (CN_PI * pow(radius * j1(zero), 2))) : 0;
        samples->axial[k] = (float)cn_layout_axial(layout, frequency);
        samples->slope[k] = cn_layout_slope(layout, (float)frequency);
        samples->response[k] = (float)(sin(CN_PI * frequency) / (CN_PI * frequency));
        samples->aperture[k] = 1;
    }
}

/* A level takes the main lobe of its disc's spectrum. Unless it is the last, it stops at the
 * depth where the sensor sees so little of that lobe that the next level serves as well. */
static void add_level(cn_layout *layout, double diameter, bool is_last)
{
    const cn_fit_limits *limits = &layout->limits;
    const double band = fmin(1.1 / diameter, layout->band);
    const double sensor = 0.7 * sqrt((double)limits->width * limits->height);
    const double useful = sensor / cn_layout_slope(layout, (float)(0.6 * band));
    const bool is_finest = layout->level_count == 0 && !is_last;
    const double z_low = is_finest ? layout->search_low : limits->z_low;
    const double z_high =
        is_last ? limits->z_high : fmin(is_finest ? layout->search_high : limits->z_high, useful);
    if (z_high <= z_low)
        return;

    const double margin = fmin(CN_MIN(limits->width, limits->height) / 10.0, widest_cone(layout));
    const double period_x = limits->width + 2 * (margin + diameter);
    const double period_y = limits->height + 2 * (margin + diameter);
    const double coarsest = fmax(0.355 / band, 1);
    cn_level *level = &layout->levels[layout->level_count++];
    level->diameter = diameter;
    level->width = cn_fft_fast_length((int)ceil(period_x / coarsest));
    level->height = cn_fft_fast_length((int)ceil(period_y / coarsest));
    level->pixel = fmax(period_x / level->width, period_y / level->height);
    level->left = (limits->width - level->width * level->pixel) / 2;
    level->top = (limits->height - level->height * level->pixel) / 2;

    const double step = -0.55 / cn_layout_axial(layout, band);
    const int planes = (int)fmin(ceil((z_high - z_low) / step), MAX_PLANES);
    level->band = band * level->pixel;
    level->bundles = CN_DIVIDE_UP(planes, CN_BUNDLE);
    level->bundle = CN_ROUND_UP(CN_DIVIDE_UP(planes, level->bundles), 2);
    level->z_step = (z_high - z_low) / (level->bundles * level->bundle);
    level->z_first = z_low + level->z_step / 2;
}

/* A fit looks for large things whatever the hint, or it would take one for many small ones. */
static void add_levels(cn_layout *layout)
{
    const cn_fit_setup *setup = &layout->setup;
    const double largest = setup->quick && setup->diameter_high > 0
                               ? setup->diameter_high / layout->pixel
                               : 2 * layout->limits.max_radius;
    double diameter = fmax(setup->diameter_low / layout->pixel, FINEST_DIAMETER);
    diameter = fmin(diameter, 2 * layout->limits.max_radius);
    for (bool is_last = false; !is_last; diameter *= 2) {
        is_last = 1.7 * diameter > largest || layout->level_count == CN_MAX_LEVELS - 1;
        add_level(layout, diameter, is_last);
    }
}

cornu_status cn_layout_plan(const cn_fit_setup *setup, cn_layout *layout, cn_error *error)
{
    *layout = (cn_layout){.setup = *setup, .binning = choose_binning(setup)};
    cn_fit_limits *limits = &layout->limits;
    layout->pixel = setup->pixel * layout->binning;
    limits->width = setup->width / layout->binning;
    limits->height = setup->height / layout->binning;
    if (CN_MIN(limits->width, limits->height) < SMALLEST_SIDE)
        return cn_fail(error, CORNU_ERROR_DATA,
                       "a %dx%d frame is too small to fit particles in: with these optics and "
                       "sizes, a side needs %d pixels",
                       setup->width, setup->height, SMALLEST_SIDE * layout->binning);
    set_limits(layout);

    limits->padded_width = padded_length(layout, limits->width);
    limits->padded_height = padded_length(layout, limits->height);
    if (CN_MAX(limits->width, limits->height) > CN_FFT_MAX_LENGTH * 2 / 3)
        return cn_fail(error, CORNU_ERROR_DATA,
                       "a %dx%d frame is too large to fit particles in: a side may have %d pixels",
                       setup->width, setup->height, CN_FFT_MAX_LENGTH * 2 / 3 * layout->binning);
    if (limits->z_high > 1e8f || !cut_slabs(layout))
        return cn_fail(error, CORNU_ERROR_USAGE,
                       "z: a range that reaches %g mm is too deep to fit with pixels of %g um; "
                       "check the units, or narrow the range",
                       setup->z_high / 1000, setup->pixel);
    place_samples(layout);
    add_levels(layout);
    return CORNU_OK;
}
