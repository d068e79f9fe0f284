/* The tracker's two searches, against trying everything. */
#include "core/nearest.h"
#include "harness.h"
#include "linking/assign.h"

#include <math.h>
#include <stdlib.h>

enum { ROWS = 7, COLUMNS = 6, SITES = 700, NEAREST = 9 };

/* By the best total for each set of columns taken. */
static double best_total(const cn_choice *rows)
{
    double best[1 << COLUMNS] = {0};
    for (int row = 0; row < ROWS; row++)
        for (int set = (1 << COLUMNS) - 1; set >= 0; set--)
            for (int i = 0; i < rows[row].count; i++) {
                const int bit = 1 << rows[row].columns[i];
                if (set & bit)
                    best[set] = fmax(best[set], best[set ^ bit] + rows[row].gains[i]);
            }
    return best[(1 << COLUMNS) - 1];
}

static void assignment_is_the_best_possible(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int trial = 0; trial < 3000; trial++) {
        cn_choice rows[ROWS] = {0};
        for (cn_choice *row = rows; row < rows + ROWS; row++)
            for (int column = 0; column < COLUMNS && row->count < CN_MAX_CANDIDATES; column++)
                if (random_uniform(&seed) < 0.4) {
                    const double gain = 5 * random_uniform(&seed);
                    row->columns[row->count] = column;
                    row->gains[row->count++] = (float)(trial % 2 ? gain : ceil(gain));
                }
        assert_true(cn_assign(rows, ROWS, COLUMNS));
        double total = 0;
        int uses[COLUMNS] = {0};
        for (const cn_choice *row = rows; row < rows + ROWS; row++)
            for (int i = 0; i < row->count; i++)
                if (row->columns[i] == row->chosen) {
                    total += row->gains[i];
                    assert_int_equal(++uses[row->chosen], 1);
                }
        if (fabs(total - best_total(rows)) > 1e-9)
            fail_msg("trial %d: %g, but %g is possible", trial, total, best_total(rows));
    }
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void tree_finds_the_nearest(void **state)
{
    (void)state;
    uint64_t seed = 2;
    static cn_site sites[SITES];
    for (int trial = 0; trial < 300; trial++) {
        const int count = (int)(random_uniform(&seed) * (trial % 3 ? SITES : 30));
        for (int i = 0; i < count; i++)
            for (int axis = 0; axis < 3; axis++)
                sites[i].at[axis] = floor(random_uniform(&seed) * (trial % 2 ? 1000 : 4));
        const cn_tree tree = cn_tree_build(sites, count);
        const double at[] = {900 * random_uniform(&seed), 2, 300}, scale[] = {1, 2, 0.25};
        const double limit2 = trial % 5 ? INFINITY : 200 * 200;
        double all[SITES] = {0};
        int within = 0;
        for (int i = 0; i < count; i++) {
            for (int axis = 0; axis < 3; axis++)
                all[i] += pow((sites[i].at[axis] - at[axis]) * scale[axis], 2);
            within += all[i] < limit2;
        }
        qsort(all, (size_t)count, sizeof *all, ascending);
        cn_neighbour found[NEAREST];
        const int found_count = cn_tree_nearest(&tree, at, scale, limit2, NEAREST, found);
        assert_int_equal(found_count, within < NEAREST ? within : NEAREST);
        for (int i = 0; i < found_count; i++)
            assert_true(fabs(found[i].distance2 - all[i]) < 1e-6);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(assignment_is_the_best_possible),
                                       cmocka_unit_test(tree_finds_the_nearest)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
