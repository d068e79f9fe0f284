/* The rate of holo.detect on frames that already lie in pinned memory, after a warm-up:
 *   bench_in_memory FILE FRAMES CONTEXTS [PARAMETER VALUE]...
 * It goes round the file's frames, and prints the seconds and the number of particles. */
#include "core/pool.h"

#include <cornu/cornu.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_CONTEXTS = 4, MOST_FRAMES = 64 };

typedef struct worker {
    pthread_t thread;
    cornu_context *context;
    cornu_operation *detect;
    cornu_array *frames[MOST_FRAMES];
    size_t frame_count, first, end, stride, particles;
} worker;

static void check(const worker *self, cornu_status status)
{
    if (status != CORNU_OK) {
        fprintf(stderr, "%s\n", cornu_context_error(self->context));
        exit(EXIT_FAILURE);
    }
}

static size_t detect(const worker *self, cornu_array *frame)
{
    check(self, cornu_operation_push(self->detect, NULL, frame));
    for (size_t particles = 0;;) {
        cornu_table *found = NULL;
        check(self, cornu_operation_pull_table(self->detect, NULL, &found));
        if (!found)
            return particles;
        particles += cornu_table_rows(found);
        cornu_table_release(found);
    }
}

static void prepare(worker *self, const char *path, char **parameters)
{
    cornu_reader *reader = NULL;
    self->context = cornu_context_create();
    check(self, cornu_reader_open(self->context, path, NULL, &reader));
    const size_t available = (size_t)cornu_reader_frames(reader);
    self->frame_count = available < MOST_FRAMES ? available : MOST_FRAMES;
    for (size_t i = 0, read = 0; i < self->frame_count; i++) {
        check(self, cornu_array_create(self->context, cornu_reader_dtype(reader),
                                       cornu_reader_shape(reader), CORNU_MEMORY_PINNED,
                                       &self->frames[i]));
        check(self, cornu_reader_fill(self->context, reader, i, self->frames[i], &read));
    }
    cornu_reader_release(reader);
    check(self, cornu_operation_create(self->context, "holo.detect", &self->detect));
    for (; parameters[0] && parameters[1]; parameters += 2)
        check(self, cornu_operation_set(self->detect, parameters[0], parameters[1]));
    detect(self, self->frames[0]);
}

static void *work(void *argument)
{
    worker *self = argument;
    for (size_t number = self->first; number < self->end; number += self->stride)
        self->particles += detect(self, self->frames[number % self->frame_count]);
    return NULL;
}

int main(int argc, char **argv)
{
    static worker workers[MOST_CONTEXTS];
    const size_t contexts = argc > 3 ? strtoul(argv[3], NULL, 10) : 0;
    if (contexts < 1 || contexts > MOST_CONTEXTS) {
        fputs("usage: bench_in_memory FILE FRAMES CONTEXTS [PARAMETER VALUE]...\n", stderr);
        return EXIT_FAILURE;
    }
    for (size_t i = 0; i < contexts; i++) {
        workers[i] = (worker){.first = i, .end = strtoul(argv[2], NULL, 10), .stride = contexts};
        prepare(&workers[i], argv[1], argv + 4);
    }
    const double began = cn_seconds();
    for (size_t i = 0; i < contexts; i++)
        if (pthread_create(&workers[i].thread, NULL, work, &workers[i]) != 0)
            return EXIT_FAILURE;
    size_t particles = 0;
    for (size_t i = 0; i < contexts; i++) {
        pthread_join(workers[i].thread, NULL);
        particles += workers[i].particles;
    }
    printf("%.6f %zu\n", cn_seconds() - began, particles);
    return EXIT_SUCCESS;
}
