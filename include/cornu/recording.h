/* A recording is one or more files as one sequence of frames, ordered, numbered and timed as a job
 * does it. One thread at a time may use it. */
#ifndef CORNU_RECORDING_H
#define CORNU_RECORDING_H

#include <cornu/array.h>
#include <cornu/table.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct cornu_recording cornu_recording;

/* `inputs` are files, folders or patterns, ended by NULL; a pipe is refused. The options are those
 * of cornu_reader_open. */
CORNU_API cornu_status cornu_recording_open(cornu_context *context, const char *const *inputs,
                                            const char *const *options,
                                            cornu_recording **recording);
CORNU_API void cornu_recording_release(cornu_recording *recording);

/* A file that is too damaged to open counts as one frame. */
CORNU_API size_t cornu_recording_frames(const cornu_recording *recording);

/* The table of cornu_job_inspect. The caller releases it. */
CORNU_API cornu_status cornu_recording_files(cornu_context *context,
                                             const cornu_recording *recording, cornu_table **files);

/* Frame `index` as a new array with its number and time; NULL past the last. CORNU_ERROR_DATA
 * concerns this frame alone. */
CORNU_API cornu_status cornu_recording_read(cornu_context *context, cornu_recording *recording,
                                            size_t index, cornu_array **frame);

#ifdef __cplusplus
}
#endif
#endif
