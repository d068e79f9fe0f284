/* The linker a frame at a time, as a detector that follows its particles would use it. */
#include "harness.h"
#include "linking/linker.h"

#include <math.h>

enum { PARTICLES = 60, FRAMES = 10 };

static void forecasts_and_links_follow_particles_on_straight_lines(void **state)
{
    (void)state;
    uint64_t seed = 3;
    double starts[PARTICLES][3];
    for (int i = 0; i < PARTICLES; i++)
        for (int axis = 0; axis < 3; axis++)
            starts[i][axis] = 1000.0 * random_uniform(&seed);
    cn_crowd crowd = {.extent = {1000, 1000, 1000}, .error = {NAN, NAN}};
    cn_crowd_set_count(&crowd, PARTICLES);
    cn_pool *pool = cn_pool_create(1);
    cn_linker *linker = cn_linker_create(pool, &crowd, &(cn_link_options){.gap = 2});
    for (int frame = 0; frame < FRAMES; frame++) {
        const double ticks = frame + (frame > 6); /* one was dropped */
        cn_detection found[PARTICLES];
        for (int i = 0; i < PARTICLES; i++)
            found[i] = (cn_detection){
                {starts[i][0] + (20 + starts[i][1] / 100) * ticks, starts[i][1], starts[i][2]},
                .error = {NAN, NAN},
                .diameter = NAN};
        const int open = cn_linker_predict(linker, (cn_instant){frame, ticks});
        assert_int_equal(open, frame > 0 ? PARTICLES : 0);
        for (int track = 0; track < open && frame > 3; track++) {
            const cn_forecast forecast = cn_linker_forecast(linker, track);
            assert_true(fabs(forecast.at[0] - found[forecast.previous % PARTICLES].at[0]) < 0.5);
        }
        cn_track_link links[PARTICLES];
        assert_true(cn_linker_extend(linker, found, PARTICLES, links));
        for (int i = 0; i < PARTICLES; i++)
            assert_int_equal(links[i].previous, frame > 0 ? (frame - 1) * PARTICLES + i : -1);
    }
    cn_linker_destroy(linker);
    cn_pool_destroy(pool);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(forecasts_and_links_follow_particles_on_straight_lines)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
