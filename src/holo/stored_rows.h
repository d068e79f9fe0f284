/* Rows of holo.detect that an earlier release kept in a resume file or a part. */
#ifndef CN_HOLO_STORED_ROWS_H
#define CN_HOLO_STORED_ROWS_H

#include "core/table.h"

/* Adds the columns that have come since, as unknown. */
cornu_status cn_detect_upgrade_rows(cornu_table *rows, cn_error *error);

#endif
