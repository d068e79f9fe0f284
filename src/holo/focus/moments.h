/* Sums over a column of a plane's scattered field s, which is the field less the beam. */
#ifndef CN_HOLO_FOCUS_MOMENTS_H
#define CN_HOLO_FOCUS_MOMENTS_H

enum {
    CN_SUM_POWER,     /* |s|^2 */
    CN_SUM_POWER2,    /* |s|^4 */
    CN_SUM_SQUARE_RE, /* s^2 */
    CN_SUM_SQUARE_IM,
    CN_SUM_CHANGE,  /* |s - s of the next row|^2 */
    CN_SUM_CHANGE2, /* its square */
    CN_SUM_BLACK,   /* |s|^4, weighted from 1 in the dark to 0 at half the beam's intensity */
    CN_SUM_PIXELS,  /* those that count */
    CN_FOCUS_SUMS
};

/* An item adds this many rows. */
enum { CN_FOCUS_ROWS = 16 };

#endif
