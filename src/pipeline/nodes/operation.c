/* The node that any operation is, by its descriptor alone. */
#include "pipeline/graph.h"

#include "io/output.h"
#include "pipeline/feed.h"
#include "pipeline/learn.h"
#include "pipeline/origin.h"
#include "pipeline/provenance.h"
#include "pipeline/recall.h"

#include <stdlib.h>
#include <string.h>

/* The pieces that an output gives in one pass, as they are joined. */
typedef struct harvest {
    size_t pieces;
    cn_buffer_pool pool;
} harvest;

typedef struct runner {
    harvest *harvests;
    cornu_table **rows; /* for each table input that is held, all that it was given */
    size_t frames_made; /* by a generator */
    cn_output *file;    /* that it writes by itself, held back until all files appear */
    cn_origin *origin;
    json_t *provenances; /* see cn_step_input_provenance */
} runner;

/* A simulator, or any other operation that takes no stream. It gives a piece in each step. */
static bool is_generator(const cn_node *node)
{
    return node->input_count == 0 || node->descriptor->inputs[0].use != CN_REQUIRED;
}

/* So that no result replaces a file that the operation opens by itself. */
static cornu_status declare_files(cn_node *node)
{
    for (int i = node->input_count; i < node->wire_count; i++) {
        const cornu_field *field = cn_node_field(node, i);
        const char *path = field->is_path ? cn_node_value(node, field->name)->text : NULL;
        if (path)
            CN_TRY(field->is_written ? cn_node_will_write(node, path)
                                     : cn_paths_add(&node->files_read, path, node->error));
    }
    return CORNU_OK;
}

/* A stored flow may hold a value that has no effect, and must still open. */
static cornu_status drop_idle_parameters(cn_node *node)
{
    for (int i = 0; i < node->operation->setting_count; i++) {
        const cornu_field *field = &node->descriptor->parameters[i];
        const int condition = cn_operation_condition(node->operation, field);
        const cn_port *decider =
            condition < 0 ? NULL : cn_node_source(node, node->input_count + condition);
        const bool is_given = node->operation->settings[i].text
                                  ? node->operation->settings[i].value.known
                                  : cn_node_is_wired(node, field->name);
        cn_error cause;
        if (!is_given || cn_node_override(node, field->name) ||
            (decider && !decider->outline.constant) ||
            cn_operation_admit(node->operation, field, &cause) == CORNU_OK)
            continue;
        cn_node_warn(node, "%s; it is ignored", cause.message);
        node->wires[node->input_count + i].node = -1;
        CN_TRY(cornu_operation_set(node->operation, field->name, NULL));
    }
    return CORNU_OK;
}

/* Or it may lack one that has since become necessary. */
static cornu_status restore_assumption(cn_node *node)
{
    if (!node->descriptor->former_assumption || node->flow->is_command)
        return CORNU_OK;
    const cn_assumption former = node->descriptor->former_assumption(&node->operation->step);
    if (!former.cause || cn_node_override(node, former.cause) ||
        cn_node_is_wired(node, former.name))
        return CORNU_OK;
    cn_node_warn(node, "%s", former.warning);
    return cornu_operation_set(node->operation, former.name, former.value);
}

