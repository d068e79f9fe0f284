/* A report is one HTML file that holds its data, style and scripts, and loads nothing. */
#ifndef CN_REPORT_PAGE_H
#define CN_REPORT_PAGE_H

#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>

/* `data` is a Report of page/types.js, but for what this adds: the colours, and `run`, which is
 * what the parameter file holds. False if it could not be written. */
bool cn_page_write(FILE *file, json_t *data, const json_t *run);

#endif
