/* The bits of an amplitude that cn_sweep_brightest gives up to the number of its plane. */
#ifndef CN_HOLO_PLANE_BITS_H
#define CN_HOLO_PLANE_BITS_H

#define CN_SWEEP_PLANE_BITS 15u

#endif