static cornu_status check(cn_node *node)
{
    runner *self = node->state;
    self->harvests = calloc((size_t)node->output_count + 1, sizeof *self->harvests);
    self->rows = calloc((size_t)node->input_count + 1, sizeof(cornu_table *));
    if (!self->harvests || !self->rows)
        return cn_out_of_memory(node->error);
    CN_TRY(drop_idle_parameters(node));
    CN_TRY(restore_assumption(node));
    CN_TRY(declare_files(node));
    bool is_known = true, waits = false;
    for (int i = 0; i < node->wire_count; i++) {
        const cn_port *source = cn_node_source(node, i);
        waits |= source && !source->outline.constant;
        is_known &= !source || i < node->input_count || source->outline.constant;
    }
    const char *flag = node->descriptor->stream_flag;
    if (flag && !is_known && cn_node_is_wired(node, flag))
        return cn_fail(node->error, CORNU_ERROR_USAGE, "%s: it cannot change during a run", flag);
    const bool is_per_frame = cn_operation_reach(node->operation) == CN_REACH_FRAME;
    for (int port = 0; port < node->output_count && !is_generator(node); port++) {
        node->outputs[port].outline.feed =
            is_per_frame ? cn_node_source(node, 0)->outline.feed : NULL;
        node->outputs[port].outline.is_derived = true;
    }
    if (cn_node_crop_port(node) >= 0)
        node->outputs[cn_node_crop_port(node)].streams = !node->flow->is_preview;
    node->follows_steps = is_generator(node);
    node->has_state = is_generator(node) || !is_per_frame;
    /* One that waits for a wire must not keep the flow from ending. */
    node->length = is_generator(node) && !waits ? CN_ENDLESS : 0;
    if (is_known)
        CN_TRY(cornu_operation_check(node->operation));
    if (node->descriptor->starts_programs && !node->flow->bounds.allows_live)
        return cn_fail(node->error, CORNU_ERROR_USAGE,
                       "it needs another program, which is not opened here");
    return node->descriptor->origin ? cn_origin_check(node) : CORNU_OK;
}

/* What works on a whole stream compares it with a whole table, such as the truth. */
static bool gathers_rows(const cn_node *node, int port)
{
    const cornu_field *field = &node->descriptor->inputs[port];
    return field->type == CN_TABLE && field->use == CN_CONSTANT && !is_generator(node) &&
           node->descriptor->reach == CN_REACH_STREAM;
}

static cornu_status push(cn_node *node, int port)
{
    runner *self = node->state;
    const cornu_field *field = &node->descriptor->inputs[port];
    const cn_datum *datum = &cn_node_source(node, port)->datum;
    if (datum->image)
        return cornu_operation_push(node->operation, field->name, datum->image);
    const bool gathers = gathers_rows(node, port);
    if (gathers)
        CN_TRY(cn_table_append(&self->rows[port], datum->table, node->error));
    return cornu_operation_push_table(node->operation, field->name,
                                      gathers ? self->rows[port] : datum->table);
}

static bool constant_is_due(const cn_node *node, int port)
{
    const cn_port *source = cn_node_source(node, port);
    const cn_input *held = &node->operation->inputs[port];
    if (!source || node->descriptor->inputs[port].use != CN_CONSTANT)
        return false;
    if (gathers_rows(node, port))
        return cn_node_has_news(node, port) || !held->table;
    return cn_node_has_news(node, port) || held->array != source->datum.image ||
           held->table != source->datum.table;
}

static cornu_status push_constants(cn_node *node)
{
    for (int port = 0; port < node->input_count; port++)
        if (constant_is_due(node, port))
            CN_TRY(push(node, port));
    return CORNU_OK;
}

/* The last of the required inputs starts the work, so the optional ones go first. */
static cornu_status push_streams(cn_node *node)
{
    for (cn_field_use use = CN_OPTIONAL; use <= CN_REQUIRED; use++)
        for (int port = 0; port < node->input_count; port++)
            if (cn_node_source(node, port) && node->descriptor->inputs[port].use == use)
                CN_TRY(push(node, port));
    return CORNU_OK;
}

