#include "holo/threshold/sift.h"

#include "core/arithmetic.h"

#include <math.h>
#include <stdlib.h>

/* Out of focus by dz, a particle of diameter d casts a dark ring of radius about
 * d/2 + ring_spread sqrt(wavelength dz), which fades by dz = ring_depth d^2 / wavelength. What lies
 * inside is taken for a part of that ring if it has under ring_strength of its strength. */
static const double ring_spread = 0.55, ring_depth = 5, ring_strength = 0.85;

/* Lists of the particles in square cells over the frame, about one particle to a cell. */
typedef struct spatial_grid {
    double cell_size;
    int columns, rows;
    int *first, *next;
} spatial_grid;

void cn_sifter_free(cn_sifter *sifter)
{
    free(sifter->regions);
    free(sifter->particles);
    free((void *)sifter->order);
    free(sifter->cell_first);
    free(sifter->next_in_cell);
    *sifter = (cn_sifter){0};
}

cornu_status cn_sifter_reserve(cn_sifter *sifter, size_t regions, cn_error *error)
{
    if (regions < sifter->capacity)
        return CORNU_OK;
    cn_sifter_free(sifter);
    const size_t capacity = 2 * regions + 64;
    sifter->regions = malloc(capacity * sizeof(cn_region));
    sifter->particles = malloc(capacity * sizeof(cn_threshold_particle));
    sifter->order = (cn_threshold_particle **)malloc(capacity * sizeof(cn_threshold_particle *));
    sifter->cell_first = malloc(capacity * sizeof(int));
    sifter->next_in_cell = malloc(capacity * sizeof(int));
    if (!sifter->regions || !sifter->particles || !sifter->order || !sifter->cell_first ||
        !sifter->next_in_cell)
        return cn_out_of_memory(error);
    sifter->capacity = capacity;
    return CORNU_OK;
}

static cn_threshold_particle particle_of(const cn_region *region, const cn_rules *rules)
{
    cn_threshold_particle particle =
        cn_particle_of(region, &rules->geometry, rules->level.threshold);
    particle.sharpness = cn_particle_sharpness(&particle, rules);
    return particle;
}

static int compare(double a, double b)
{
    return (a > b) - (a < b);
}

static int by_position(const void *left, const void *right)
{
    const cn_threshold_particle *a = *(cn_threshold_particle *const *)left,
                                *b = *(cn_threshold_particle *const *)right;
    if (a->z != b->z)
        return compare(a->z, b->z);
    return a->y != b->y ? compare(a->y, b->y) : compare(a->x, b->x);
}

static int strongest_first(const void *left, const void *right)
{
    const cn_threshold_particle *a = *(cn_threshold_particle *const *)left,
                                *b = *(cn_threshold_particle *const *)right;
    return a->strength != b->strength ? compare(b->strength, a->strength)
                                      : by_position(left, right);
}

static int cell_along(double position, double cell_size, int cells)
{
    return (int)CN_CLAMP(position / cell_size, 0, cells - 1);
}

static spatial_grid grid_of(const cn_sifter *sifter, const cn_geometry *geometry)
{
    const double width = geometry->width * geometry->optics.pixel;
    const double height = geometry->height * geometry->optics.pixel;
    const double count = (double)sifter->count + 1;
    spatial_grid grid = {.cell_size =
                             fmax(sqrt(width * height / count), fmax(width, height) / count),
                         .first = sifter->cell_first,
                         .next = sifter->next_in_cell};
    grid.columns = (int)fmax(width / grid.cell_size, 1);
    grid.rows = (int)fmax(height / grid.cell_size, 1);
    for (int cell = 0; cell < grid.columns * grid.rows; cell++)
        grid.first[cell] = -1;
    for (int i = 0; i < (int)sifter->count; i++) {
        const cn_threshold_particle *particle = sifter->order[i];
        const int cell = cell_along(particle->y, grid.cell_size, grid.rows) * grid.columns +
                         cell_along(particle->x, grid.cell_size, grid.columns);
        grid.next[i] = grid.first[cell];
        grid.first[cell] = i;
    }
    return grid;
}

typedef enum relation { SEPARATE, PIECE, SHADOW } relation;

static double ring_size(const cn_threshold_particle *particle, const cn_optics *optics)
{
    return fmax(particle->diameter, 2 * optics->pixel);
}

