/* Jobs through the C interface, over a catalog of toys: memory and handlers as sources, results,
 * parts, learning, and cancelling. */
#include "harness.h"
#include "scratch.h"

#include "core/text.h"
#include "operation/operation.h"
#include "os/threads.h"

#include <cornu/cornu.h>
#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FRAMES = 29, SIDE = 9, PIXELS = SIDE * SIDE, TEXT_SIZE = 8192 };

static atomic_int lessons, measurements;

static double first_pixel(cn_step *step, int port)
{
    const void *pixels = NULL;
    if (!cn_step_has_input(step, port) || cn_step_input_host(step, port, &pixels) != CORNU_OK)
        return -1;
    if (cn_step_format(step, port).dtype == CORNU_FLOAT32)
        return roundf(*(const float *)pixels);
    return *(const uint16_t *)pixels;
}

/* A row for each frame: its first pixel, and the length of what was learnt. */
static cornu_status measure(cn_step *step, void *state)
{
    (void)state;
    static const cn_column_spec columns[] = {
        {"frame", CORNU_COLUMN_INTEGER}, {"value", CORNU_COLUMN_REAL}, {"lore", CORNU_COLUMN_REAL}};
    const char *lore = cn_step_value(step, "lore")->text;
    cornu_table *rows = NULL;
    CN_TRY(cn_step_output_table(step, 0, columns, CN_COUNT(columns), &rows));
    CN_TRY(cn_table_resize(rows, 1, step->error));
    rows->columns[0].integers[0] = (int64_t)step->metadata.frame;
    rows->columns[1].reals[0] = first_pixel(step, 0);
    rows->columns[2].reals[0] = lore ? (double)strlen(lore) : 0;
    cn_step_resolve(step, "last", (cn_value){.parts = 1, .number = step->metadata.frame});
    measurements++;
    return CORNU_OK;
}

static cornu_status note_frame(cn_step *step, void *text)
{
    const size_t used = strlen(text);
    cn_format((char *)text + used, TEXT_SIZE - used, " %.0f/%.0f/%.0f", step->metadata.frame,
              first_pixel(step, 1), first_pixel(step, 2));
    cn_step_warn(step, "a learner's warning");
    return CORNU_OK;
}

static cornu_status write_lore(cn_step *step, void *text)
{
    lessons++;
    fprintf(step->file, "{\"gain %s%s\"}", cn_step_value(step, "gain")->text, (const char *)text);
    return CORNU_OK;
}

static cornu_status spin(cn_step *step, void *state)
{
    (void)state;
    cn_buffer *buffer = cn_arena_buffer(&step->arena, sizeof(uint32_t));
    for (;;) {
        uint32_t word = 0;
        cn_buffer_fill(step->device, buffer, 1, sizeof word);
        CN_TRY(cn_buffer_read(step->device, buffer, 0, &word, sizeof word, step->error));
    }
}

static const cornu_field toy_inputs[] = {{"frames", CN_IMAGE, CN_REQUIRED},
                                         {"background", CN_IMAGE, CN_CONSTANT},
                                         {"dark", CN_IMAGE, CN_CONSTANT},
                                         {0}};
static const cornu_field toy_outputs[] = {{"rows", CN_TABLE}, {0}};

static const cornu_descriptor toy = {
    .name = "toy",
    .inputs = toy_inputs,
    .outputs = toy_outputs,
    .parameters =
        (const cornu_field[]){
            {"method", CN_CHOICE, .choices = "plain|wise", .default_value = "plain"},
            {"gain", CN_REAL, .default_value = "1", .applies = "method=wise"},
            {"lore", CN_TEXT, .may_name_file = true, .applies = "method=wise",
             .learnt_by = "tutor"},
            {"last", CN_REAL, .default_value = "auto"},
            {0}},
    .process = measure};

static const cornu_descriptor tutor = {
    .name = "tutor",
    .reach = CN_REACH_STREAM,
    .inputs = toy_inputs,
    .outputs = toy_outputs,
    .parameters = (const cornu_field[]){{"gain", CN_REAL, .default_value = "1"},
                                        {"output", CN_TEXT, .is_path = true, .is_written = true},
                                        {0}},
    .state_size = TEXT_SIZE,
    .process = note_frame,
    .flush = write_lore};

static const cornu_descriptor endless = {
    .name = "endless", .inputs = toy_inputs, .outputs = toy_outputs, .process = spin};

