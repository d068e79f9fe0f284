/* OME-XML: which page of which file is each plane of a series. */
#ifndef CN_IO_OME_H
#define CN_IO_OME_H

#include "io/tiff_notes.h"
#include "io/xml.h"

/* docs/formats.md states them. */
enum { CN_MOST_OME_PLANES = 1 << 22, CN_MOST_OME_BYTES = 1 << 28 };

/* The file through which a data set is opened. */
typedef struct cn_ome_host {
    const char *path;
    cn_text_span uuid;
    size_t pages, samples; /* no pages in a companion file; the samples of a pixel on the first */
    bool holds_xml;
    bool is_damaged; /* the XML is, so its lists of pages are not to be relied on */
} cn_ome_host;

cornu_status cn_describe_ome(cn_recording *recording, const cn_xml *root, const cn_ome_host *host,
                             cn_tiff_notes *notes, cn_error *error);

/* The path of each file that holds planes, once. It starts with the host's. */
cornu_status cn_ome_files(const cn_xml *root, const cn_ome_host *host, cn_paths *files,
                          cn_error *error);

/* The path of the file with the XML, if this XML only points there; else NULL. Release with free.
 */
char *cn_ome_holder(const cn_xml *root, const char *path);

#endif
