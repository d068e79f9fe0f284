/* An archive that EcoTaxa imports: a picture of each crop, and ecotaxa_NAME.tsv with a line for it.
 * docs/crops.md has the layout. */
#ifndef CN_REPORT_ECOTAXA_H
#define CN_REPORT_ECOTAXA_H

#include "core/array.h"
#include "core/table.h"

#include <jansson.h>

typedef struct cn_ecotaxa cn_ecotaxa;

/* Release it also after a failure. */
cornu_status cn_ecotaxa_open(const char *path, cn_ecotaxa **archive, cn_error *error);

/* The nth crop is that of the nth row. Whichever comes first waits in memory for the other. */
cornu_status cn_ecotaxa_add_rows(cn_ecotaxa *archive, const cornu_table *rows, cn_error *error);
cornu_status cn_ecotaxa_add_crop(cn_ecotaxa *archive, cornu_array *crop, cn_error *error);

/* Does all of a commit that can run out of space. `provenance` is what a parameter file holds. */
cornu_status cn_ecotaxa_close(cn_ecotaxa *archive, json_t *provenance, cn_error *error);
cornu_status cn_ecotaxa_commit(cn_ecotaxa *archive, cn_error *error);

/* Without a commit, what was written is dropped. */
void cn_ecotaxa_release(cn_ecotaxa *archive);

#endif
