/* What an operation's callbacks work with: parameters, inputs, outputs and the device.
 * Ports are numbered as in the descriptor. Parameters go by name, which must be declared. */
#ifndef CN_OPERATION_STEP_H
#define CN_OPERATION_STEP_H

#include "core/array.h"
#include "core/cancel.h"
#include "core/descriptor.h"
#include "core/rectangle.h"
#include "core/table.h"
#include "device/device.h"

#include <stdio.h>

struct cn_step {
    cn_device *device; /* NULL in `check` */
    cn_error *error;
    cn_arena arena; /* cleared after `release` */
    /* Kernels are skipped once the caller has cancelled. A callback that takes long on the host
     * asks cn_is_cancelled, and gives up with CORNU_ERROR_STOPPED. */
    cn_cancel *cancel;
    /* NULL, or the file of the `is_written` parameter, which the caller opens and commits. */
    FILE *file;
    /* For a report, at the flush: what the parameter file holds. */
    const struct json_t *provenance;
    /* For a report: where its subject's frames lie in the recording's, as a resumed step brings no
     * image. All zeros where that is unknown. */
    cn_rectangle subject_frame;
    /* For a descriptor with an `origin`; NULL outside the engine. */
    struct cn_origin *origin;

    /* Of the first frame in view. `frame` is always known: frames are counted if need be. */
    cn_frame_metadata metadata;

    /* Of a split stream: another worker had frames before these, and gave a result of them. */
    bool continues_stream;

    /* A long result comes in pieces: set `more` to be called again, with `piece` one higher, once
     * the caller has pulled this one. */
    size_t piece;
    bool more;
    size_t piece_count; /* a simulator may tell how many there will be; else 0 */
};

/* The frames in view on an input port: one, unless the operation takes batches. */
typedef struct cn_image_format {
    cornu_dtype dtype;
    int frames, height, width, channels;
} cn_image_format;

const cn_value *cn_step_value(const cn_step *step, const char *name);

/* Records what an automatic parameter came to, for cornu_operation_get. cn_step_value stays as the
 * user set it. Give `parts` and the numbers, or `text`. */
void cn_step_resolve(cn_step *step, const char *name, cn_value value);

/* Give a warning about the set-up in `prepare`, so that it comes once. */
void cn_step_warn(cn_step *step, const char *format, ...) CN_PRINTF(2, 3);

/* In `process`: the frame in view is of no use, and its empty tables are no count of zero. A job
 * skips it; any other caller gets a warning. */
void cn_step_reject(cn_step *step, const char *format, ...) CN_PRINTF(2, 3);
bool cn_step_is_rejected(const cn_step *step);

/* A run that resumes pushes all frames again, and gives back in turn the notes that the broken run
 * kept, so that the work behind them can be skipped. Keep one only after a recall has given NULL.
 * A recalled note lasts until the next call. */
bool cn_step_keeps_notes(const cn_step *step);
cornu_status cn_step_keep_note(cn_step *step, const void *note, size_t bytes);
cornu_status cn_step_recall_note(cn_step *step, const void **note, size_t *bytes);

enum { CN_SURVEYED_FRAMES = 7 };
typedef cornu_status cn_frames_visitor(void *argument, const cornu_array *const *frames,
                                       size_t count, cn_error *error);

/* Shows the sound ones of up to CN_SURVEYED_FRAMES dense host frames, spread from the first to the
 * last: of the recording behind the first input, which is the same for all workers, or without one
 * of the batch that was pushed. */
cornu_status cn_step_survey(cn_step *step, size_t count, cn_frames_visitor *visit, void *argument);
bool cn_step_has_recording(const cn_step *step);

typedef struct cn_brightness {
    double usual; /* the mean of one of the brighter; NaN for a single frame */
    double peak;  /* the greatest value, of uint16 frames; else 0 */
} cn_brightness;

/* By a survey, which the first call makes. */
cornu_status cn_step_brightness(cn_step *step, cn_brightness *brightness);

bool cn_step_has_input(const cn_step *step, int port);

/* Whether a constant input was pushed since the last `process`. */
bool cn_step_input_is_new(const cn_step *step, int port);
cn_image_format cn_step_format(const cn_step *step, int port);

/* Of the array that was pushed. */
cn_frame_metadata cn_step_metadata(const cn_step *step, int port);

/* The frames in view, dense and on the device, to be read during this call only. */
cornu_status cn_step_input(cn_step *step, int port, const cn_buffer **pixels);

/* Only `count` of them, so that a batch need not fit on the device. */
cornu_status cn_step_input_frames(cn_step *step, int port, int first, int count,
                                  const cn_buffer **pixels);
bool cn_step_input_is_on_device(const cn_step *step, int port);

/* The frames in view in host memory. */
cornu_status cn_step_input_host(cn_step *step, int port, const void **pixels);
const cornu_table *cn_step_input_table(const cn_step *step, int port);

/* Of a port that `reads_provenance`: the parameter file beside its file, or JSON's null if it has
 * none. NULL if the input is no file. */
const struct json_t *cn_step_input_provenance(const cn_step *step, int port);

bool cn_step_wants(const cn_step *step, int port);

/* Queues a result on a wanted port, for the callback to fill before it returns: an image through
 * (*image)->buffer, with step->metadata as its metadata; a table, which has these columns and no
 * rows, through cn_table_resize. The step owns both, and reuses those that the caller has released.
 */
cornu_status cn_step_output(cn_step *step, int port, cn_image_format format, cornu_array **image);
cornu_status cn_step_output_table(cn_step *step, int port, const cn_column_spec *columns,
                                  size_t column_count, cornu_table **table);

/* The one that this call has queued last. */
cornu_table *cn_step_newest_table(const cn_step *step, int port);

#endif
