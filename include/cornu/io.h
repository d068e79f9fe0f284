/* Reading and writing files of frames and tables. docs/formats.md describes each format.
 *
 * Options are names and values in turn, ended by NULL: {"channel", "green", NULL}. NULL means no
 * options, and a NULL value leaves an option at its default. Error messages name the file.
 * One thread at a time may use a reader or writer, with any context that the thread may use. */
#ifndef CORNU_IO_H
#define CORNU_IO_H

#include <cornu/array.h>
#include <cornu/table.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct cornu_reader cornu_reader;
typedef struct cornu_writer cornu_writer;

/* Opens one file, whose content tells its format; "-" is standard input.
 *   raw      the file is bare frames: WIDTHxHEIGHT:FORMAT, such as 1280x1024:Mono12p
 *   series   a position or data set, by name or by number from 0; needed where there are several
 *   channel  all (default), grey, red, green, blue, alpha, a name, or a number from 0
 *   slice    one plane of each z stack, by number from 0. Default: each is a frame
 *   stored   true leaves a camera's black level, curve and time stamp in the pixels. Default: false
 */
CORNU_API cornu_status cornu_reader_open(cornu_context *context, const char *path,
                                         const char *const *options, cornu_reader **reader);
CORNU_API void cornu_reader_release(cornu_reader *reader);

/* Such as "tiff" or "cine". */
CORNU_API const char *cornu_reader_format(const cornu_reader *reader);

/* How many frames there are; -1 for a pipe whose end has not been met. */
CORNU_API ptrdiff_t cornu_reader_frames(const cornu_reader *reader);

/* The type and the shape of one frame: 1, height, width, channels. Valid as long as the reader. */
CORNU_API cornu_dtype cornu_reader_dtype(const cornu_reader *reader);
CORNU_API const size_t *cornu_reader_shape(const cornu_reader *reader);

/* What the file says of its first frame, by the names of cornu_array_get; NaN when unknown. Also:
 *   sequential  1 for a pipe, a video or HDF5, else 0. Frames are then best read in order, by
 *               one reader; a pipe cannot go back. Otherwise each thread may open its own reader.
 */
CORNU_API double cornu_reader_get(const cornu_reader *reader, const char *name);

/* Frame `index`, counted from 0, as a new array; NULL past the last frame. After a damaged frame,
 * which gives CORNU_ERROR_DATA, the others can still be read. */
CORNU_API cornu_status cornu_reader_read(cornu_context *context, cornu_reader *reader, size_t index,
                                         cornu_array **frame);

/* Fills a dense host array of the reader's type and frame size with the frames from `first` on,
 * and sets its metadata. `count` is how many were read: fewer at the end, or after a failure. */
CORNU_API cornu_status cornu_reader_fill(cornu_context *context, cornu_reader *reader, size_t first,
                                         cornu_array *frames, size_t *count);

/* Reads a whole CSV file; "-" is standard input. Column names become lower case with underscores
 * ("X (µm)" is x_um). A column is of integers or reals if all its cells are, else text. Digits
 * with zeros in front, or too many for a number, are text too, except as a frame or a position.
 * A netCDF-4 file of one dimension is a table too. */
CORNU_API cornu_status cornu_table_read(cornu_context *context, const char *path,
                                        const char *const *options, cornu_table **table);

/* Starts a file that appears whole on commit, or not at all. The extension picks the format: .tif,
 * .png, .npy or .raw for frames, .mp4 or .mkv for 8-bit ones, .csv, .jsonl, .nc or .vtk for tables.
 * NULL or "-" is standard output; it and other pipes take CSV unless told otherwise. %d or %04d in
 * the name of an image gives a file for each frame.
 *
 *   format  one of those extensions without its dot, whatever the name
 *
 *   range   the values that become black and white when PNG cannot hold the pixel type: auto
 *           (default: each frame's extremes, with a warning), LOW:HIGH, or none to refuse */
CORNU_API cornu_status cornu_writer_open(cornu_context *context, const char *path,
                                         const char *const *options, cornu_writer **writer);

/* What the writer takes, as a port's type: "image" or "table". */
CORNU_API const char *cornu_writer_type(const cornu_writer *writer);

/* Appends frames, or rows. All in one file must have the type and size, or the columns, of the
 * first. */
CORNU_API cornu_status cornu_writer_add(cornu_context *context, cornu_writer *writer,
                                        cornu_array *frames);
CORNU_API cornu_status cornu_writer_add_table(cornu_context *context, cornu_writer *writer,
                                              const cornu_table *rows);

/* Puts the file in place. Releasing a writer without this leaves an existing file as it was. */
CORNU_API cornu_status cornu_writer_commit(cornu_context *context, cornu_writer *writer);
CORNU_API void cornu_writer_release(cornu_writer *writer);

#ifdef __cplusplus
}
#endif
#endif
