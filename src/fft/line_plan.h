/* How a GPU transforms one line of a fast length: in two or three passes through registers, with
 * local memory between them. Macros, because the host and the kernels' preprocessor both use them.
 */
#ifndef CN_FFT_LINE_PLAN_H
#define CN_FFT_LINE_PLAN_H

/* Three radices (the third may be 1), and the work-items that share the line. */
#define CN_PLAN(first, second, third, items)                                                       \
    ((first) | (second) << 6 | (third) << 12 | (items) << 18)

// clang-format off
#define CN_LINE_PLAN(n) (                      \
    (n) == 64    ? CN_PLAN(8, 8, 1, 8) :       \
    (n) == 128   ? CN_PLAN(16, 8, 1, 8) :      \
    (n) == 192   ? CN_PLAN(16, 12, 1, 16) :    \
    (n) == 256   ? CN_PLAN(16, 16, 1, 16) :    \
    (n) == 384   ? CN_PLAN(16, 24, 1, 24) :    \
    (n) == 512   ? CN_PLAN(32, 16, 1, 16) :    \
    (n) == 640   ? CN_PLAN(20, 32, 1, 32) :    \
    (n) == 768   ? CN_PLAN(24, 32, 1, 32) :    \
    (n) == 1024  ? CN_PLAN(32, 32, 1, 32) :    \
    (n) == 1280  ? CN_PLAN(16, 10, 8, 80) :    \
    (n) == 1536  ? CN_PLAN(24, 8, 8, 64) :     \
    (n) == 1728  ? CN_PLAN(12, 12, 12, 72) :   \
    (n) == 2048  ? CN_PLAN(16, 16, 8, 64) :    \
    (n) == 2560  ? CN_PLAN(16, 16, 10, 160) :  \
    (n) == 3072  ? CN_PLAN(16, 16, 12, 192) :  \
    (n) == 3456  ? CN_PLAN(24, 12, 12, 144) :  \
    (n) == 4096  ? CN_PLAN(16, 16, 16, 256) :  \
    (n) == 5120  ? CN_PLAN(20, 16, 16, 256) :  \
    (n) == 6144  ? CN_PLAN(24, 16, 16, 256) :  \
    (n) == 6912  ? CN_PLAN(32, 18, 12, 216) :  \
    (n) == 8192  ? CN_PLAN(32, 16, 16, 256) :  \
    (n) == 10240 ? CN_PLAN(20, 32, 16, 512) :  \
    (n) == 12288 ? CN_PLAN(24, 32, 16, 512) :  \
    (n) == 16384 ? CN_PLAN(32, 32, 16, 512) : 0)
// clang-format on

#define CN_PLAN_RADIX(plan, pass) ((plan) >> 6 * (pass)&63)
#define CN_PLAN_ITEMS(plan) ((plan) >> 18)

/* A line in local memory has a gap after each run of the first radix, against bank conflicts. */
#define CN_LINE_PITCH(n, first_radix) ((n) + (n) / (first_radix))

/* The most lines, a power of two up to 8, that stay within both limits; at least one. Eight get
 * half the points: two groups of four on a multiprocessor hide each other's barriers. */
#define CN_LINES_WITHIN(pitch, items, most_points, most_items)                                     \
    (16 * (pitch) <= (most_points) && 8 * (items) <= (most_items)  ? 8                             \
     : 4 * (pitch) <= (most_points) && 4 * (items) <= (most_items) ? 4                             \
     : 2 * (pitch) <= (most_points) && 2 * (items) <= (most_items) ? 2                             \
                                                                   : 1)

/* Neighbouring columns go together, so that a group touches whole sectors of memory. OpenCL keeps
 * to 32 KB by passing real and imaginary parts through local memory in turn. */
#define CN_GROUP_COLUMNS(pitch, items, is_cuda)                                                    \
    ((is_cuda) ? CN_LINES_WITHIN(pitch, items, 8704, 512)                                          \
               : CN_LINES_WITHIN(pitch, items, 8192, 256))
#define CN_GROUP_ROWS(pitch, items) CN_LINES_WITHIN(pitch, items, 8192, 160)

#endif