/* These three take the place of the library's catalog. */
extern const cornu_descriptor cn_speckle_flow;
static const cornu_descriptor *const catalog[] = {&toy, &tutor, &endless, &cn_speckle_flow};

const cornu_descriptor *cornu_descriptor_at(size_t index)
{
    return index < CN_COUNT(catalog) ? catalog[index] : NULL;
}

const cornu_descriptor *cornu_descriptor_find(const char *name)
{
    for (size_t i = 0; i < CN_COUNT(catalog); i++)
        if (strcmp(catalog[i]->name, name) == 0)
            return catalog[i];
    return NULL;
}

cornu_status cornu_operation_create(cornu_context *owner, const char *name,
                                    cornu_operation **operation)
{
    return cn_operation_create(owner, cornu_descriptor_find(name), operation);
}

static cornu_context *context;
static char warnings[TEXT_SIZE];
static uint16_t pixels[FRAMES][PIXELS];

#define assert_done(call)                                                                          \
    do {                                                                                           \
        if ((call) != CORNU_OK)                                                                    \
            fail_msg("%s: %s", #call, cornu_context_error(context));                               \
    } while (0)

static void keep_warning(const char *message, void *unused)
{
    (void)unused;
    cn_format(warnings + strlen(warnings), sizeof warnings - strlen(warnings), "%s\n", message);
}

/* Frame n starts with 100 + n, and all have the same sum, so no median scales them. */
static int set_up(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int frame = 0; frame < FRAMES; frame++)
        for (int i = 0; i < PIXELS - 1; i += 2) {
            pixels[frame][i] = (uint16_t)(100 + (i ? (int)(800 * random_uniform(&seed)) : frame));
            pixels[frame][i + 1] = (uint16_t)(1000 - pixels[frame][i]);
        }
    context = cornu_context_create();
    cornu_context_on_warning(context, keep_warning, NULL);
    return cornu_context_set(context, "device", "cpu") || !enter_scratch_folder();
}

static int tear_down(void **state)
{
    (void)state;
    cornu_context_release(context);
    return leave_scratch_folder();
}

static cornu_array *wrap(size_t first, size_t count)
{
    cornu_array *frames = NULL;
    assert_done(cornu_array_wrap(context, pixels[first], CORNU_UINT16,
                                 (const size_t[]){count, SIDE, SIDE, 1}, NULL, &frames));
    assert_done(cornu_array_set(context, frames, "interval_s", 0.5));
    return frames;
}

/* Its address tells one thread from another. */
static _Thread_local char this_thread;

typedef struct camera {
    size_t damaged, calls;
    bool is_live;
    const char *caller;
} camera;

static cornu_status give_frame(size_t index, cornu_array **frame, void *argument)
{
    camera *self = argument;
    assert_ptr_equal(self->caller, &this_thread);
    assert_true(!self->is_live || index == self->calls);
    self->calls++;
    *frame = index < FRAMES && index != self->damaged ? wrap(index, 1) : NULL;
    return index == self->damaged ? CORNU_ERROR_DATA : CORNU_OK;
}

static camera *make_camera(camera *self, bool is_live, size_t damaged)
{
    *self = (camera){damaged, 0, is_live, &this_thread};
    return self;
}

/* Over all frames, from memory unless there is a camera. The settings are "NAME=VALUE NAME=VALUE".
 */
static cornu_job *create(const char *operation, camera *source, const char *settings)
{
    cornu_job *job = NULL;
    cornu_array *frames = wrap(0, FRAMES);
    assert_done(cornu_job_create(context, operation, &job));
    assert_done(
        source ? cornu_job_set_source(job, NULL, source->is_live ? -1 : FRAMES, give_frame, source)
               : cornu_job_set_array(job, NULL, frames));
    cornu_array_release(frames);
    assert_done(cornu_job_request(job, NULL));
    char name[64], value[64];
    for (int used = 0; sscanf(settings, " %63[^=]=%63s%n", name, value, &used) == 2;
         settings += used)
        assert_done(cornu_job_set(job, name, value));
    return job;
}

typedef struct outcome {
    char text[TEXT_SIZE]; /* each row, and a checksum of each image */
    char parameters[TEXT_SIZE];
} outcome;

