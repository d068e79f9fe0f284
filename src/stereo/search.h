/* The shift probe and the joint search, over a scene's open candidates. With convergence 0, a true
 * projection moves all that it draws by the same number of pixels, whatever the depth. */
#ifndef CN_STEREO_SEARCH_H
#define CN_STEREO_SEARCH_H

#include "stereo/scene.h"

/* Measures each one's effect alone, and settles which way round it is multiplied. */
cornu_status cn_probe_each(cn_scene *scene);

/* Looks for the set that together shifts the picture best, and gives the verdicts. */
cornu_status cn_search_jointly(cn_scene *scene);

#endif
