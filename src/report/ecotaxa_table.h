/* The table in an archive for EcoTaxa. Every line repeats the run's parameters, which are known
 * only at its end, so the objects' own cells wait in a file. */
#ifndef CN_REPORT_ECOTAXA_TABLE_H
#define CN_REPORT_ECOTAXA_TABLE_H

#include "core/array.h"
#include "core/table.h"

#include <jansson.h>
#include <stdio.h>

/* The caller owns both. */
typedef struct cn_ecotaxa_table {
    const char *name; /* of the sample; every identifier starts with it */
    FILE *lines;
} cn_ecotaxa_table;

typedef struct cn_ecotaxa_name {
    char text[256];
} cn_ecotaxa_name;

cn_ecotaxa_name cn_ecotaxa_picture_name(const cn_ecotaxa_table *table,
                                        const cn_frame_metadata *crop);

/* Copies the whole letters of `length` bytes that fit, with a space for each control character.
 * Text that is not UTF-8 gets ? for what is beyond ASCII. */
void cn_ecotaxa_clean(const char *text, size_t length, char *clean, size_t size);

/* Check `lines` for errors afterwards. */
void cn_ecotaxa_table_add(const cn_ecotaxa_table *table, const cornu_table *rows, size_t row,
                          const cn_frame_metadata *crop);

/* `columns` has those of the rows, or is NULL if none came. A failure sets errno. */
bool cn_ecotaxa_table_write(const cn_ecotaxa_table *table, const cornu_table *columns,
                            json_t *provenance, FILE *file);

#endif
