/* Compilers do not vectorise across items that each run a loop. So on the CPU such an item takes a
 * stretch of a row, and loops over its pixels innermost. Kernels share this file with the host. */
#ifndef CN_SPECKLE_STRETCH_H
#define CN_SPECKLE_STRETCH_H

enum { CN_CPU_STRETCH = 256 };

/* The grid for `columns` by `rows` pixels. */
#define CN_STRETCH_GRID(device, columns, rows)                                                     \
    ((device)->info.kind == CN_CPU                                                                 \
         ? (cn_grid){((columns) + CN_CPU_STRETCH - 1) / CN_CPU_STRETCH, (rows), .grain = 32}       \
         : (cn_grid){(columns), (rows)})

#endif
