/* Sums down each column of a frame, from which target.h judges a set-up. Kernels share this
 * file with the host. */
#ifndef CN_SPECKLE_SURVEY_H
#define CN_SPECKLE_SURVEY_H

enum { CN_LAGS = 32 };

/* A pixel is paired with those 1 to CN_LAGS to its right, then with those below it, then with
 * itself in the frame before. */
enum { CN_PAIRS_ACROSS = 0, CN_PAIRS_DOWN = CN_LAGS, CN_PAIR_IN_TIME = 2 * CN_LAGS, CN_PAIRINGS };

/* The sums have two rows for each pairing: squared differences, and products. */
enum { CN_SURVEY_ROWS = 2 * CN_PAIRINGS };

#endif
