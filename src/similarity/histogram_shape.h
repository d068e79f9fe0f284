/* The histogram's sizes, shared by kernels and host. */
#ifndef CN_SIMILARITY_HISTOGRAM_SHAPE_H
#define CN_SIMILARITY_HISTOGRAM_SHAPE_H

#define CN_COLOUR_BINS 512
#define CN_COLOUR_BIN(red, green, blue) ((red) >> 5 << 6 | (green) >> 5 << 3 | (blue) >> 5)

#define CN_HISTOGRAM_GROUP 256
#define CN_HISTOGRAM_GROUP_PIXELS 4096

#endif
