#include "flow/nodes/held_file.h"

#include "io/output.h"

cornu_status cn_held_file_open(cn_held_file *held, const char *path, FILE **file, cn_error *error)
{
    cn_held_file_drop(held);
    cn_output *output = NULL;
    const cornu_status status = cn_output_open(path, &output, error);
    held->output = output;
    *file = output ? cn_output_file(output) : NULL;
    return status;
}

cornu_status cn_held_file_conclude(cn_held_file *held, bool commits, cn_error *error)
{
    if (!held->output)
        return CORNU_OK;
    return commits ? cn_output_commit(held->output, error) : cn_output_close(held->output, error);
}

void cn_held_file_drop(cn_held_file *held)
{
    cn_output_release(held->output);
    held->output = NULL;
}
