#include "holo/fit/mask/silhouette.h"

#include "core/arithmetic.h"

#include <math.h>

/* A degree apart, which leaves the least width of a needle 1% of its length too great at most. */
enum { DIRECTIONS = 180 };

typedef struct point {
    double x, y;
} point;

/* Integrals over the area, by Green's theorem, and the extent along each direction. */
typedef struct contour {
    double length, area, x, y, xx, xy, yy;
    float cosines[DIRECTIONS], sines[DIRECTIONS], lows[DIRECTIONS], highs[DIRECTIONS];
} contour;

static void add_segment(contour *sum, point a, point b)
{
    const double cross = a.x * b.y - b.x * a.y;
    sum->length += hypot(b.x - a.x, b.y - a.y);
    sum->area += cross / 2;
    sum->x += cross * (a.x + b.x) / 6;
    sum->y += cross * (a.y + b.y) / 6;
    sum->xx += cross * (a.x * a.x + a.x * b.x + b.x * b.x) / 12;
    sum->yy += cross * (a.y * a.y + a.y * b.y + b.y * b.y) / 12;
    sum->xy += cross * (2 * a.x * a.y + a.x * b.y + b.x * a.y + 2 * b.x * b.y) / 24;
    for (int i = 0; i < DIRECTIONS; i++) {
        const float along = (float)a.x * sum->cosines[i] + (float)a.y * sum->sines[i];
        sum->lows[i] = CN_MIN(sum->lows[i], along);
        sum->highs[i] = CN_MAX(sum->highs[i], along);
    }
}

/* Round the square, each way out is joined to the next way in, so corners that touch are one. */
static void add_square(contour *sum, const float *corner, int width, int x, int y)
{
    static const point offsets[4] = {{0, 0}, {1, 0}, {1, 1}, {0, 1}};
    const float depths[4] = {corner[0], corner[1], corner[width + 1], corner[width]};
    point crossings[4];
    int count = 0, first_exit = 0;
    for (int from = 0; from < 4; from++) {
        const int to = (from + 1) % 4;
        if ((depths[from] > 0) == (depths[to] > 0))
            continue;
        const double share = depths[from] / (depths[from] - depths[to]);
        first_exit = depths[from] > 0 ? count % 2 : first_exit;
        crossings[count++] =
            (point){x + offsets[from].x + share * (offsets[to].x - offsets[from].x),
                    y + offsets[from].y + share * (offsets[to].y - offsets[from].y)};
    }
    for (int i = first_exit; i < count; i += 2)
        add_segment(sum, crossings[i], crossings[i + 1 < count ? i + 1 : 0]);
}

cn_silhouette cn_measure_silhouette(const float *depth, cn_window window)
{
    contour sum = {0};
    for (int i = 0; i < DIRECTIONS; i++) {
        sum.cosines[i] = (float)cos(CN_PI * i / DIRECTIONS);
        sum.sines[i] = (float)sin(CN_PI * i / DIRECTIONS);
        sum.lows[i] = INFINITY;
        sum.highs[i] = -INFINITY;
    }
    for (int y = 0; y + 1 < window.height; y++)
        for (int x = 0; x + 1 < window.width; x++)
            add_square(&sum, depth + (size_t)y * window.width + x, window.width, x, y);
    if (!(sum.area > 0))
        return (cn_silhouette){0};

    const double x = sum.x / sum.area, y = sum.y / sum.area;
    const double stretch = (sum.xx - sum.yy) / sum.area - x * x + y * y;
    cn_silhouette made = {.x = (float)(window.left + x),
                          .y = (float)(window.top + y),
                          .area = (float)sum.area,
                          .perimeter = (float)sum.length,
                          .shortest = INFINITY,
                          .angle = (float)(atan2(2 * (sum.xy / sum.area - x * y), stretch) / 2),
                          .left = (float)window.left + sum.lows[0],
                          .top = (float)window.top + sum.lows[DIRECTIONS / 2],
                          .right = (float)window.left + sum.highs[0],
                          .bottom = (float)window.top + sum.highs[DIRECTIONS / 2]};
    for (int i = 0; i < DIRECTIONS; i++) {
        made.longest = fmaxf(made.longest, sum.highs[i] - sum.lows[i]);
        made.shortest = fminf(made.shortest, sum.highs[i] - sum.lows[i]);
    }
    return made;
}