static void describe(cornu_array *image, const cornu_table *table, char *text)
{
    uint32_t sum = 0;
    for (size_t i = 0; image && i < image->shape[CORNU_FRAMES] * PIXELS; i++)
        sum = 31 * sum + ((const uint32_t *)image->data)[i];
    const ptrdiff_t times = table ? cornu_table_find(table, "time_s") : -1;
    const size_t used = strlen(text);
    if (image)
        cn_format(text + used, TEXT_SIZE - used, "%g@%g:%x ", image->metadata.frame,
                  image->metadata.time_s, sum);
    else if (table)
        cn_format(text + used, TEXT_SIZE - used, "%d@%g:%g:%g ", (int)table->columns[0].integers[0],
                  times < 0 ? NAN : table->columns[times].reals[0], table->columns[1].reals[0],
                  table->columns[2].reals[0]);
}

static outcome finish(cornu_job *job)
{
    outcome result = {0};
    for (const char *port = ""; port;) {
        cornu_array *image = NULL;
        cornu_table *table = NULL;
        assert_done(cornu_job_next(job, &port, &image, &table));
        describe(image, table, result.text);
        cornu_array_release(image);
        cornu_table_release(table);
    }
    json_t *root = json_loads(cornu_job_text(job, "parameters"), 0, NULL);
    char *text = json_dumps(json_object_get(root, "parameters"), JSON_SORT_KEYS);
    cn_format(result.parameters, TEXT_SIZE, "%s", text);
    assert_null(json_object_get(json_object_get(root, "chosen"), "lore"));
    free(text);
    json_decref(root);
    cornu_job_release(job);
    return result;
}

#define assert_holds(text, part)                                                                   \
    do {                                                                                           \
        const char *whole_ = (text);                                                               \
        if (!strstr(whole_, part))                                                                 \
            fail_msg("'%s' lacks '%s'", whole_, part);                                             \
    } while (0)

static void every_kind_of_source_gives_the_same(void **state)
{
    (void)state;
    static const char settings[] = "frames=3:20:8 background=median:5";
    const outcome wanted = finish(create("toy", NULL, settings));
    assert_string_equal(wanted.text, "3@1.5:103:0 11@5.5:111:0 19@9.5:119:0 ");
    for (int is_live = 0; is_live < 2; is_live++) {
        camera source;
        const outcome windowed =
            finish(create("toy", make_camera(&source, is_live, SIZE_MAX), settings));
        assert_string_equal(windowed.text, wanted.text);
        const outcome plain =
            finish(create("toy", make_camera(&source, is_live, 5), "frames=3:20:8"));
        assert_string_equal(plain.text, wanted.text);
    }
}

static void a_camera_is_asked_only_after_the_result_before(void **state)
{
    (void)state;
    camera source;
    cornu_job *job = create("toy", make_camera(&source, true, SIZE_MAX), "output=live.csv");
    for (size_t frame = 0; frame < 5; frame++) {
        const char *port = NULL;
        cornu_array *image = NULL;
        cornu_table *table = NULL;
        assert_done(cornu_job_next(job, &port, &image, &table));
        assert_string_equal(port, "rows");
        assert_int_equal(source.calls, frame + 1);
        assert_true(cornu_job_get(job, "step") == (double)frame);
        cornu_table_release(table);
    }
    cornu_job_stop(job);
    assert_done(cornu_job_run(job));
    cornu_table *written = NULL;
    assert_done(cornu_table_read(context, "live.csv", NULL, &written));
    assert_int_equal(cornu_table_rows(written), source.calls);
    assert_in_range(source.calls, 5, 6);
    cornu_table_release(written);
    cornu_job_release(job);
}

static cornu_job *with_dark(cornu_job *job)
{
    static uint16_t level[PIXELS] = {7};
    cornu_array *dark = NULL;
    assert_done(cornu_array_wrap(context, level, CORNU_UINT16, (const size_t[]){1, SIDE, SIDE, 1},
                                 NULL, &dark));
    assert_done(cornu_job_set_array(job, "dark", dark));
    cornu_array_release(dark);
    return job;
}

static void a_parameter_is_learnt_once_from_the_whole_recording(void **state)
{
    (void)state;
    static const char *const divisions[] = {"", "frames=5", "frames=20: device=cpu,cpu,cpu",
                                            "resume=true output=learnt.csv"};
    static const char lore[] =
        "gain 2 0/114/7 4/114/7 8/114/7 12/114/7 16/114/7 20/114/7 24/114/7 28/114/7";
    char settings[256], row[32];
    warnings[0] = '\0';
    for (size_t i = 0; i < CN_COUNT(divisions); i++) {
        lessons = 0;
        cn_format(settings, sizeof settings, "method=wise gain=2 background=median %s",
                  divisions[i]);
        const outcome result = finish(with_dark(create("toy", NULL, settings)));
        assert_holds(result.parameters, lore);
        assert_int_equal(lessons, 1);
        assert_holds(result.text, cn_format(row, sizeof row, ":%zu ", strlen(lore) + 4));
        assert_null(strstr(result.text, ":0 "));
    }
    assert_string_equal(warnings, "");
}

