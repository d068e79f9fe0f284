/* Flows through the C interface: previews, seeking, stopping, confinement and pushed frames. */
#include "harness.h"
#include "scratch.h"

#include "core/array.h"
#include "operation/context.h"
#include "os/folder.h"

#include <cornu/cornu.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FRAMES = 6, HEIGHT = 23, WIDTH = 37, PIXELS = HEIGHT * WIDTH, TEXT_SIZE = 8192 };

static cornu_context *context;
static const char *folder;

#define assert_done(call)                                                                          \
    do {                                                                                           \
        if ((call) != CORNU_OK)                                                                    \
            fail_msg("%s: %s", #call, cornu_context_error(context));                               \
    } while (0)

/* Every pixel of frame n is first + n. */
static void write_frames(const char *path, int first)
{
    static uint8_t pixels[FRAMES][PIXELS];
    for (int frame = 0; frame < FRAMES; frame++)
        memset(pixels[frame], first + frame, PIXELS);
    cornu_array *frames = NULL;
    cornu_writer *writer = NULL;
    assert_done(cornu_array_wrap(context, pixels, CORNU_UINT8,
                                 (const size_t[]){FRAMES, HEIGHT, WIDTH, 1}, NULL, &frames));
    assert_done(cornu_writer_open(context, path, NULL, &writer));
    assert_done(cornu_writer_add(context, writer, frames));
    assert_done(cornu_writer_commit(context, writer));
    cornu_writer_release(writer);
    cornu_array_release(frames);
}

static int enter_folder(void **state)
{
    (void)state;
    context = cornu_context_create();
    if (cornu_context_set(context, "device", "cpu") || !(folder = enter_scratch_folder()))
        return 1;
    write_frames("frames.npy", 1);
    return 0;
}

static int leave_folder(void **state)
{
    (void)state;
    cornu_context_release(context);
    return leave_scratch_folder();
}

static cornu_flow *create(const char *preview)
{
    cornu_flow *flow = NULL;
    assert_done(cornu_flow_create(context, &flow));
    assert_done(cornu_flow_set(flow, "preview", preview));
    return flow;
}

/* Takes the nodes alone, with ' for ". */
CN_PRINTF(2, 3) static cornu_status load(cornu_flow *flow, const char *format, ...)
{
    char nodes[TEXT_SIZE], text[2 * TEXT_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(nodes, sizeof nodes, format, arguments);
    va_end(arguments);
    snprintf(text, sizeof text, "{'cornu_flow': 1, 'nodes': {%s}}", nodes);
    for (char *quote = text; (quote = strchr(quote, '\''));)
        *quote = '"';
    return cornu_flow_load(flow, text);
}

typedef struct node_row {
    int64_t runs;
    char error[CN_MESSAGE_SIZE];
} node_row;

static node_row row_of(cornu_flow *flow, const char *name)
{
    cornu_table *nodes = NULL;
    node_row found = {.runs = -1};
    assert_done(cornu_flow_nodes(flow, &nodes));
    const int64_t *runs = cornu_table_column_data(nodes, (size_t)cornu_table_find(nodes, "runs"));
    for (size_t row = 0; row < cornu_table_rows(nodes); row++)
        if (strcmp(cornu_table_text(nodes, 0, row), name) == 0) {
            found.runs = runs[row];
            snprintf(found.error, sizeof found.error, "%s",
                     cornu_table_text(nodes, (size_t)cornu_table_find(nodes, "error"), row));
        }
    cornu_table_release(nodes);
    assert_true(found.runs >= 0);
    return found;
}

static const char *value_of(cornu_flow *flow, const char *name)
{
    const char *value = cornu_flow_value(flow, name);
    return value ? value : "none";
}

#define READ "'frames': {'type': 'read', 'parameters': {'path': 'frames.npy'}}"
#define ADD(name, inputs, value)                                                                   \
    "'" name "': {'type': 'filter.arithmetic', 'inputs': {" inputs "}, "                           \
    "'parameters': {'operator': 'add'" value "}}"
#define MEAN(name, data) "'" name "': {'type': 'reduce', 'inputs': {'data': '" data "'}}"

// clang-format off
#define CHAIN \
    READ "," ADD("a", "'image': 'frames'", ", 'value': %s") "," \
    ADD("b", "'image': 'a'", ", 'value': %s") "," MEAN("mean", "b") "," MEAN("aside", "frames") \
    ", 'save': {'type': 'write', 'inputs': {'data': 'b'}, 'parameters': {'path': 'out.npy'}}"

/* A sum over time, an inner loop, a subflow that runs in odd steps, and a result at the flush. */
#define TANGLE \
    READ "," ADD("a", "'image': 'frames'", ", 'value': %d") "," \
    "'zero': {'type': 'fill', 'inputs': {'like': 'frames'}}," \
    "'before': {'type': 'delay', 'inputs': {'value': 'sum', 'initial': 'zero'}}," \
    ADD("sum", "'image': 'a', 'other': 'before'", "") "," \
    "'loop': {'type': 'repeat', 'inputs': {'x': 'sum'}, 'parameters': {'times': %d}," \
    " 'flow': {'nodes': {'x': {'type': 'input'}," ADD("up", "'image': 'x'", ", 'value': 1") "," \
    " 'y': {'type': 'output', 'inputs': {'value': 'up'}, 'parameters': {'feeds': 'x'}}}}}," \
    "'step': {'type': 'counter'}," \
    "'odd': {'type': 'calculate', 'inputs': {'a': 'step'}," \
    " 'parameters': {'operator': 'remainder', 'b': 2}}," \
    "'gate': {'type': 'subflow', 'inputs': {'x': 'frames', 'enable': 'odd'}," \
    " 'flow': {'nodes': {'x': {'type': 'input'}," ADD("up", "'image': 'x'", ", 'value': %d") "," \
    " 'y': {'type': 'output', 'inputs': {'value': 'up'}}}}}," \
    "'all': {'type': 'speckle.contrast', 'inputs': {'frames': 'a'}," \
    " 'parameters': {'average': 'all'}}," \
    MEAN("looped", "loop") "," MEAN("gated", "gate") "," MEAN("late", "all")
// clang-format on

static void an_edit_runs_only_what_it_reaches(void **state)
{
    (void)state;
    cornu_flow *flow = create("true");
    assert_done(load(flow, CHAIN, "10", "100"));
    assert_done(cornu_flow_seek(flow, 4));
    assert_string_equal(value_of(flow, "mean"), "114");
    assert_int_equal(row_of(flow, "frames").runs, 1);

    assert_done(load(flow, CHAIN, "10", "200"));
    assert_true(cornu_flow_get(flow, "done") == 4);
    assert_done(cornu_flow_seek(flow, 4));
    assert_string_equal(value_of(flow, "mean"), "214");
    assert_int_equal(row_of(flow, "a").runs, 1);
    assert_int_equal(row_of(flow, "aside").runs, 1);
    assert_int_equal(row_of(flow, "b").runs, 2);

    assert_done(cornu_flow_seek(flow, 100));
    assert_true(cornu_flow_get(flow, "done") == FRAMES && cornu_flow_get(flow, "ended") == 1);
    assert_int_not_equal(access("out.npy", F_OK), 0);
    cornu_flow_release(flow);
}

static void a_file_that_changed_is_read_again(void **state)
{
    (void)state;
    cornu_flow *flow = create("true");
    assert_done(cornu_flow_set(flow, "frames.path", "changing.npy"));
    for (int first = 1; first <= 2; first++) {
        usleep(20000); /* past a tick of the file system's clock */
        write_frames("changing.npy", first);
        assert_done(load(flow, CHAIN, "0", "0"));
        assert_done(cornu_flow_seek(flow, 1));
        assert_string_equal(value_of(flow, "mean"), first == 1 ? "1" : "2");
    }
    cornu_flow_release(flow);
}

/* Each frame is first scaled to the mean of its window, which is then the median too. */
static void a_sliding_median_follows_jumps_and_edits(void **state)
{
    (void)state;
    static const struct {
        int window;
        size_t step;
        const char *mean;
    } visits[] = {{3, 4, "4"}, {3, 6, "5"}, {3, 1, "2"}, {5, 1, "3"}, {5, 6, "4"}, {3, 5, "5"}};
    cornu_flow *flow = create("true");
    for (size_t i = 0; i < CN_COUNT(visits); i++) {
        assert_done(load(flow,
                         READ ", 'empty': {'type': 'background', 'inputs': {'frames': 'frames'}, "
                              "'parameters': {'window': %d}}," MEAN("mean", "empty"),
                         visits[i].window));
        assert_done(cornu_flow_seek(flow, visits[i].step));
        assert_string_equal(value_of(flow, "mean"), visits[i].mean);
    }
    cornu_flow_release(flow);
}

static void a_fault_stops_only_the_nodes_after_it(void **state)
{
    (void)state;
    cornu_flow *flow = create("true");
    assert_done(load(flow, CHAIN, "'ten'", "1"));
    assert_done(cornu_flow_seek(flow, 2));
    assert_non_null(strstr(row_of(flow, "a").error, "'ten' is not a number"));
    assert_string_equal(row_of(flow, "b").error, "");
    assert_string_equal(value_of(flow, "mean"), "none");
    assert_string_equal(value_of(flow, "aside"), "2");

    assert_int_equal(cornu_flow_load(flow, "{"), CORNU_ERROR_DATA);
    assert_string_equal(value_of(flow, "aside"), "2");

    assert_done(load(flow, CHAIN, "10", "1"));
    assert_done(cornu_flow_seek(flow, 2));
    assert_string_equal(row_of(flow, "a").error, "");
    assert_string_equal(value_of(flow, "mean"), "13");
    cornu_flow_release(flow);
}

static void assert_tangle(cornu_flow *flow, int step, const int values[3])
{
    char wanted[32];
    snprintf(wanted, sizeof wanted, "%d", step * (step + 1) / 2 + step * values[0] + values[1]);
    assert_string_equal(value_of(flow, "looped"), step ? wanted : "none");
    snprintf(wanted, sizeof wanted, "%d", step / 2 * 2 + values[2]);
    assert_string_equal(value_of(flow, "gated"), step >= 2 ? wanted : "none");
    assert_int_equal(cornu_flow_value(flow, "late") != NULL, step == FRAMES);
}

static int stop_at_random(const cornu_flow *flow, void *seed)
{
    (void)flow;
    return random_uniform(seed) < 0.05;
}

static void go_any_way(cornu_cache *cache)
{
    uint64_t seed = 7;
    int values[3] = {0}, stops = 0;
    cornu_flow *flow = create("true");
    cornu_flow_use_cache(flow, cache);
    cornu_flow_on_progress(flow, stop_at_random, &seed);
    for (int round = 0; round < (small_cases_only() ? 50 : 1000); round++) {
        if (round == 0 || random_uniform(&seed) < 0.4) {
            values[(int)(3 * random_uniform(&seed))] = (int)(4 * random_uniform(&seed));
            assert_done(load(flow, TANGLE, values[0], values[1], values[2]));
        }
        const int step = (int)((FRAMES + 1) * random_uniform(&seed));
        cornu_status status = cornu_flow_seek(flow, (size_t)step);
        for (; status == CORNU_ERROR_STOPPED && random_uniform(&seed) < 0.8; stops++)
            status = cornu_flow_seek(flow, (size_t)step);
        if (status == CORNU_ERROR_STOPPED)
            continue;
        assert_done(status);
        assert_tangle(flow, step, values);
    }
    assert_true(stops > 0);
    cornu_flow_release(flow);
}

static void any_way_to_a_step_gives_the_same_results(void **state)
{
    (void)state;
    go_any_way(NULL);
    cornu_cache *cache = NULL;
    assert_done(cornu_cache_create(context, "200kB", &cache));
    go_any_way(cache);
    assert_true(cornu_cache_get(cache, "recalled") > 0);
    cornu_cache_release(cache);
}

static int stop_within_planes(const cornu_flow *flow, void *calls_left)
{
    (void)flow;
    return --*(int *)calls_left == 0;
}

static void a_stop_between_pieces_loses_no_earlier_step(void **state)
{
    (void)state;
    cornu_flow *flow = create("true");
    assert_done(load(flow, READ ", 'planes': {'type': 'holo.reconstruct', 'inputs': {'hologram': "
                                "'frames'}, 'parameters': {'wavelength': '500nm', 'pixel': '5um', "
                                "'z': '1um:999um:1um'}}"));
    assert_done(cornu_flow_seek(flow, 1));
    int calls_left = 3; /* one before each node, then the first between pieces */
    cornu_flow_on_progress(flow, stop_within_planes, &calls_left);
    assert_int_equal(cornu_flow_seek(flow, 2), CORNU_ERROR_STOPPED);
    assert_done(cornu_flow_seek(flow, 1));
    cornu_array *planes = NULL;
    assert_done(cornu_flow_image(flow, "planes", &planes));
    assert_string_equal(row_of(flow, "planes").error, "");
    assert_non_null(planes);
    assert_int_equal(cornu_array_shape(planes)[CORNU_FRAMES], 999);
    assert_true(cornu_array_get(planes, "frame") == 0);
    cornu_array_release(planes);
    cornu_flow_release(flow);
}

static void a_run_goes_on_after_a_stop(void **state)
{
    (void)state;
    uint64_t seed = 1;
    const int values[3] = {1, 3, 2};
    cornu_flow *flow = create("false");
    cornu_flow_on_progress(flow, stop_at_random, &seed);
    assert_done(load(flow, TANGLE, values[0], values[1], values[2]));
    while (cornu_flow_get(flow, "ended") == 0)
        if (cornu_flow_step(flow) != CORNU_ERROR_STOPPED)
            assert_tangle(flow, (int)cornu_flow_get(flow, "done"), values);
    assert_int_equal(row_of(flow, "sum").runs, FRAMES);
    assert_int_equal(row_of(flow, "loop/up").runs, 3 * FRAMES);
    cornu_flow_release(flow);
}

static void assert_refused(const char *type, const char *parameter, const char *path)
{
    cornu_flow *flow = create("true");
    assert_done(cornu_flow_set(flow, "root", "inside"));
    assert_done(cornu_flow_set(flow, "folder", "inside"));
    const char *port = !strcmp(type, "write") ? "data" : !strcmp(type, "cnn.run") ? "image" : NULL;
    char wire[64] = "";
    if (port)
        snprintf(wire, sizeof wire, "'%s': 'own'", port);
    assert_done(load(flow,
                     "'own': {'type': 'read', 'parameters': {'path': 'sub/../own.npy'}},"
                     "'n': {'type': '%s', 'inputs': {%s}, 'parameters': {'%s': '%s'}}",
                     type, wire, parameter, path));
    const node_row row = row_of(flow, "n");
    if (!strstr(row.error, "outside the folder") && !strstr(row.error, "here"))
        fail_msg("%s %s: '%s'", type, path, row.error);
    assert_string_equal(row_of(flow, "own").error, "");
    cornu_flow_release(flow);
}

static void assert_refused_to_all(const char *const *paths, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        assert_refused("read", "path", paths[i]);
        assert_refused("read_table", "path", paths[i]);
        assert_refused("write", "path", paths[i]);
        assert_refused("subflow", "file", paths[i]);
    }
}

/* Each system has its own ways out: links and named pipes, or backslashes and drives. */
static void assert_no_way_round(void)
{
#ifdef _WIN32
    /* JSON doubles them once more. */
    const char *const paths[] = {"..\\\\frames.npy", "sub\\\\..\\\\..\\\\new.npy",
                                 "\\\\frames.npy",   "C:frames.npy",
                                 "C:\\\\new.npy",    "NUL"};
    assert_refused("read", "path", "s*\\\\..\\\\..\\\\frames.npy");
#else
    assert_false(symlink("../frames.npy", "inside/link.npy") || symlink("..", "inside/up") ||
                 symlink("../new.npy", "inside/dangling.npy") ||
                 symlink("../../frames.npy", "inside/sub/f1.npy") || mkfifo("inside/pipe", 0600) ||
                 link("inside/own.npy", "inside/camera.cih") ||
                 symlink("../frames.npy", "inside/camera.mraw"));
    const char *const paths[] = {"link.npy", "up/frames.npy", "dangling.npy", "pipe"};
    const char *const recordings[] = {"sub", "*.npy", "u*/frames.npy", "camera.cih"};
    for (size_t i = 0; i < CN_COUNT(recordings); i++)
        assert_refused("read", "path", recordings[i]);
    assert_refused("write", "path", "sub/f%d.npy");
    assert_refused("cnn.run", "template", "link.npy");
#endif
    assert_refused_to_all(paths, CN_COUNT(paths));
}

static void nothing_outside_the_root_is_touched(void **state)
{
    (void)state;
    assert_true(cn_folder_create("inside", true) && cn_folder_create("inside/sub", true) &&
                cn_folder_create("inside2", true));
    write_frames("inside/own.npy", 1);
    write_frames("inside2/near.npy", 1);
    char absolute[PATH_MAX];
    snprintf(absolute, sizeof absolute, "%s/frames.npy", folder);
    const char *const paths[] = {"../frames.npy", "../inside2/near.npy", "absent/../../new.npy",
                                 absolute,        "../absent.npy",       "-"};
    assert_refused_to_all(paths, CN_COUNT(paths));
    assert_refused("read", "path", "../*.npy");
    assert_refused("cnn.run", "template", "../frames.npy");
    assert_refused("webcam", "camera", "0");
    assert_no_way_round();
}

/* Each round halves the distance to 100, and bytes round up, so all pixels end at 100 or 101. */
// clang-format off
#define SETTLE \
    "'frames': {'type': 'input'}," \
    "'loop': {'type': 'repeat', 'inputs': {'x': 'frames'}, 'parameters': {'until_unchanged': true}," \
    " 'flow': {'nodes': {'x': {'type': 'input'}," \
    ADD("up", "'image': 'x'", ", 'value': 100, 'type': 'float32'") "," \
    " 'half': {'type': 'filter.arithmetic', 'inputs': {'image': 'up'}," \
    "  'parameters': {'operator': 'divide', 'value': 2, 'type': 'uint8'}}," \
    " 'y': {'type': 'output', 'inputs': {'value': 'half'}, 'parameters': {'feeds': 'x'}}}}}," \
    "'before': {'type': 'delay', 'inputs': {'value': 'frames', 'initial': 'frames'}}," \
    MEAN("mean", "before") "," \
    "'top': {'type': 'reduce', 'inputs': {'data': 'loop'}, 'parameters': {'statistic': 'maximum'}}"
// clang-format on

DEVICE_TEST(pushed_frames_stay_on_the_device_in_reused_memory)
{
    cornu_context *const usual = context;
    context = cornu_context_create();
    context->device = cn_device_retain(arena->device);
    cornu_flow *flow = create("false");
    assert_done(load(flow, SETTLE));
    uint8_t pixels[PIXELS];
    cornu_array *frame = NULL;
    assert_done(cornu_array_wrap(context, pixels, CORNU_UINT8,
                                 (const size_t[]){1, HEIGHT, WIDTH, 1}, NULL, &frame));
    size_t allocated = 0;
    for (int step = 0; step < 5; step++) {
        memset(pixels, 100, sizeof pixels);
        pixels[PIXELS - 1] = (uint8_t)(108 + step % 2 * 8);
        assert_done(cornu_flow_push(flow, "frames", frame));
        assert_done(cornu_flow_step(flow));
        assert_string_equal(value_of(flow, "top"), "101");
        assert_string_equal(value_of(flow, "loop.times"), step % 2 ? "5" : "4");
        const double excess = step > 0 && step % 2 == 0 ? 16 : 8;
        assert_true(strtod(value_of(flow, "mean"), NULL) == (100.0 * PIXELS + excess) / PIXELS);
        allocated = step <= 2 ? arena->device->allocated : allocated;
        assert_int_equal(arena->device->allocated, allocated);
    }
    cornu_array *result = NULL;
    assert_done(cornu_flow_image(flow, "loop.y", &result));
    assert_true(result->buffer && !result->data_is_current);
    cornu_array_release(result);
    cornu_array_release(frame);
    cornu_flow_release(flow);
    cornu_context_release(context);
    context = usual;
}

/* Each worker has a replica of the flow, and all of them and the preview share one cache. */
static void workers_share_a_cache_with_a_preview(void **state)
{
    (void)state;
    cornu_cache *cache = NULL;
    cornu_flow *flow = create("true");
    assert_done(cornu_cache_create(context, NULL, &cache));
    cornu_flow_use_cache(flow, cache);
    assert_done(load(flow, "'frames': {'type': 'read', 'parameters': {'path': 'frames.npy'}},"
                           "'first': {'type': 'read',"
                           "          'parameters': {'path': 'frames.npy', 'frames': '0:1'}},"
                           "'rows': {'type': 'compare',"
                           "         'inputs': {'image': 'frames', 'reference': 'first'}},"
                           "'out': {'type': 'write', 'inputs': {'data': 'rows'},"
                           "        'parameters': {'path': 'cached.csv'}}"));
    assert_done(cornu_flow_seek(flow, 2));
    cornu_job *job = NULL;
    assert_done(cornu_job_create_flow(context, &job));
    cornu_job_use_cache(job, cache);
    assert_done(cornu_job_set(job, "text", cornu_flow_text(flow)));
    assert_done(cornu_job_set(job, "device", "cpu,cpu"));
    assert_done(cornu_job_run(job));
    cornu_job_release(job);
    assert_true(cornu_cache_get(cache, "recalled") == 1);
    cornu_table *written = NULL, *shown = NULL;
    assert_done(cornu_table_read(context, "cached.csv", NULL, &written));
    assert_int_equal(cornu_table_rows(written), FRAMES);
    for (size_t step = FRAMES; step > 0; step--) {
        assert_done(cornu_flow_seek(flow, step));
        assert_done(cornu_flow_table(flow, "rows", &shown));
        const size_t frame = (size_t)cornu_table_find(shown, "frame");
        assert_int_equal(*(const int64_t *)cornu_table_column_data(shown, frame), step - 1);
        cornu_table_release(shown);
    }
    assert_true(cornu_cache_get(cache, "computed") == FRAMES);
    cornu_table_release(written);
    cornu_cache_release(cache);
    cornu_flow_release(flow);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_edit_runs_only_what_it_reaches),
        cmocka_unit_test(a_file_that_changed_is_read_again),
        cmocka_unit_test(a_sliding_median_follows_jumps_and_edits),
        cmocka_unit_test(a_fault_stops_only_the_nodes_after_it),
        cmocka_unit_test(any_way_to_a_step_gives_the_same_results),
        cmocka_unit_test(a_stop_between_pieces_loses_no_earlier_step),
        cmocka_unit_test(a_run_goes_on_after_a_stop),
        cmocka_unit_test(workers_share_a_cache_with_a_preview),
        cmocka_unit_test(nothing_outside_the_root_is_touched),
        cmocka_unit_test(pushed_frames_stay_on_the_device_in_reused_memory),
    };
    return cmocka_run_group_tests(tests, enter_folder, leave_folder);
}