static cornu_status join_images(cn_node *node, harvest *crop, cn_datum *whole,
                                const cornu_array *piece)
{
    cn_device *device = piece->buffer->device;
    const size_t used = cn_image_bytes(whole->image), added = cn_image_bytes(piece);
    const size_t frames = whole->image->shape[CORNU_FRAMES] + piece->shape[CORNU_FRAMES];
    if (whole->image->dtype != piece->dtype ||
        memcmp(&whole->image->shape[1], &piece->shape[1], (CORNU_AXES - 1) * sizeof(size_t)) != 0)
        return cn_fail(node->error, CORNU_ERROR_DATA, "its images of one step differ in size");
    if (crop->pieces == 1 || whole->image->buffer->bytes < used + added) {
        size_t room[CORNU_AXES];
        memcpy(room, piece->shape, sizeof room);
        room[CORNU_FRAMES] = frames + frames / 2;
        cn_datum larger = {0};
        CN_TRY(cn_buffer_pool_take(&crop->pool, device, piece->dtype, room, &larger, node->error));
        cn_buffer_copy(device, larger.image->buffer, 0, whole->image->buffer, 0, used);
        larger.image->metadata = whole->image->metadata;
        larger.image->quantity = whole->image->quantity;
        cn_datum_clear(whole);
        whole->image = larger.image;
    }
    cn_buffer_copy(device, whole->image->buffer, used, piece->buffer, 0, added);
    whole->image->shape[CORNU_FRAMES] = frames;
    return cn_device_status(device, node->error);
}

/* The first piece is still the operation's, so the rows go to a table of the node's own. */
static cornu_status join_tables(cn_node *node, const harvest *crop, cn_datum *whole,
                                const cornu_table *piece)
{
    if (crop->pieces == 1) {
        cornu_table *first = whole->table;
        whole->table = NULL;
        const cornu_status status = cn_table_append(&whole->table, first, node->error);
        cornu_table_release(first);
        CN_TRY(status);
    }
    return cn_table_append(&whole->table, piece, node->error);
}

/* Rows that come at the end have their times, and their frames in the first column. */
static cornu_status name_files_of_late_rows(cn_node *node, const cn_feed *feed, cornu_table *rows)
{
    if (!feed->names_files)
        return CORNU_OK;
    CN_TRY(cn_table_add_column(rows, "file", CORNU_COLUMN_TEXT, node->error));
    for (size_t row = 0; row < rows->rows; row++) {
        const size_t file =
            cn_sequence_file_of(&feed->sequence, (size_t)rows->columns[0].integers[row]);
        CN_TRY(cn_table_set_text(rows, rows->column_count - 1, row,
                                 feed->sequence.paths.names[file], node->error));
    }
    return CORNU_OK;
}

/* Adds what the recording knows of the frame that the rows are of: its time, and its file. */
static cornu_status label_rows(cn_node *node, cornu_table *rows)
{
    const cn_port *frames = is_generator(node) ? NULL : cn_node_source(node, 0);
    if (frames && frames->outline.feed && node->has_state && node->descriptor->stream_flag)
        return name_files_of_late_rows(node, frames->outline.feed, rows);
    if (!frames || !frames->datum.image || !frames->outline.feed || node->has_state)
        return CORNU_OK;
    const cn_sequence *sequence = &frames->outline.feed->sequence;
    const cn_frame_metadata *frame = &frames->datum.image->metadata;
    if (cn_sequence_has_times(sequence) && cornu_table_find(rows, "frame") >= 0 &&
        cornu_table_find(rows, "time_s") < 0) {
        CN_TRY(cn_table_add_column(rows, "time_s", CORNU_COLUMN_REAL, node->error));
        for (size_t row = 0; row < rows->rows; row++)
            rows->columns[rows->column_count - 1].reals[row] = frame->time_s;
    }
    const bool are_pictures = node->descriptor->takes_pictures || sequence->varies;
    if (!(frames->outline.feed->names_files || (are_pictures && sequence->paths.count > 1)) ||
        !(frame->frame >= 0) || cornu_table_find(rows, "file") >= 0)
        return CORNU_OK;
    const char *name = sequence->paths.names[cn_sequence_file_of(sequence, (size_t)frame->frame)];
    CN_TRY(cn_table_add_column(rows, "file", CORNU_COLUMN_TEXT, node->error));
    for (size_t row = 0; row < rows->rows; row++)
        CN_TRY(cn_table_set_text(rows, rows->column_count - 1, row, name, node->error));
    return CORNU_OK;
}

