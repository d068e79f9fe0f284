/* The correction of holo.sizes for added particles that change what is found. */
#include "harness.h"

#include "core/random.h"
#include "holo/sizes/disturbance.h"

#include <math.h>
#include <stdlib.h>

enum { TRIALS = 400, OWN = 5, ADDED = 4 };

/* A detector that finds all of a frame or nothing. The same draws serve with and without the added
 * particles, which change the share of the frames that live. Gives the measured efficiency. */
static cn_bin_volume measure(double alone, double beside)
{
    static cn_injected particles[TRIALS * ADDED];
    cn_disturbance sums = {0};
    for (int trial = 0; trial < TRIALS; trial++) {
        const double draw = cn_random_share(1, (uint64_t)trial);
        cn_disturbance_add(&sums, ADDED, draw < alone ? OWN : 0, draw < beside ? OWN : 0);
        for (int i = 0; i < ADDED; i++)
            particles[trial * ADDED + i] = (cn_injected){trial, 0, 9, draw < beside ? 9 : NAN};
    }
    cn_size_tally *tally = calloc(1, sizeof *tally);
    cn_sample_volume *volume = calloc(1, sizeof *volume);
    if (!tally || !volume)
        abort();
    assert_int_equal(cn_size_bins_parse("8um,10um", &tally->bins, &(cn_error){""}), CORNU_OK);
    volume->bins[0] = (cn_bin_volume){.cm3 = 1, .is_usable = true};
    cn_sample_volume_measure(volume, tally, particles, CN_COUNT(particles),
                             cn_disturbance_correction(&sums));
    const cn_bin_volume measured = volume->bins[0];
    free(tally);
    free(volume);
    return measured;
}

static void the_volume_is_that_of_undisturbed_frames(void **state)
{
    (void)state;
    static const double shares[][2] = {{0.35, 0.65}, {0.9, 0.5}, {0.6, 0.6}};
    for (size_t i = 0; i < CN_COUNT(shares); i++) {
        const double alone = shares[i][0], beside = shares[i][1];
        const cn_bin_volume bin = measure(alone, beside);
        assert_true(fabs(bin.cm3 - bin.efficiency) < 1e-12);
        assert_true(fabs(log(bin.cm3 / alone)) < 1.5 * bin.error);
        assert_true(bin.error < (alone == beside ? 0.05 : 0.3));
    }
}

static void a_change_that_may_be_chance_only_widens_the_error(void **state)
{
    (void)state;
    cn_disturbance sums = {0};
    for (int trial = 0; trial < 10; trial++)
        cn_disturbance_add(&sums, ADDED, trial > 0 ? OWN : 0, OWN);
    const cn_efficiency_correction correction = cn_disturbance_correction(&sums);
    assert_true(correction.factor == 1 && correction.error > 0.05 && correction.error < 0.1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_volume_is_that_of_undisturbed_frames),
        cmocka_unit_test(a_change_that_may_be_chance_only_widens_the_error)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
