/* The files that a run of a flow would replace. */
#include "pipeline/node.h"

#include "io/numbered.h"
#include "io/output.h"
#include "os/file.h"
#include "os/folder.h"

static cornu_status add_file(cornu_table *table, const char *path, const char *file,
                             cn_error *error)
{
    const size_t row = table->rows;
    if (cn_file_at(file).kind != CN_REGULAR_FILE)
        return CORNU_OK;
    CN_TRY(cn_table_resize(table, row + 1, error));
    CN_TRY(cn_table_set_text(table, 0, row, path, error));
    return cn_table_set_text(table, 1, row, file, error);
}

static cornu_status add_series(cornu_table *table, const char *path, cn_error *error)
{
    const int length = (int)(cn_path_base(path) - path);
    char name[PATH_MAX];
    cn_listing *folder = cn_listing_open(cn_format(name, sizeof name, "%.*s.", length, path));
    cornu_status status = CORNU_OK;
    for (const char *entry; status == CORNU_OK && (entry = cn_listing_next(folder));)
        if (cn_path_overwrites(path, cn_format(name, sizeof name, "%.*s%s", length, path, entry)))
            status = add_file(table, path, name, error);
    cn_listing_close(folder);
    return status;
}

static cornu_status add_outputs(const cn_graph *graph, cornu_table *table, cn_error *error)
{
    for (const cn_node *node = NULL; graph && (node = cn_graph_next(graph, node));)
        for (size_t i = 0; i < node->files_written.count; i++) {
            const char *path = node->files_written.names[i];
            if (!cn_output_is_stream(path))
                CN_TRY(cn_is_numbered(path) ? add_series(table, path, error)
                                            : add_file(table, path, path, error));
        }
    return CORNU_OK;
}

cornu_status cornu_flow_replaced(cornu_flow *flow, cornu_table **files)
{
    static const cn_column_spec columns[] = {{"path", CORNU_COLUMN_TEXT},
                                             {"file", CORNU_COLUMN_TEXT}};
    cn_error *error = &flow->context->error;
    CN_TRY(cn_table_create(columns, CN_COUNT(columns), files, error));
    return cn_table_keep_if_ok(add_outputs(flow->graph, *files, error), files);
}
