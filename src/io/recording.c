/* cornu_recording: a sequence of files that a caller reads for itself. */
#include "io/options.h"
#include "io/sequence.h"

#include <cornu/recording.h>
#include <stdlib.h>
#include <string.h>

struct cornu_recording {
    cn_sequence sequence;
    cn_cursor cursor;
    char *option_texts;
};

static cornu_status open_files(cornu_recording *recording, const char *const *inputs,
                               const char *const *options, cn_error *error)
{
    cn_sequence *sequence = &recording->sequence;
    CN_TRY(cn_read_options_parse(options, &sequence->options, error));
    CN_TRY(cn_read_options_keep(&sequence->options, &recording->option_texts, error));
    const char *raw = sequence->options.raw;
    if (!*inputs)
        return cn_fail(error, CORNU_ERROR_USAGE, "no input: give files, a folder or a pattern");
    for (; *inputs; inputs++) {
        if (strcmp(*inputs, "-") == 0 || cn_path_is_pipe(*inputs))
            return cn_fail(error, CORNU_ERROR_USAGE, "%s: a pipe cannot be opened as a recording",
                           cn_source_name(*inputs));
        CN_TRY(cn_paths_expand(&sequence->paths, *inputs, raw != NULL, NULL, error));
    }
    return cn_sequence_open(sequence, error);
}

cornu_status cornu_recording_open(cornu_context *context, const char *const *inputs,
                                  const char *const *options, cornu_recording **recording)
{
    cornu_recording *made = *recording = calloc(1, sizeof *made);
    if (!made)
        return cn_out_of_memory(cn_context_error(context));
    made->cursor.sequence = &made->sequence;
    const cornu_status status = open_files(made, inputs, options, cn_context_error(context));
    if (status == CORNU_OK) {
        cn_sequence_relay(&made->sequence, context);
    } else {
        cornu_recording_release(made);
        *recording = NULL;
    }
    return status;
}

void cornu_recording_release(cornu_recording *recording)
{
    if (!recording)
        return;
    cn_cursor_clear(&recording->cursor);
    cn_sequence_clear(&recording->sequence);
    free(recording->option_texts);
    free(recording);
}

size_t cornu_recording_frames(const cornu_recording *recording)
{
    return recording->sequence.frames;
}

cornu_status cornu_recording_files(cornu_context *context, const cornu_recording *recording,
                                   cornu_table **files)
{
    return cn_sequence_describe(&recording->sequence, files, cn_context_error(context));
}

cornu_status cornu_recording_read(cornu_context *context, cornu_recording *recording, size_t index,
                                  cornu_array **frame)
{
    *frame = NULL;
    if (index >= recording->sequence.frames)
        return CORNU_OK;
    const cornu_status status =
        cn_cursor_read(&recording->cursor, index, frame, &(bool){false}, cn_context_error(context));
    cn_sequence_relay(&recording->sequence, context);
    if (status != CORNU_OK) {
        cornu_array_release(*frame);
        *frame = NULL;
    }
    return status;
}
