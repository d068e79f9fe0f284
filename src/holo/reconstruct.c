/* holo.reconstruct: a hologram refocused to planes, or to one image of the whole depth. */
#include "core/arithmetic.h"
#include "holo/aliasing.h"
#include "holo/all_in_focus.h"
#include "holo/contrast.h"
#include "holo/usability.h"

#include <math.h>

/* Planes leave in pieces of about this size, which bounds the host's memory too. */
#define PIECE_BYTES ((size_t)64 << 20)

enum { IMAGE_PORT, DEPTH_PORT };

/* The choices of `kind`, which begin with those of cn_plane_kind. */
enum { KIND_MINIMUM = CN_PLANE_COMPLEX + 1, KIND_ALL_IN_FOCUS };

typedef struct reconstruction {
    int kind;
    cn_geometry geometry;
    cn_contrast *contrast;
    bool has_warned; /* of an unusable frame */
    cn_aliasing_check aliasing;
    cn_sweep *sweep;
    cn_all_in_focus focus;
} reconstruction;

static bool removes_twin(const cn_step *step)
{
    return cn_step_value(step, "remove_twin")->number != 0;
}

static cornu_status check(cn_step *step)
{
    if (cn_step_wants(step, DEPTH_PORT) && cn_step_value(step, "kind")->choice != KIND_ALL_IN_FOCUS)
        return cn_fail(step->error, CORNU_ERROR_USAGE,
                       "depth: the depth map comes with the kind all-in-focus only");
    const cn_value *z = cn_step_value(step, "z");
    if (removes_twin(step) && z->number <= 0 && z->last >= 0 && (z->number < 0) == (z->last > 0))
        return cn_fail(step->error, CORNU_ERROR_USAGE,
                       "remove_twin: an object's twin lies at -z, so z must lie on one side of "
                       "the hologram plane, and %s does not",
                       z->text);
    return CORNU_OK;
}

/* Two planes within the focus of the finest detail, which is two pixels wide. Near a point source,
 * the frame's width limits the detail long before its pixels do. */
static double default_step(const cn_step *step, cn_image_format format)
{
    const cn_optics optics = cn_optics_of(step);
    if (optics.source_distance == 0)
        return cn_depth_of_focus(&optics, 2 * optics.pixel) / 2;
    const cn_value *z = cn_step_value(step, "z");
    const double frame = CN_MAX(format.width, format.height) * optics.pixel;
    const double least = cn_magnification(&optics, z->number);
    const double detail = fmax(2 * optics.pixel / least, 2 * optics.wavelength * z->number / frame);
    return cn_depth_of_focus(&optics, detail) / 2 * least * cn_magnification(&optics, z->last);
}

static cornu_status prepare(cn_step *step, void *state)
{
    reconstruction *self = state;
    const cn_image_format format = cn_step_format(step, CN_HOLOGRAM_PORT);
    self->kind = cn_step_value(step, "kind")->choice;
    CN_TRY(cn_geometry_of(step, format.width, format.height, default_step(step, format),
                          &self->geometry));
    CN_TRY(cn_contrast_create(step, &self->geometry, 0, &self->contrast));
    CN_TRY(cn_aliasing_check_create(step, &self->geometry, &self->aliasing));
    if (self->kind == KIND_ALL_IN_FOCUS)
        self->focus = cn_all_in_focus_create(&step->arena, &self->geometry,
                                             (int)cn_step_value(step, "focus_radius")->number);
    return (removes_twin(step) ? cn_sweep_create_twin_free : cn_sweep_create_true)(
        &step->arena, &self->geometry, &self->sweep, step->error);
}

static cornu_status add_output(cn_step *step, const reconstruction *self, int port, int frames,
                               cornu_array **image)
{
    const cornu_dtype dtype = self->kind == CN_PLANE_COMPLEX ? CORNU_COMPLEX64 : CORNU_FLOAT32;
    const cn_image_format format = {dtype, frames, self->geometry.height, self->geometry.width, 1};
    CN_TRY(cn_step_output(step, port, format, image));
    (*image)->metadata.pixel_um = cn_true_pixel(&self->geometry);
    (*image)->metadata.bit_depth = cn_unknown_metadata().bit_depth;
    return CORNU_OK;
}

