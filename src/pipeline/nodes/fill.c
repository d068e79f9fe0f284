/* The node fill: an image of one value. */
#include "pipeline/graph.h"

#include "image/convert.h"
#include "io/samples.h"

#include <math.h>
#include <string.h>

static cornu_status check(cn_node *node)
{
    const cn_port *like = cn_node_source(node, 0);
    if (!like == !(cn_node_value(node, "size")->known || cn_node_is_wired(node, "size")))
        return cn_fail(node->error, CORNU_ERROR_USAGE, "give either a size or a wire to like%s",
                       like ? ", not both" : "");
    if (like)
        node->outputs[0].outline =
            (cn_outline){CN_IMAGE, like->outline.width, like->outline.height};
    return CORNU_OK;
}

static cornu_status make(cn_node *node, cornu_dtype dtype, const size_t shape[CORNU_AXES],
                         double value)
{
    const double largest = dtype == CORNU_UINT8 ? UINT8_MAX : UINT16_MAX;
    if (dtype != CORNU_FLOAT32 && (value < 0 || value > largest))
        return cn_fail(node->error, CORNU_ERROR_USAGE, "value: %s does not hold %g",
                       cornu_dtype_name(dtype), value);
    cn_device *device = NULL;
    cornu_array *image = NULL;
    CN_TRY(cn_node_device(node, &device));
    CN_TRY(cn_array_create(dtype, shape, &image, node->error));
    const size_t count = cn_image_bytes(image) / cn_dtype_size(dtype);
    for (size_t i = 0; i < count; i++)
        cn_set_sample(dtype, image->data, i, value);
    const cornu_status status =
        cn_buffer_pool_upload(&node->pool, device, image, &node->outputs[0].datum, node->error);
    cornu_array_release(image);
    return status;
}

static cornu_status run(cn_node *node, const cn_pass *pass)
{
    double *filled_with = node->state;
    const cornu_array *like = cn_node_source(node, 0) ? cn_node_source(node, 0)->datum.image : NULL;
    const cn_value *size = cn_node_value(node, "size");
    const size_t shape[CORNU_AXES] = {1, like ? like->shape[CORNU_HEIGHT] : (size_t)size->height,
                                      like ? like->shape[CORNU_WIDTH] : (size_t)size->width,
                                      like ? like->shape[CORNU_CHANNELS] : 1};
    const bool is_like_grey = like && (like->dtype == CORNU_UINT8 || like->dtype == CORNU_UINT16);
    const cornu_dtype dtype =
        cn_chosen_dtype(&node->operation->step, is_like_grey ? like->dtype : CORNU_FLOAT32);
    const double value = cn_node_value(node, "value")->number;
    const cornu_array *last = node->outputs[0].datum.image;
    if (!last || last->dtype != dtype || memcmp(last->shape, shape, sizeof shape) != 0 ||
        *filled_with != value)
        CN_TRY(make(node, dtype, shape, value));
    *filled_with = value;
    node->outputs[0].datum.image->metadata.bit_depth =
        like && like->dtype == dtype ? like->metadata.bit_depth : NAN;
    cn_node_publish(node, 0, cn_node_origin(node, pass));
    return CORNU_OK;
}

// clang-format off
const cn_node_kind cn_fill_node = {
    .descriptor = &(const cornu_descriptor){
        .name = "fill",
        .summary = "An image of one value",
        .help = "Such as the initial value of a delay.",
        .inputs = (const cornu_field[]){
            {.name = "like", .type = CN_IMAGE, .help = "An image whose size and type to take"},
            {0}},
        .outputs = (const cornu_field[]){
            {.name = "image", .type = CN_IMAGE, .sized_as = "size", .help = "The image"},
            {0}},
        .parameters = (const cornu_field[]){
            {.name = "value", .type = CN_REAL, .default_value = "0", .help = "Of every pixel"},
            {.name = "size", .type = CN_SIZE, .minimum = "1", .maximum = "32768",
             .help = "Width and height, without a wire to like"},
            {.name = "type", .type = CN_CHOICE, .choices = CN_DTYPE_CHOICES,
             .default_value = "auto", .help = "The pixel type; else that of like, or float32"},
            {0}}},
    .state_size = sizeof(double),
    .check = check,
    .run = run};
// clang-format on