cornu_status cn_operation_node_keep(cn_node *node, int port, const cn_datum *piece)
{
    harvest *crop = &((runner *)node->state)->harvests[port];
    cn_datum *whole = &node->outputs[port].datum;
    cn_node_publish(node, port, piece->step);
    if (node->outputs[port].streams)
        return cn_node_stream(node, port, piece);
    /* A preview shows the first crop. */
    if (crop->pieces > 0 && node->descriptor->outputs[port].is_per_row)
        return CORNU_OK;
    CN_TRY(crop->pieces == 0 ? cn_datum_copy(whole, piece, node->error)
           : piece->image    ? join_images(node, crop, whole, piece->image)
                             : join_tables(node, crop, whole, piece->table));
    crop->pieces++;
    return CORNU_OK;
}

static cornu_status keep_piece(cn_node *node, int port, const cn_datum *piece)
{
    if (piece->table)
        CN_TRY(label_rows(node, piece->table));
    cn_recall_record(node, port, piece);
    return node->outputs[port].is_spare ? CORNU_OK : cn_operation_node_keep(node, port, piece);
}

static bool is_rejected(const cn_node *node)
{
    return node->operation->is_rejection_heeded && node->operation->rejection.message[0];
}

static cornu_status keep_waiting(cn_node *node, size_t origin)
{
    for (int port = 0; port < node->output_count; port++)
        while (cn_output_waiting(&node->operation->outputs[port]) > 0) {
            const cn_result result = cn_output_take(&node->operation->outputs[port]);
            cn_datum piece = {.image = result.array, .table = result.table, .step = origin};
            /* An empty table still gives a file its header, but must not be counted. */
            const bool is_kept =
                !is_rejected(node) ||
                (piece.table && (node->outputs[port].streams || node->flow->is_command));
            const cornu_status status = is_kept ? keep_piece(node, port, &piece) : CORNU_OK;
            cn_datum_clear(&piece);
            CN_TRY(status);
        }
    return CORNU_OK;
}

/* Only work that can start over may be stopped between its pieces. */
static cornu_status keep_all(cn_node *node, size_t origin)
{
    CN_TRY(keep_waiting(node, origin));
    while (node->operation->activity != CN_IDLE) {
        if (!node->has_state)
            CN_TRY(cn_flow_poll(node->flow));
        CN_TRY(cn_operation_advance(node->operation));
        CN_TRY(keep_waiting(node, origin));
    }
    return CORNU_OK;
}

/* A new parameter or input starts it anew. */
static cornu_status generate(cn_node *node, const cn_pass *pass)
{
    runner *self = node->state;
    cornu_operation *operation = node->operation;
    for (int port = 0; port < node->input_count; port++)
        if (constant_is_due(node, port))
            cornu_operation_reset(operation);
    if (!operation->state) {
        self->frames_made = 0;
        CN_TRY(push_constants(node));
        CN_TRY(cornu_operation_flush(operation));
        if (pass->is_flush)
            return keep_all(node, pass->time);
    } else if (operation->activity == CN_IDLE || pass->is_flush) {
        return CORNU_OK;
    } else {
        CN_TRY(cn_operation_advance(operation));
    }
    self->frames_made++;
    if (operation->activity == CN_IDLE)
        node->length = self->frames_made > 1 ? pass->step : 1;
    else if (operation->step.piece_count > self->frames_made)
        node->length = pass->step + operation->step.piece_count - self->frames_made;
    else if (node->length <= pass->step)
        node->length = CN_ENDLESS;
    return keep_waiting(node, pass->time);
}

static bool has_new_frames(const cn_node *node)
{
    for (int port = 0; port < node->input_count; port++)
        if (node->descriptor->inputs[port].use != CN_CONSTANT && cn_node_has_news(node, port))
            return true;
    return !node->operation->state;
}

/* A loop may bring back another pixel type than it began with, and crops differ in size. */
static bool has_other_format(const cn_node *node)
{
    const cornu_array *image = cn_node_source(node, 0)->datum.image;
    const cn_image_format *first = &node->operation->inputs[0].prepared;
    const cn_feed *feed = cn_node_source(node, 0)->outline.feed;
    return image && first->width && !node->descriptor->takes_pictures &&
           (!node->flow->is_command || (feed && feed->sequence.varies)) &&
           (first->dtype != image->dtype || (size_t)first->width != image->shape[CORNU_WIDTH] ||
            (size_t)first->height != image->shape[CORNU_HEIGHT] ||
            (size_t)first->channels != image->shape[CORNU_CHANNELS]);
}

