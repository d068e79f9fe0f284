/* OME data sets of several files, any of which may stand for the whole. */
#ifndef CN_IO_OME_SET_H
#define CN_IO_OME_SET_H

#include "io/paths.h"
#include "io/xml.h"

/* The XML of an OME-TIFF or of a companion file. Release it also after a failure. */
cornu_status cn_ome_load(const char *path, cn_xml **root, cn_error *error);

/* Leaves one path for each data set: that of the file with its XML. `parts` gains all its files.
 * Single pictures without XML of their own stay, unless their whole set is there. */
cornu_status cn_ome_gather(cn_paths *paths, cn_paths *parts, cn_error *error);

#endif
