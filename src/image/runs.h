/* An item kernel with a loop inside does not vectorise across items. So an item takes a run of
 * neighbouring samples, and goes through them in its innermost loop. On a GPU a run is one. */
#ifndef CN_IMAGE_RUNS_H
#define CN_IMAGE_RUNS_H

#define CN_CPU_RUN 256

#ifdef ON_GPU
#define CN_RUN 1
#define CN_RUN_LENGTH(remaining) 1
#else
#define CN_RUN CN_CPU_RUN
#define CN_RUN_LENGTH(remaining) min(remaining, CN_RUN)
#endif

/* The grid for rows of so many samples. */
#define CN_RUN_GRID(device, samples, rows)                                                         \
    ((device)->info.kind == CN_CPU                                                                 \
         ? (cn_grid){.x = ((samples) + CN_CPU_RUN - 1) / CN_CPU_RUN, .y = (rows), .grain = 32}     \
         : (cn_grid){.x = (samples), .y = (rows)})

#endif