static cornu_status give_planes(cn_step *step, const reconstruction *self)
{
    const cn_geometry *geometry = &self->geometry;
    const size_t pixels = (size_t)geometry->width * (size_t)geometry->height;
    const size_t fitting = PIECE_BYTES / (pixels * 2 * sizeof(float));
    /* Half a chunk, as the caller may still hold the piece before. */
    const int piece = (int)CN_MAX(CN_MIN(fitting, (size_t)cn_sweep_chunk(self->sweep) / 2), 1);
    const int first = (int)step->piece * piece;
    const int count = CN_MIN(piece, geometry->planes.count - first);
    cornu_array *planes = NULL;
    CN_TRY(add_output(step, self, IMAGE_PORT, count, &planes));
    planes->metadata.z_um = geometry->true_planes.first + first * geometry->true_planes.step;
    if (geometry->planes.count > 1)
        planes->metadata.z_step_um = geometry->true_planes.step;
    cn_sweep_planes(self->sweep, first, count, (cn_plane_kind)self->kind, planes->buffer);
    step->more = first + count < geometry->planes.count;
    return CORNU_OK;
}

static cornu_status give_projection(cn_step *step, reconstruction *self)
{
    cornu_array *image = NULL;
    cornu_array *depth = NULL;
    CN_TRY(add_output(step, self, IMAGE_PORT, 1, &image));
    if (cn_step_wants(step, DEPTH_PORT))
        CN_TRY(add_output(step, self, DEPTH_PORT, 1, &depth));
    if (self->kind == KIND_MINIMUM)
        cn_sweep_minimum(self->sweep, image->buffer);
    else
        cn_all_in_focus_run(&self->focus, self->sweep, image->buffer, depth ? depth->buffer : NULL);
    return CORNU_OK;
}

static cornu_status process(cn_step *step, void *state)
{
    reconstruction *self = state;
    if (step->piece == 0) {
        const cn_buffer *contrast = NULL;
        cn_device_stage(step->device, "contrast");
        CN_TRY(cn_contrast_run(self->contrast, step, &contrast));
        self->has_warned = self->has_warned || cn_warn_if_unusable(step, self->contrast);
        CN_TRY(cn_aliasing_check_run(&self->aliasing, step, contrast));
        cn_device_stage(step->device, removes_twin(step) ? "retrieval" : "spectrum");
        cn_sweep_load(self->sweep, contrast);
    }
    cn_device_stage(step->device, "reconstruction");
    return self->kind < KIND_MINIMUM ? give_planes(step, self) : give_projection(step, self);
}

static void release(void *state)
{
    reconstruction *self = state;
    cn_sweep_destroy(self->sweep);
    cn_aliasing_check_destroy(&self->aliasing);
    cn_contrast_destroy(self->contrast);
}

const cornu_descriptor cn_holo_reconstruct = {
    .name = "holo.reconstruct",
    .summary = "Refocus a hologram to planes, a minimum image or an all-in-focus image",
    .help =
        "Propagates the hologram back towards the light by the angular spectrum. Undisturbed "
        "light has amplitude 1 and phase 0.\n"
        "The kinds amplitude, phase and complex give a plane for each z. The kind minimum gives "
        "each pixel's least amplitude over all planes, and all-in-focus gives it at the plane "
        "of the sharpest edge near it.\n"
        "In a diverging beam, all images are centred on the axis and have the true pixel size of "
        "the plane nearest the sensor.",
    .example = "cornu holo reconstruct hologram.png --wavelength 632.8nm --pixel 0.75um "
               "--z 0:400um:4um -o planes.tif\n"
               "cornu holo reconstruct hologram.png --wavelength 632.8nm --pixel 0.75um "
               "--z 0:400um --kind all-in-focus --depth depth.tif -o sharp.tif",
    .reach = CN_REACH_FRAME,
    .inputs = (const cornu_field[]){CN_HOLOGRAM_INPUTS, {0}},
    .outputs =
        (const cornu_field[]){
            {.name = "image",
             .type = CN_IMAGE,
             .sized_as = "hologram",
             .help = "The planes, or one image for each frame"},
            {.name = "depth",
             .type = CN_IMAGE,
             .sized_as = "hologram",
             .help = "With all-in-focus, the z in um that each pixel was taken from"},
            {0}},
    .parameters =
        (const cornu_field[]){
            CN_OPTICS_PARAMETERS,
            {.name = "kind",
             .type = CN_CHOICE,
             .choices = "amplitude|phase|complex|minimum|all-in-focus",
             .default_value = "amplitude",
             .help = "What to give"},
            {.name = "remove_twin",
             .type = CN_FLAG,
             .help = "Recover the light's phase, which removes the twin image of the objects "
                     "within z"},
            CN_PROPAGATION_PARAMETERS,
            CN_CONTRAST_PARAMETERS,
            {.name = "focus_radius",
             .type = CN_INTEGER,
             .default_value = "16",
             .minimum = "0",
             .maximum = "256",
             .help = "With all-in-focus, how many pixels away an edge sets the depth; at least "
                     "the radius of the largest particle"},
            {0}},
    .state_size = sizeof(reconstruction),
    .check = check,
    .prepare = prepare,
    .process = process,
    .release = release,
};
