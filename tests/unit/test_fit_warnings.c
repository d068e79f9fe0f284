/* The cause that is named for a frame which the fit left unexplained, given what it found. */
#include "harness.h"

#include "core/text.h"
#include "holo/fit/warnings.h"
#include "operation/operation.h"

#include <stdlib.h>
#include <string.h>

enum { SIDE = 64 };

static void keep_warning(const char *message, void *text)
{
    cn_format(text, CN_MESSAGE_SIZE, "%s", message);
}

/* The pixels are 1 um. Beside `strong`, there is a weak round particle at 150 um. */
static void assert_cause(cn_arena *arena, const char *z, cn_particle strong, const char *cause)
{
    char warning[CN_MESSAGE_SIZE] = "";
    cornu_context *context = cornu_context_create();
    cornu_operation *operation = NULL;
    cornu_context_on_warning(context, keep_warning, warning);
    assert_ok(cornu_operation_create(context, "holo.detect", &operation));
    assert_ok(cornu_operation_set(operation, "wavelength", "500nm"));
    assert_ok(cornu_operation_set(operation, "pixel", "1um"));
    assert_ok(cornu_operation_set(operation, "z", z));
    cn_step *step = &operation->step;
    step->device = step->arena.device = arena->device;

    cn_geometry geometry;
    cn_fitter *fitter = calloc(1, sizeof *fitter);
    assert_non_null(fitter);
    assert_ok(cn_volume_of(step, SIDE, SIDE, &geometry));
    assert_ok(cn_fitter_create(fitter, step, &geometry, true));
    float *frame = random_floats((size_t)SIDE * SIDE, 1);
    cn_buffer_write(arena->device, fitter->raw, 0, frame, sizeof(float) * SIDE * SIDE);
    strong.saving = strong.energy = 1e5f;
    const cn_particle found[] = {strong, {30, 30, 150, .energy = 1e3f, .saving = 1e3f}};
    assert_ok(cn_particles_append(&fitter->fit.particles, found, 2, &test_error));
    fitter->fit.verdict = CN_FIT_UNEXPLAINED;
    assert_ok(cn_warn_of_verdict(step, fitter));
    if (!strstr(warning, cause))
        fail_msg("'%s' lacks '%s'", warning, cause);

    free(frame);
    cn_fit_destroy(&fitter->fit);
    free(fitter);
    cornu_operation_release(operation);
    cornu_context_release(context);
}

DEVICE_TEST(particles_outside_the_range_suggest_another)
{
    const cn_particle far = {20, 20, 333}, near = {20, 20, 60};
    assert_cause(arena, "100um:200um", far, "beyond the z range; try z 100um:670um");
    assert_cause(arena, "-200um:-100um", far, "beyond the z range; try z -670um:-100um");
    assert_cause(arena, "100um:200um", near, "nearer than the z range; try z 30um:200um");
    assert_cause(arena, "-200um:-100um", near, "nearer than the z range; try z -200um:-30um");
}

DEVICE_TEST(other_shapes_are_named_and_what_lies_beside_the_frame_is_not)
{
    assert_cause(arena, "100um:200um", (cn_particle){20, 20, 150, .outline = 1}, "is not round");
    assert_cause(arena, "100um:200um", (cn_particle){-20, 20, 333}, "check the wavelength");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(particles_outside_the_range_suggest_another),
        cmocka_unit_test(other_shapes_are_named_and_what_lies_beside_the_frame_is_not)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