static void learning_takes_each_frames_own_sliding_median(void **state)
{
    (void)state;
    const outcome whole = finish(create("toy", NULL, "method=wise background=median:5 frames=9"));
    assert_holds(whole.parameters, "gain 1 0/102/-1 4/104/-1 8/108/-1");
    assert_holds(whole.parameters, "28/126/-1");
    for (int workers = 1; workers <= 2; workers++) {
        camera source;
        const outcome live =
            finish(create("toy", make_camera(&source, true, SIZE_MAX),
                          workers == 1 ? "method=wise background=median:5"
                                       : "method=wise background=median:5 device=cpu,cpu"));
        assert_holds(live.parameters, "gain 1 0/102/-1 1/102/-1 2/102/-1 3/103/-1\\\"}");
    }
}

static void nothing_is_learnt_that_is_given_or_of_no_use(void **state)
{
    (void)state;
    lessons = 0;
    const outcome plain = finish(create("toy", NULL, ""));
    assert_null(strstr(plain.parameters, "lore"));
    cornu_job *given = create("toy", NULL, "method=wise lore={} frames=0");
    assert_done(cornu_job_run(given));
    cornu_job_release(given);
    cornu_job *single = create("toy", NULL, "method=wise");
    cornu_array *frame = wrap(3, 1);
    assert_done(cornu_job_set_array(single, NULL, frame));
    cornu_array_release(frame);
    const outcome result = finish(single);
    assert_string_equal(result.text, "0@0:103:0 ");
    assert_int_equal(lessons, 0);
}

static void stored_values_that_do_not_apply_are_dropped(void **state)
{
    (void)state;
    finish(create("toy", NULL, "method=wise gain=3 frames=0 output=wise.csv"));
    const outcome result = finish(create("toy", NULL, "config=wise.csv.json method=plain"));
    assert_null(strstr(result.parameters, "gain"));
    cornu_job *job = create("toy", NULL, "gain=3");
    assert_int_equal(cornu_job_run(job), CORNU_ERROR_USAGE);
    assert_holds(cornu_context_error(context), "gain: it applies only where method is wise");
    cornu_job_release(job);

    static const char flow[] =
        "{\"cornu_flow\": 1, \"nodes\": {\"in\": {\"type\": \"input\"}, \"t\": {\"type\": \"toy\", "
        "\"inputs\": {\"frames\": \"in\"}, \"parameters\": {\"gain\": 3}}, "
        "\"out\": {\"type\": \"output\", \"inputs\": {\"value\": \"t\"}}}}";
    cornu_array *frames = wrap(0, FRAMES);
    assert_done(cornu_job_create_flow(context, &job));
    assert_done(cornu_job_set(job, "text", flow));
    assert_done(cornu_job_set_array(job, NULL, frames));
    assert_done(cornu_job_request(job, NULL));
    cornu_array_release(frames);
    const outcome flowed = finish(job);
    assert_string_equal(flowed.text, result.text);
    assert_holds(warnings, "node 't': gain: it applies only where method is wise");
}

/* One job makes the parts, last first; another joins all but the one that is `lost`. */
static outcome run_in_parts(const char *operation, const char *settings, size_t damaged,
                            size_t periods, size_t lost)
{
    camera source;
    cornu_job *first = create(operation, make_camera(&source, false, damaged), settings);
    assert_done(cornu_job_run_part(first, 0, 0, "shared.part"));
    cornu_job_release(first);
    cornu_job *worker = create(operation, &source, settings),
              *join = create(operation, &source, settings);
    assert_done(cornu_job_check(join));
    assert_done(cornu_job_add_part(worker, "shared.part"));
    assert_done(cornu_job_add_part(join, "shared.part"));
    const size_t total = (size_t)cornu_job_get(join, "total"),
                 length = periods * (size_t)cornu_job_get(join, "period");
    for (size_t part = (total + length - 1) / length; part-- > 0;) {
        char path[32];
        const size_t end = (part + 1) * length;
        cn_format(path, sizeof path, "%zu.part", part);
        assert_done(cornu_job_run_part(worker, part * length, end < total ? end : total, path));
        if (part != lost)
            assert_done(cornu_job_add_part(join, path));
    }
    cornu_job_release(worker);
    measurements = 0;
    return finish(join);
}