static cornu_status survey(void *surveyor, size_t count, cn_frames_visitor *visit, void *argument)
{
    cn_node *node = surveyor;
    cn_samples samples = {0};
    cornu_status status =
        cn_feed_sample(cn_node_source(node, 0)->outline.feed, node, count, &samples);
    if (status == CORNU_OK)
        status = visit(argument, samples.set.frames, samples.set.count, node->error);
    cn_samples_clear(&samples);
    return status;
}

static void introduce_recording(cn_node *node)
{
    const cn_port *frames = cn_node_source(node, 0);
    const cn_sequence *sequence = frames->outline.feed ? &frames->outline.feed->sequence : NULL;
    const bool can_survey = sequence && !frames->outline.is_derived && !sequence->varies &&
                            sequence->frames > 1 && sequence->frames != SIZE_MAX;
    node->operation->survey = can_survey ? survey : NULL;
    node->operation->surveyor = node;
    node->operation->is_rejection_heeded = !node->flow->is_preview && frames->datum.image &&
                                           frames->datum.image->shape[CORNU_FRAMES] == 1;
}

/* Cut to one region of interest, images of different sizes would seem to fit. */
static cornu_status check_regions(const cn_node *node)
{
    const cornu_array *frame = cn_node_source(node, 0)->datum.image;
    for (int port = 1; frame && !node->descriptor->takes_pictures && port < node->input_count;
         port++) {
        const cornu_array *other = node->operation->inputs[port].array;
        if (other && other->metadata.whole_width > 0 && frame->metadata.whole_width > 0 &&
            (other->metadata.whole_width != frame->metadata.whole_width ||
             other->metadata.whole_height != frame->metadata.whole_height))
            return cn_fail(node->error, CORNU_ERROR_DATA,
                           "%s: it is %.0fx%.0f, but the frames are %.0fx%.0f",
                           node->descriptor->inputs[port].name, other->metadata.whole_width,
                           other->metadata.whole_height, frame->metadata.whole_width,
                           frame->metadata.whole_height);
    }
    return CORNU_OK;
}

static cornu_status reject(cn_node *node, const cn_pass *pass, const char *why)
{
    const cn_port *frames = cn_node_source(node, 0);
    const cn_sequence *sequence = frames->outline.feed ? &frames->outline.feed->sequence : NULL;
    const double number = frames->datum.image->metadata.frame;
    const bool has_file = sequence && sequence->paths.count > 1 && number >= 0;
    cn_error cause;
    cn_error_set(&cause, "%s%s%s",
                 has_file ? sequence->paths.names[cn_sequence_file_of(sequence, (size_t)number)]
                          : "",
                 has_file ? ": " : "", why);
    return cn_node_note_skip(node, pass, cause.message);
}

/* One crop that the operation cannot prepare for, such as a tiny one, must not end the run. */
static bool has_unfit_crop(const cn_node *node)
{
    const cn_feed *feed = cn_node_source(node, 0)->outline.feed;
    return feed && feed->sequence.varies && node->operation->is_rejection_heeded &&
           !node->has_state && !node->operation->state;
}

void cn_operation_node_begin(cn_node *node)
{
    const runner *self = node->state;
    for (int port = 0; port < node->output_count; port++)
        self->harvests[port].pieces = 0;
    /* Letting go of the last results first lets the operation fill the same memory again. */
    if (!node->has_state)
        cn_node_drop_results(node);
}

