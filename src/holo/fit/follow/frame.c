#include "holo/fit/follow/frame.h"

#include <stdlib.h>

void cn_followed_frame_free(cn_followed_frame *frame)
{
    free(frame->contrast);
    free(frame->raw);
    free(frame->residual);
    cn_particles_free(&frame->model);
    cornu_table_release(frame->rows);
    *frame = (cn_followed_frame){0};
}