static void parts_join_to_the_whole(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"toy", "method=wise background=median frames=2:"},
        {"toy", "background=median:5 device=cpu,cpu"},
        {"speckle.flow", "window=3"},
        {"speckle.flow", "window=3 average=3"},
        {"speckle.flow", "window=3 temporal=4"},
        {"speckle.flow", "window=1 temporal=3 average=2 device=cpu,cpu"}};
    const size_t damage[] = {SIZE_MAX, 13, FRAMES - 1}, losses[] = {SIZE_MAX, 0, 2};
    for (size_t i = 0; i < CN_COUNT(cases) * CN_COUNT(damage); i++) {
        const char *const *own = cases[i % CN_COUNT(cases)];
        const size_t damaged = damage[i / CN_COUNT(cases)];
        camera source;
        const outcome whole = finish(create(own[0], make_camera(&source, false, damaged), own[1]));
        for (size_t k = 0; k < 2 * CN_COUNT(losses); k++) {
            lessons = 0;
            const outcome joined = run_in_parts(own[0], own[1], damaged, 1 + k % 2, losses[k / 2]);
            assert_string_equal(joined.text, whole.text);
            assert_in_range(lessons, 0, 1);
            if (damaged != FRAMES - 1)
                assert_string_equal(joined.parameters, whole.parameters);
            if (losses[k / 2] == SIZE_MAX)
                assert_int_equal(measurements, 0);
        }
    }
}

static void a_foreign_or_cut_part_is_refused(void **state)
{
    (void)state;
    cornu_job *worker = create("toy", NULL, "background=median:5");
    assert_done(cornu_job_run_part(worker, 4, 8, "own.part"));
    assert_int_equal(cornu_job_run_part(worker, 4, FRAMES + 1, "long.part"), CORNU_ERROR_USAGE);
    cornu_job_release(worker);
    cornu_job *other = create("toy", NULL, "background=median:7"),
              *join = create("toy", NULL, "background=median:5");
    pixels[20][5]++;
    cornu_job *changed = create("toy", NULL, "background=median:5");
    assert_done(cornu_job_check(changed));
    assert_int_equal(cornu_job_add_part(changed, "own.part"), CORNU_ERROR_USAGE);
    pixels[20][5]--;
    assert_done(cornu_job_check(other));
    assert_int_equal(cornu_job_add_part(other, "own.part"), CORNU_ERROR_USAGE);
    assert_done(cornu_job_check(join));
    assert_done(cornu_job_add_part(join, "own.part"));
    assert_int_equal(truncate("own.part", 700), 0);
    assert_int_equal(cornu_job_add_part(join, "own.part"), CORNU_ERROR_DATA);
    FILE *later = fopen("later.part", "wb");
    assert_non_null(later);
    fputs("{\"format\": \"cornu-resume\", \"format_version\": 2, \"part\": [0, 4]}\n", later);
    assert_int_equal(fclose(later), 0);
    assert_int_equal(cornu_job_add_part(join, "later.part"), CORNU_ERROR_USAGE);
    cornu_job_release(changed);
    cornu_job_release(other);
    cornu_job_release(join);
}

static void a_stack_stands_for_its_median(void **state)
{
    (void)state;
    cornu_job *job = NULL;
    cornu_array *stack = wrap(4, 5), *median = NULL;
    assert_done(cornu_job_create(context, "toy", &job));
    assert_done(cornu_job_set_array(job, "dark", stack));
    assert_done(cornu_job_constant(job, "background", &median));
    assert_null(median);
    assert_done(cornu_job_constant(job, "dark", &median));
    assert_true(median && *(const float *)median->data == 106);
    cornu_array_release(median);
    cornu_array_release(stack);
    cornu_job_release(job);
}

static int cancel_at_third(void *calls)
{
    return ++*(int *)calls == 3;
}

static void *cancel_soon(void *owner)
{
    usleep(20000);
    cornu_context_cancel(owner);
    return NULL;
}

