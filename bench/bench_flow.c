/* The rate of a flow from host to host:  bench_flow FLOW.json OUTPUT FRAMES RESULTS SECONDS
 * The flow's input node `scene` gets each frame from ordinary host memory, and the step's result is
 * brought back before the next. The first round is written to RESULTS. It prints the frames per
 * second of further rounds; with CORNU_PROFILE=1, the calls for each frame instead. */
#include "core/pool.h"

#include <cornu/cornu.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_FRAMES = 256 };

static cornu_context *context;
static cornu_array *frames[MOST_FRAMES];

static void check(cornu_status status)
{
    if (status != CORNU_OK) {
        fprintf(stderr, "%s\n", cornu_context_error(context));
        exit(EXIT_FAILURE);
    }
}

static size_t read_frames(const char *path)
{
    cornu_reader *reader = NULL;
    size_t count = 0;
    check(cornu_reader_open(context, path, NULL, &reader));
    for (; count < MOST_FRAMES && (ptrdiff_t)count < cornu_reader_frames(reader); count++)
        check(cornu_reader_read(context, reader, count, &frames[count]));
    cornu_reader_release(reader);
    return count;
}

static void go_round(cornu_flow *flow, const char *output, size_t count, cornu_writer *writer)
{
    for (size_t i = 0; i < count; i++) {
        cornu_array *result = NULL;
        void *pixels = NULL;
        check(cornu_flow_push(flow, "scene", frames[i]));
        check(cornu_flow_step(flow));
        check(cornu_flow_image(flow, output, &result));
        check(cornu_array_data(context, result, &pixels));
        if (writer)
            check(cornu_writer_add(context, writer, result));
        cornu_array_release(result);
    }
}

/* Uploads and downloads are what waits for the device. */
static void print_calls(const cornu_table *profile, size_t frame_count)
{
    const int64_t *calls = cornu_table_column_data(profile, cornu_table_find(profile, "calls"));
    double launches = 0, waits = 0;
    for (size_t row = 0; row < cornu_table_rows(profile); row++) {
        const char *name = cornu_table_text(profile, cornu_table_find(profile, "kernel"), row);
        const bool is_transfer = strcmp(name, "upload") == 0 || strcmp(name, "download") == 0;
        if (*name)
            *(is_transfer ? &waits : &launches) += (double)calls[row] / (double)frame_count;
    }
    printf("%.1f %.1f\n", launches, waits);
}

int main(int count, char **words)
{
    if (count != 6)
        return EXIT_FAILURE;
    cornu_flow *flow = NULL;
    cornu_writer *writer = NULL;
    cornu_table *profile = NULL;
    context = cornu_context_create();
    const size_t frame_count = read_frames(words[3]);
    check(cornu_flow_create(context, &flow));
    check(cornu_flow_load_file(flow, words[1]));
    check(cornu_writer_open(context, words[4], NULL, &writer));
    go_round(flow, words[2], frame_count, writer);
    check(cornu_writer_commit(context, writer));
    check(cornu_context_profile(context, &profile));
    cornu_table_release(profile);

    const double began = cn_seconds();
    size_t done = 0;
    do {
        go_round(flow, words[2], frame_count, NULL);
        done += frame_count;
    } while (cn_seconds() - began < strtod(words[5], NULL));
    const double seconds = cn_seconds() - began;
    check(cornu_context_profile(context, &profile));
    if (cornu_table_rows(profile) > 0)
        print_calls(profile, done);
    else
        printf("%.1f\n", (double)done / seconds);
    return EXIT_SUCCESS;
}
