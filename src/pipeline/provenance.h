/* OUTPUT.json, the parameter file: how a result was made, and what --config reads back. */
#ifndef CN_PIPELINE_PROVENANCE_H
#define CN_PIPELINE_PROVENANCE_H

#include "io/output.h"
#include "pipeline/node.h"

/* Of a flow that has been flushed. Its parameters are named NODE.PARAMETER, except in a command or
 * where a `subject` is given: then they are that node's alone. NULL when memory ran out. */
json_t *cn_provenance_create(const cornu_flow *flow, const cn_node *subject);

/* For a sink's `check`: the file beside `path` is the second that it writes. A stream has none. */
cornu_status cn_provenance_declare(cn_node *node, const char *path);

/* Writes that file, for the sink to commit and release. `rows` is SIZE_MAX but for a table. */
cornu_status cn_provenance_stage(cn_node *node, size_t rows, cn_output **file);

/* Those of a worker's parallel nodes, as NODE.PARAMETER. NULL when memory ran out. */
json_t *cn_parameters_in_use(const cornu_flow *flow);

/* All of a parameter file, which the caller releases. */
cornu_status cn_provenance_load(const char *path, json_t **record, cn_error *error);

/* A list with an entry for each input of the node: the parameter file beside the one that it is
 * read from, null if there is none, or false. NULL when memory ran out. */
json_t *cn_provenance_of_inputs(const cn_node *node);

/* The file's "chosen", which the caller releases, if it is of this operation. */
cornu_status cn_provenance_read(const char *path, const char *operation, json_t **chosen,
                                cn_error *error);

/* With a full path, so that it serves from any folder. */
json_t *cn_json_path(const char *path);

/* Fails unless `root` is of this format, in a version no later than `version`. */
cornu_status cn_json_check_format(const json_t *root, const char *format, int version,
                                  const char *path, const char *what, cn_error *error);

#endif