static cornu_status work(cn_node *node, const cn_pass *pass)
{
    runner *self = node->state;
    cn_operation_node_begin(node);
    if (node->files_written.count > 0 && !node->operation->state) {
        cn_output_release(self->file);
        CN_TRY(cn_output_open(node->files_written.names[0], &self->file, node->error));
        node->operation->step.file = cn_output_file(self->file);
    }
    if (node->descriptor->origin && !self->origin) {
        CN_TRY(cn_origin_open(node, &self->origin));
        node->operation->step.origin = self->origin;
    }
    if (is_generator(node))
        return generate(node, pass);
    if (!node->has_state && has_other_format(node))
        cornu_operation_reset(node->operation);
    const size_t origin = cn_node_origin(node, pass);
    if (!self->provenances)
        node->operation->provenances = self->provenances = cn_provenance_of_inputs(node);
    CN_TRY(cn_node_learn(node));
    CN_TRY(push_constants(node));
    if (!node->has_state || has_new_frames(node)) {
        node->has_run = true;
        introduce_recording(node);
        CN_TRY(check_regions(node));
        const cornu_status status = push_streams(node);
        if (status == CORNU_ERROR_DATA && has_unfit_crop(node))
            return reject(node, pass, node->error->message);
        CN_TRY(status);
        CN_TRY(keep_all(node, origin));
        if (is_rejected(node))
            CN_TRY(reject(node, pass, node->operation->rejection.message));
    }
    if (!pass->is_flush || !node->has_state)
        return CORNU_OK;
    if (self->origin)
        CN_TRY(cn_origin_complete(self->origin, node));
    CN_TRY(cornu_operation_flush(node->operation));
    return keep_all(node, origin);
}

static int poll_flow(void *flow)
{
    return cn_flow_poll(flow) != CORNU_OK;
}

/* A stop resets the operation, so the flow's handler is asked only where that loses nothing: while
 * there is no state, or a generator starts. Cancelling it otherwise ends the flow. */
static cornu_status run(cn_node *node, const cn_pass *pass)
{
    cornu_flow *flow = node->flow;
    cn_cancel *cancel = &flow->context->cancel;
    const cornu_poll_handler handler = cancel->handler;
    void *user_data = cancel->user_data;
    const bool is_cancellable = !node->has_state || (is_generator(node) && !node->operation->state);
    if (flow->on_progress) {
        cornu_context_on_poll(flow->context, is_cancellable ? poll_flow : NULL, flow);
        cancel->polled_s = cn_seconds();
    }
    const cornu_status status = work(node, pass);
    cornu_context_on_poll(flow->context, handler, user_data);
    if (status != CORNU_ERROR_STOPPED)
        return status;
    cornu_operation_reset(node->operation);
    cn_node_drop_results(node);
    if (!is_cancellable && flow->failure == CORNU_OK)
        flow->failure = cn_fail(&flow->failure_error, status, "stopped");
    return status;
}

static cornu_status conclude(cn_node *node, bool commits)
{
    const runner *self = node->state;
    if (!self->file)
        return CORNU_OK;
    return commits ? cn_output_commit(self->file, node->error)
                   : cn_output_close(self->file, node->error);
}

/* An operation without state keeps its plans and its memory. */
static void rewind_operation(cn_node *node)
{
    runner *self = node->state;
    cn_recall_end(node);
    cn_output_release(self->file);
    self->file = NULL;
    if (!node->has_state || !self->rows)
        return;
    cornu_operation_reset(node->operation);
    cn_origin_release(self->origin);
    node->operation->step.origin = self->origin = NULL;
    for (int port = 0; port < node->input_count; port++) {
        cn_input_drop(&node->operation->inputs[port]);
        cornu_table_release(self->rows[port]);
        self->rows[port] = NULL;
    }
}

static void release(cn_node *node)
{
    runner *self = node->state;
    for (int port = 0; self->harvests && port < node->output_count; port++)
        cn_buffer_pool_clear(&self->harvests[port].pool);
    json_decref(self->provenances);
    free(self->harvests);
    free(self->rows);
}

const cn_node_kind cn_operation_node = {.state_size = sizeof(runner),
                                        .check = check,
                                        .run = run,
                                        .conclude = conclude,
                                        .rewind = rewind_operation,
                                        .release = release};
