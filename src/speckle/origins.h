/* How an input was made, by the parameter file that lies beside it. */
#ifndef CN_SPECKLE_ORIGINS_H
#define CN_SPECKLE_ORIGINS_H

#include "operation/step.h"

/* What a parameter file gives as the beta of an index. */
#define CN_UNCALIBRATED "uncalibrated"

typedef struct cn_origin_file {
    const struct json_t *parameters; /* NULL unless the input is known to be of the operation */
    char prefix[128];                /* of their names: in a flow, the node's and a dot */
} cn_origin_file;

cn_origin_file cn_origin_file_of(const cn_step *step, int port, const char *operation);

/* Without `parameters`, nothing is found. */
bool cn_origin_has(cn_origin_file origin, const char *name);
const char *cn_origin_text(cn_origin_file origin, const char *name, const char *otherwise);
double cn_origin_number(cn_origin_file origin, const char *name, double otherwise);

/* Once the automatic parameters are resolved: refuses a baseline that another operation made, or
 * this one with settings that change flow, or for other regions. */
cornu_status cn_check_baseline_origin(cn_step *step, int port);

#endif
