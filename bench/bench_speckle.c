/* Times speckle maps of a batch of 16-bit frames:
 *   bench_speckle DEVICE FILE FRAMES [CASE]...
 * The batch goes round the file's frames. A case is OPERATION:WINDOW:CONTEXTS[:NAME=VALUE]...,
 * where 0 contexts keep frames and maps on the device, and more share the batch from host to host.
 *
 * It prints milliseconds, a line each: a copy on the device that moves as many bytes as a case, the
 * download of the maps, the upload of the frames, then the cases. FILE.npy gets their last maps. */
#include "device/device_array.h"
#include "operation/context.h"

#include <cornu/cornu.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_CONTEXTS = 4, REPEATS = 5 };

typedef struct worker {
    pthread_t thread;
    cornu_context *context;
    cn_device *device;
    cornu_operation *operation;
    cornu_array *frames, *last;
    bool downloads;
} worker;

static worker workers[MOST_CONTEXTS];
static cornu_array *batch, *resident;

static void check(const worker *self, cornu_status status)
{
    if (status != CORNU_OK) {
        fprintf(stderr, "%s\n", cornu_context_error(self->context));
        exit(EXIT_FAILURE);
    }
}

static void finish(const worker *self)
{
    check(self, cn_device_finish(self->device, cn_context_error(self->context)));
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The median, after a run to warm up. */
static void print_time(void (*work)(void *), void *argument)
{
    double times[REPEATS + 1];
    for (int i = 0; i <= REPEATS; i++) {
        const double began = cn_seconds();
        work(argument);
        finish(workers);
        times[i] = cn_seconds() - began;
    }
    qsort(times + 1, REPEATS, sizeof *times, ascending);
    printf("%.4f\n", 1e3 * times[1 + REPEATS / 2]);
}

static cornu_array *frames_of(const worker *self, const cornu_array *array, size_t first,
                              size_t count)
{
    const size_t shape[] = {count, array->shape[CORNU_HEIGHT], array->shape[CORNU_WIDTH], 1};
    cornu_array *part = NULL;
    check(self, cornu_array_wrap(self->context, (char *)array->data + first * array->strides[0],
                                 array->dtype, shape, NULL, &part));
    return part;
}

static void load_batch(const char *path, size_t frames)
{
    cornu_context *context = workers->context;
    cornu_reader *reader = NULL;
    check(workers, cornu_reader_open(context, path, NULL, &reader));
    const size_t *size = cornu_reader_shape(reader);
    const size_t shape[] = {frames, size[CORNU_HEIGHT], size[CORNU_WIDTH], 1};
    check(workers, cornu_array_create(context, CORNU_UINT16, shape, CORNU_MEMORY_PINNED, &batch));
    check(workers, cn_array_on_device(workers->device, CORNU_UINT16, shape, &resident,
                                      cn_context_error(context)));
    for (size_t i = 0, read = 0; i < frames; i++) {
        cornu_array *frame = frames_of(workers, batch, i, 1);
        check(workers, cornu_reader_fill(context, reader, i % (size_t)cornu_reader_frames(reader),
                                         frame, &read));
        cornu_array_release(frame);
    }
    cornu_reader_release(reader);
}

static void copy_on_device(void *buffers)
{
    cn_buffer **pair = buffers;
    cn_buffer_copy(workers->device, pair[0], 0, pair[1], 0, pair[0]->bytes);
}

static void upload(void *unused)
{
    (void)unused;
    cn_buffer_write(workers->device, resident->buffer, 0, batch->data, resident->buffer->bytes);
}

/* Maps take twice the bytes of the frames. */
static void download(void *unused)
{
    (void)unused;
    for (int i = 0; i < 2; i++)
        check(workers, cn_buffer_read(workers->device, resident->buffer, 0, batch->data,
                                      resident->buffer->bytes, cn_context_error(workers->context)));
}

static void time_transfers(void)
{
    cn_arena arena = {workers->device};
    const size_t bytes = resident->buffer->bytes / 2 * 3;
    cn_buffer *pair[] = {cn_arena_buffer(&arena, bytes), cn_arena_buffer(&arena, bytes)};
    cn_buffer_fill(workers->device, pair[1], 0x12345678, bytes / 4 * 4);
    finish(workers);
    print_time(copy_on_device, pair);
    cn_arena_clear(&arena);
    upload(NULL);
    print_time(download, NULL);
    print_time(upload, NULL);
}

static void *map_frames(void *argument)
{
    worker *self = argument;
    cornu_array_release(self->last);
    self->last = NULL;
    check(self, cornu_operation_push(self->operation, NULL, self->frames));
    for (;;) {
        cornu_array *maps = NULL;
        void *data = NULL;
        check(self, cornu_operation_pull(self->operation, NULL, &maps));
        if (!maps)
            return NULL;
        if (self->downloads)
            check(self, cornu_array_data(self->context, maps, &data));
        cornu_array_release(self->last);
        self->last = maps;
    }
}

static void map_batch(void *contexts)
{
    const int count = *(const int *)contexts;
    for (int i = 1; i < count; i++)
        if (pthread_create(&workers[i].thread, NULL, map_frames, &workers[i]) != 0)
            exit(EXIT_FAILURE);
    map_frames(workers);
    for (int i = 1; i < count; i++)
        pthread_join(workers[i].thread, NULL);
}

static void open_worker(worker *self, const char *device)
{
    if (self->context)
        return;
    self->context = cornu_context_create();
    check(self, cornu_context_set(self->context, "device", device));
    check(self, cn_context_device(self->context, &self->device));
}

static void run_case(char *text, const char *device, cornu_writer *writer)
{
    const char *name = strsep(&text, ":"), *window = strsep(&text, ":");
    const char *number = strsep(&text, ":");
    const int contexts = number ? (int)strtol(number, NULL, 10) % (MOST_CONTEXTS + 1) : 0;
    int count = contexts > 0 ? contexts : 1;
    const size_t frames = batch->shape[CORNU_FRAMES];
    for (int i = 0; i < count; i++) {
        worker *self = &workers[i];
        const size_t first = frames * i / count, end = frames * (i + 1) / count;
        open_worker(self, device);
        check(self, cornu_operation_create(self->context, name, &self->operation));
        check(self, cornu_operation_set(self->operation, "window", window));
        self->downloads = contexts > 0;
        self->frames =
            contexts > 0 ? frames_of(self, batch, first, end - first) : cn_array_retain(resident);
    }
    while (text) {
        const char *parameter = strsep(&text, "="), *value = strsep(&text, ":");
        for (worker *self = workers; self < workers + count; self++)
            check(self, cornu_operation_set(self->operation, parameter, value));
    }
    print_time(map_batch, &count);

    const worker *last = &workers[count - 1];
    const size_t bytes = cn_array_frame_bytes(last->last);
    cornu_array *map = NULL;
    const size_t shape[] = {1, batch->shape[CORNU_HEIGHT], batch->shape[CORNU_WIDTH], 1};
    cn_error *error = cn_context_error(last->context);
    check(last, cn_array_create(CORNU_FLOAT32, shape, &map, error));
    check(last,
          cn_buffer_read(last->device, last->last->buffer,
                         (last->last->shape[CORNU_FRAMES] - 1) * bytes, map->data, bytes, error));
    check(last, cornu_writer_add(last->context, writer, map));
    cornu_array_release(map);
    for (worker *self = workers; self < workers + count; self++) {
        cornu_array_release(self->last);
        cornu_array_release(self->frames);
        cornu_operation_release(self->operation);
        self->last = NULL;
    }
}

int main(int argc, char **argv)
{
    char path[4096];
    if (argc < 5) {
        fputs("usage: bench_speckle DEVICE FILE FRAMES OPERATION:WINDOW:CONTEXTS...\n", stderr);
        return EXIT_FAILURE;
    }
    open_worker(workers, argv[1]);
    load_batch(argv[2], strtoul(argv[3], NULL, 10));
    time_transfers();
    cornu_writer *writer = NULL;
    snprintf(path, sizeof path, "%s.npy", argv[2]);
    check(workers, cornu_writer_open(workers->context, path, NULL, &writer));
    for (int i = 4; i < argc; i++)
        run_case(argv[i], argv[1], writer);
    check(workers, cornu_writer_commit(workers->context, writer));
    cornu_writer_release(writer);
    return EXIT_SUCCESS;
}
