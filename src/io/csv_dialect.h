/* How a CSV file was saved: its separator, and where its header is. */
#ifndef CN_IO_CSV_DIALECT_H
#define CN_IO_CSV_DIALECT_H

#include "core/error.h"
#include "io/csv_cells.h"

/* Sets the cursor's separator, and leaves the cursor after the header, which `header` gets. */
cornu_status cn_csv_find_header(cn_csv_cursor *cursor, cn_csv_record *header, cn_error *error);

#endif