DEVICE_TEST(an_operation_is_cancelled_and_can_go_on)
{
    cornu_context *own = cornu_context_create();
    own->device = cn_device_retain(arena->device);
    cornu_operation *spinner = NULL, *measurer = NULL;
    cornu_array *frame = wrap(0, 1);
    int calls = 0;
    assert_ok(cornu_operation_create(own, "endless", &spinner));
    assert_ok(cornu_operation_create(own, "toy", &measurer));
    cornu_context_on_poll(own, cancel_at_third, &calls);
    assert_int_equal(cornu_operation_push(spinner, NULL, frame), CORNU_ERROR_STOPPED);
    assert_int_equal(calls, 3);
    cn_thread other;
    assert_int_equal(cn_thread_create(&other, cancel_soon, own, false), 0);
    assert_int_equal(cornu_operation_push(spinner, NULL, frame), CORNU_ERROR_STOPPED);
    cn_thread_join(other);
    assert_ok(cornu_operation_push(measurer, NULL, frame));
    cornu_array_release(frame);
    cornu_operation_release(spinner);
    cornu_operation_release(measurer);
    cornu_context_release(own);
}

static int stop_job(const cornu_job *job, void *unused)
{
    (void)job, (void)unused;
    return 1;
}

static cornu_status refuse_frame(size_t index, cornu_array **frame, void *last)
{
    *frame = index < *(size_t *)last ? wrap(index, 1) : NULL;
    return *frame ? CORNU_OK : CORNU_ERROR_STOPPED;
}

static void a_source_may_stop_the_job_at_any_frame(void **state)
{
    (void)state;
    for (size_t last = 0; last < 4; last++) {
        cornu_job *job = create("toy", NULL, last % 2 ? "background=median" : "device=cpu,cpu");
        assert_done(cornu_job_set_source(job, NULL, FRAMES, refuse_frame, &last));
        assert_int_equal(cornu_job_run(job), CORNU_ERROR_STOPPED);
        cornu_job_release(job);
    }
}

static void a_job_stops_within_a_frame(void **state)
{
    (void)state;
    cornu_job *job = create("endless", NULL, "output=never.csv device=cpu,cpu");
    cornu_job_on_progress(job, stop_job, NULL);
    assert_int_equal(cornu_job_run(job), CORNU_ERROR_STOPPED);
    cornu_job_release(job);
    assert_int_not_equal(access("never.csv", F_OK), 0);

    camera source;
    job = create("toy", make_camera(&source, false, SIZE_MAX), "");
    cornu_table *table = NULL;
    assert_done(cornu_job_next(job, &(const char *){NULL}, &(cornu_array *){NULL}, &table));
    cornu_job_release(job);
    assert_true(table->columns[1].reals[0] == 100);
    cornu_table_release(table);
}

static void a_recording_numbers_and_times_its_files(void **state)
{
    (void)state;
    static const char *const names[] = {"r9.tif", "r10.tif"};
    for (size_t i = 0; i < CN_COUNT(names); i++) {
        cornu_writer *writer = NULL;
        cornu_array *frames = wrap(3 * i, 3);
        assert_done(cornu_writer_open(context, names[i], NULL, &writer));
        assert_done(cornu_writer_add(context, writer, frames));
        assert_done(cornu_writer_commit(context, writer));
        cornu_writer_release(writer);
        cornu_array_release(frames);
    }
    cornu_recording *recording = NULL;
    cornu_array *frame = NULL;
    assert_done(
        cornu_recording_open(context, (const char *const[]){"r*.tif", NULL}, NULL, &recording));
    assert_int_equal(cornu_recording_frames(recording), 6);
    assert_done(cornu_recording_read(context, recording, 4, &frame));
    assert_memory_equal(frame->data, pixels[4], sizeof pixels[4]);
    assert_true(frame->metadata.frame == 4 && frame->metadata.time_s == 2);
    cornu_array_release(frame);
    assert_done(cornu_recording_read(context, recording, 6, &frame));
    assert_null(frame);
    cornu_recording_release(recording);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_of_source_gives_the_same),
        cmocka_unit_test(a_camera_is_asked_only_after_the_result_before),
        cmocka_unit_test(a_parameter_is_learnt_once_from_the_whole_recording),
        cmocka_unit_test(learning_takes_each_frames_own_sliding_median),
        cmocka_unit_test(nothing_is_learnt_that_is_given_or_of_no_use),
        cmocka_unit_test(stored_values_that_do_not_apply_are_dropped),
        cmocka_unit_test(parts_join_to_the_whole),
        cmocka_unit_test(a_foreign_or_cut_part_is_refused),
        cmocka_unit_test(a_stack_stands_for_its_median),
        cmocka_unit_test(an_operation_is_cancelled_and_can_go_on),
        cmocka_unit_test(a_source_may_stop_the_job_at_any_frame),
        cmocka_unit_test(a_job_stops_within_a_frame),
        cmocka_unit_test(a_recording_numbers_and_times_its_files),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
