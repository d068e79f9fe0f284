/* An operation for jobs, not in the catalog: a square of the amplitude round each particle, in its
 * own plane, for the report. It is 2.5 diameters wide, up to a little over the frame.
 *
 * It takes a hologram's inputs and the constant table `particles`, all of whose rows it crops. The
 * squares differ in size and come in order of z; the metadata `frame` of each is its row. */
#ifndef CN_HOLO_TILES_H
#define CN_HOLO_TILES_H

#include "core/descriptor.h"

extern const cornu_descriptor cn_holo_tiles;

#endif
