#include "holo/fit/follow/window.h"

#include "core/arithmetic.h"

#include <math.h>

/* The frames' images take no more than this, unless the window is the shortest. */
static const size_t MOST_BYTES = (size_t)1 << 30;
enum { SHORTEST_WINDOW = 4 };

/* A guide knows the motion after so many frames, if they hold so many particles in all. */
enum { RUN_UP_FRAMES = 3, RUN_UP_PARTICLES = 600 };

/* Passes over a window after the first: those that solve no frame, and all. */
enum { MOST_VAIN_PASSES = 3, MOST_PASSES = 8 };

/* A frame is fitted again if it lacks more than this share of the particles of its neighbours. */
static const float MISSED_SHARE = 0.005f;

/* A throng is fitted anew from its neighbour if it leaves so many times that one's variance. */
static const double LAGGING = 1.25;

cornu_status cn_window_create(cn_frame_window *window, cn_step *step, const cn_geometry *geometry)
{
    const size_t bytes = 2 * sizeof(float) * geometry->width * geometry->height;
    window->length = (int)CN_CLAMP(MOST_BYTES / bytes, SHORTEST_WINDOW, CN_LONGEST_WINDOW);
    cn_guide_begin(&window->guide, step->device->pool, 1);
    return cn_refitter_create(&window->refitter, step, geometry);
}

void cn_window_destroy(cn_frame_window *window)
{
    cn_fit_destroy(&window->refitter.fitter.fit);
    cn_guide_free(&window->guide);
    cn_particles_free(&window->start);
    for (size_t i = 0; i < CN_COUNT(window->frames); i++)
        cn_followed_frame_free(&window->frames[i]);
}

static const cn_fit_limits *limits_of(const cn_frame_window *window)
{
    return &window->refitter.fitter.fit.layout.limits;
}

static cornu_status fit_as_expected(cn_frame_window *window, cn_step *step, int number)
{
    cn_followed_frame *frame = &window->frames[number];
    const int before = number - window->guide.direction;
    CN_TRY(cn_guide_expect(&window->guide, limits_of(window), frame->when, &window->start,
                           step->error));
    return cn_refit(&window->refitter, step, frame, before < 0 ? NULL : &window->frames[before],
                    &window->start);
}

cornu_status cn_window_fit_next(cn_frame_window *window, cn_step *step)
{
    return fit_as_expected(window, step, window->end);
}

cornu_status cn_window_accept(cn_frame_window *window, cn_step *step)
{
    return cn_guide_pass(&window->guide, &window->frames[window->end++], step->error);
}

/* A track that is found late is grown backwards so. */
static cornu_status add_missed(cn_frame_window *window, cn_step *step, int number)
{
    cn_followed_frame *frame = &window->frames[number];
    cn_particles *start = &window->start;
    CN_TRY(cn_guide_miss(&window->guide, limits_of(window), frame, start, step->error));
    if (start->count <= MISSED_SHARE * frame->model.count)
        return CORNU_OK;
    CN_TRY(cn_particles_append(start, frame->model.items, frame->model.count, step->error));
    return cn_refit(&window->refitter, step, frame, frame, start);
}

static bool lags(const cn_followed_frame *frame, const cn_followed_frame *neighbour)
{
    return frame->is_thronged || (frame->lesson.is_throng && neighbour->lesson.is_throng &&
                                  frame->lesson.variance > LAGGING * neighbour->lesson.variance);
}

/* The first frames of a pass only show the guide the motion. */
static cornu_status pass(cn_frame_window *window, cn_step *step, int direction)
{
    cn_guide_begin(&window->guide, step->device->pool, direction);
    const int count = direction > 0 ? window->end : window->end - window->first;
    for (int i = 0; i < count; i++) {
        const int number = direction > 0 ? i : window->end - 1 - i;
        const cn_followed_frame *frame = &window->frames[number];
        if (number >= window->first && i >= 2)
            CN_TRY((lags(frame, frame - direction) ? fit_as_expected : add_missed)(window, step,
                                                                                   number));
        CN_TRY(cn_guide_pass(&window->guide, frame, step->error));
    }
    return CORNU_OK;
}

static int count_thronged(const cn_frame_window *window)
{
    int count = 0;
    for (int i = window->first; i < window->end; i++)
        count += window->frames[i].is_thronged;
    return count;
}

/* In a throng, each frame hides other particles, and ghosts do not last. So what one frame shows
 * helps the next, pass after pass, until one is solved and solves the rest. */
cornu_status cn_window_close(cn_frame_window *window, cn_step *step)
{
    for (int passes = 0, vain = 0; passes < MOST_PASSES && vain < MOST_VAIN_PASSES; passes++) {
        const int before = count_thronged(window);
        CN_TRY(pass(window, step, passes % 2 == 0 ? -1 : 1));
        if (count_thronged(window) == 0)
            return CORNU_OK;
        vain += count_thronged(window) >= before;
    }
    bool has_solved = false;
    for (int i = window->first; i < window->end; i++)
        has_solved |= window->frames[i].lesson.is_throng;
    for (int i = window->first; i < window->end; i++)
        if (window->frames[i].is_thronged)
            CN_TRY(cn_refit_hopeless(&window->refitter, step, &window->frames[i], !has_solved));
    return CORNU_OK;
}

int cn_window_tail(const cn_frame_window *window)
{
    int tail = window->end;
    for (int particles = 0; tail > window->first &&
                            (window->end - tail < RUN_UP_FRAMES || particles < RUN_UP_PARTICLES);)
        particles += window->frames[--tail].model.count;
    return tail;
}

/* The guide is made anew, so that all that the next window depends on is in these frames. The
 * materials are chosen anew too. */
cornu_status cn_window_advance(cn_frame_window *window, cn_step *step)
{
    const int tail = cn_window_tail(window);
    cn_guide_begin(&window->guide, step->device->pool, 1);
    for (int i = tail; i < window->end; i++) {
        const cn_followed_frame kept = window->frames[i];
        window->frames[i] = window->frames[i - tail];
        window->frames[i - tail] = kept;
    }
    window->first = window->end -= tail;
    for (int i = 0; i < window->first; i++) {
        window->frames[i].lesson.chosen_at_variance = INFINITY;
        CN_TRY(cn_guide_pass(&window->guide, &window->frames[i], step->error));
    }
    return CORNU_OK;
}
