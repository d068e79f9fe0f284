/* Smoothed velocities along a track. */
#ifndef CN_TRACK_VELOCITY_H
#define CN_TRACK_VELOCITY_H

typedef struct cn_sample {
    double time, at[3];
} cn_sample;

/* The slope at sample `index` of the least-squares parabola through the `window` samples nearest
 * to it; of the line where they are fewer than four. NaN for a track of one sample. */
void cn_track_velocity(const cn_sample *samples, int count, int index, int window,
                       double velocity[3]);

#endif
