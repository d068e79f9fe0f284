/* Times an operation from one image to another, with and without transfers:
 *   bench_on_device DEVICE OPERATION IN OUT [PARAMETER VALUE]...
 * Writes the result, and prints three median times in ms: from device memory to device memory, from
 * pinned host memory to the host, and of a copy of the input within the device. */
#include "device/device_array.h"
#include "operation/context.h"

#include <cornu/cornu.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROUNDS = 5 };

/* A round is queued whole, and lasts about this long. */
#define ROUND_SECONDS 0.01

typedef struct bench {
    cornu_context *context;
    cornu_operation *operation;
    cn_device *device;
    cornu_array *on_host, *on_device, *result;
    cn_buffer *spare;
} bench;

static void check(const bench *self, cornu_status status)
{
    if (status != CORNU_OK) {
        fprintf(stderr, "%s\n", cornu_context_error(self->context));
        exit(EXIT_FAILURE);
    }
}

static void apply(bench *self, cornu_array *image)
{
    cornu_array_release(self->result);
    check(self, cornu_operation_push(self->operation, NULL, image));
    check(self, cornu_operation_pull(self->operation, NULL, &self->result));
}

static void run_on_device(bench *self)
{
    apply(self, self->on_device);
}

static void run_from_host(bench *self)
{
    apply(self, self->on_host);
    check(self, cn_array_host(self->result, cn_context_error(self->context)));
}

static void copy(bench *self)
{
    cn_buffer_copy(self->device, self->spare, 0, self->on_device->buffer, 0, self->spare->bytes);
}

static double seconds_each(bench *self, void (*work)(bench *), int repeats)
{
    const double start = cn_seconds();
    for (int i = 0; i < repeats; i++)
        work(self);
    check(self, cn_device_finish(self->device, cn_context_error(self->context)));
    return (cn_seconds() - start) / repeats;
}

static int compare_times(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median_ms(bench *self, void (*work)(bench *))
{
    seconds_each(self, work, 1);
    const int repeats = 1 + (int)(ROUND_SECONDS / (seconds_each(self, work, 1) + 1e-6));
    double times[ROUNDS];
    for (int round = 0; round < ROUNDS; round++)
        times[round] = seconds_each(self, work, repeats);
    qsort(times, ROUNDS, sizeof *times, compare_times);
    return 1e3 * times[ROUNDS / 2];
}

static void load(bench *self, const char *path)
{
    cornu_reader *reader = NULL;
    size_t read = 0;
    check(self, cornu_reader_open(self->context, path, NULL, &reader));
    check(self,
          cornu_array_create(self->context, cornu_reader_dtype(reader), cornu_reader_shape(reader),
                             CORNU_MEMORY_PINNED, &self->on_host));
    check(self, cornu_reader_fill(self->context, reader, 0, self->on_host, &read));
    cornu_reader_release(reader);
    const size_t bytes = cn_array_frame_bytes(self->on_host);
    check(self, cn_array_on_device(self->device, self->on_host->dtype, self->on_host->shape,
                                   &self->on_device, cn_context_error(self->context)));
    cn_buffer_write(self->device, self->on_device->buffer, 0, self->on_host->data, bytes);
    self->spare = cn_buffer_create(self->device, bytes);
    check(self, cn_device_status(self->device, cn_context_error(self->context)));
}

int main(int argc, char **argv)
{
    static bench self;
    if (argc < 5) {
        fputs("usage: bench_on_device DEVICE OPERATION IN OUT [PARAMETER VALUE]...\n", stderr);
        return EXIT_FAILURE;
    }
    self.context = cornu_context_create();
    check(&self, cornu_context_set(self.context, "device", argv[1]));
    check(&self, cn_context_device(self.context, &self.device));
    check(&self, cornu_operation_create(self.context, argv[2], &self.operation));
    for (int i = 5; i + 1 < argc; i += 2)
        check(&self, cornu_operation_set(self.operation, argv[i], argv[i + 1]));
    load(&self, argv[3]);
    const double on_device = median_ms(&self, run_on_device);
    const double from_host = median_ms(&self, run_from_host);
    printf("%.6f %.6f %.6f\n", on_device, from_host, median_ms(&self, copy));

    cornu_writer *writer = NULL;
    check(&self, cornu_writer_open(self.context, argv[4], NULL, &writer));
    check(&self, cornu_writer_add(self.context, writer, self.result));
    check(&self, cornu_writer_commit(self.context, writer));
    cornu_writer_release(writer);
    return EXIT_SUCCESS;
}