static relation relation_of(const cn_threshold_particle *weak, const cn_threshold_particle *strong,
                            const cn_true_place *place, const cn_rules *rules)
{
    const cn_optics *optics = &rules->geometry.optics;
    const double dx = weak->x - strong->x, dy = weak->y - strong->y;
    const double across = sqrt(dx * dx + dy * dy), along = fabs(weak->z - strong->z);
    const double size = ring_size(strong, optics), depth = size * size / optics->wavelength;
    const double true_across = across * place->across, true_along = along * place->along;
    if (true_across * true_across + true_along * true_along <
        rules->merge_radius * rules->merge_radius)
        return PIECE;
    if (across < size / 2 && along < depth)
        return along < rules->depth_of_focus ? PIECE : SHADOW;

    const bool in_ring =
        along < ring_depth * depth &&
        across < size / 2 + optics->pixel + ring_spread * sqrt(optics->wavelength * along);
    return in_ring && weak->strength < ring_strength * strong->strength ? SHADOW : SEPARATE;
}

/* Takes what belongs to particle `owner` out of `order`, looking at weaker particles only. */
static void absorb_neighbours(cn_threshold_particle **order, int owner, const spatial_grid *grid,
                              const cn_rules *rules)
{
    cn_threshold_particle *strong = order[owner];
    const cn_optics *optics = &rules->geometry.optics;
    const double ring = ring_size(strong, optics) * (0.5 + ring_spread * sqrt(ring_depth));
    const cn_true_place place = cn_particle_place(strong, rules);
    const double reach = fmax(ring + optics->pixel, rules->merge_radius / place.across);
    const int left = cell_along(strong->x - reach, grid->cell_size, grid->columns);
    const int right = cell_along(strong->x + reach, grid->cell_size, grid->columns);
    const int top = cell_along(strong->y - reach, grid->cell_size, grid->rows);
    const int bottom = cell_along(strong->y + reach, grid->cell_size, grid->rows);

    cn_region whole = strong->region;
    for (int row = top; row <= bottom; row++)
        for (int column = left; column <= right; column++)
            for (int i = grid->first[row * grid->columns + column]; i > owner; i = grid->next[i]) {
                const relation found =
                    order[i] ? relation_of(order[i], strong, &place, rules) : SEPARATE;
                if (found == PIECE)
                    cn_region_add(&whole, &order[i]->region);
                if (found != SEPARATE)
                    order[i] = NULL;
            }
    if (whole.section.area != strong->region.section.area)
        *strong = particle_of(&whole, rules);
}

static void take_sharp_regions(cn_sifter *sifter, size_t regions, const cn_rules *rules)
{
    sifter->count = 0;
    for (size_t i = 0; i < regions; i++) {
        if (sifter->regions[i].section.area == 0)
            continue;
        cn_threshold_particle *particle = &sifter->particles[sifter->count];
        *particle = particle_of(&sifter->regions[i], rules);
        if (particle->sharpness >= rules->min_sharpness)
            sifter->order[sifter->count++] = particle;
    }
}

static void merge_and_judge(cn_sifter *sifter, const cn_rules *rules)
{
    cn_threshold_particle **order = sifter->order;
    qsort((void *)order, sifter->count, sizeof(cn_threshold_particle *), strongest_first);
    const spatial_grid grid = grid_of(sifter, &rules->geometry);
    size_t kept = 0;
    for (size_t i = 0; i < sifter->count; i++) {
        if (!order[i])
            continue;
        /* An unwanted object casts rings too. */
        absorb_neighbours(order, (int)i, &grid, rules);
        if (cn_particle_is_wanted(order[i], rules))
            order[kept++] = order[i];
    }
    sifter->count = kept;
}

void cn_sift(cn_sifter *sifter, size_t regions, const cn_rules *rules)
{
    take_sharp_regions(sifter, regions, rules);
    merge_and_judge(sifter, rules);

    const double least_sharpness = cn_final_sharpness(sifter->count, rules);
    size_t kept = 0;
    for (size_t i = 0; i < sifter->count; i++) {
        cn_threshold_particle *particle = sifter->order[i];
        if (particle->sharpness >= least_sharpness)
            sifter->order[kept++] = particle;
    }
    sifter->count = kept;
    qsort((void *)sifter->order, kept, sizeof(cn_threshold_particle *), by_position);
}
