#include "targets.h"

#include "core/field.h"
#include "holo/fit/instrument.h"
#include "io/csv.h"
#include "io/decimal.h"
#include "io/dimensions.h"
#include "io/encoder.h"
#include "io/lossless_jpeg.h"
#include "io/ome.h"
#include "io/template.h"
#include "io/video.h"
#include "pipeline/checkpoint.h"
#include "stereo/candidates.h"
#include "stereo/recording.h"
#include "stereo/rules.h"
#include "stereo/shearing.h"
#include "stereo/trace/snappy.h"

#include <cornu/flow.h>
#include <cornu/io.h>
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define REQUIRE(condition) ((condition) ? (void)0 : give_up(#condition))

/* A few bytes can honestly describe a huge blank frame, which only takes time. */
enum { MOST_SAMPLES = 1 << 20, MOST_FRAMES = 4 };

static const char *const file_names[] = {"input", "input.cih", "input.mraw", "input.rls"};
static char folder[PATH_MAX / 2];

static void give_up(const char *promise)
{
    fprintf(stderr, "not true: %s\n", promise);
    abort();
}

static const char *path_of(const char *name)
{
    static char path[PATH_MAX];
    return cn_format(path, sizeof path, "%s/%s", folder, name);
}

static void remove_folder(void)
{
    for (size_t i = 0; i < CN_COUNT(file_names); i++)
        unlink(path_of(file_names[i]));
    rmdir(folder);
}

static const char *write_file(const char *name, const void *data, size_t size)
{
    if (!folder[0]) {
        const char *parent = getenv("TMPDIR");
        cn_format(folder, sizeof folder, "%s/cornu-fuzz-XXXXXX", parent ? parent : "/tmp");
        REQUIRE(mkdtemp(folder) && atexit(remove_folder) == 0);
    }
    const int descriptor = open(path_of(name), O_WRONLY | O_CREAT, 0600);
    REQUIRE(descriptor >= 0 && write(descriptor, data, size) == (ssize_t)size);
    REQUIRE(ftruncate(descriptor, (off_t)size) == 0 && close(descriptor) == 0);
    return path_of(name);
}

static char *as_text(const uint8_t *data, size_t size)
{
    char *text = calloc(size + 1, 1);
    REQUIRE(text);
    return memcpy(text, data, size);
}

/* Bad input is never blamed on memory, and gets one line that names the file. */
static void check_failure(cornu_context *context, cornu_status status)
{
    const char *message = cornu_context_error(context);
    REQUIRE(status != CORNU_ERROR_MEMORY);
    REQUIRE(status == CORNU_OK || (strstr(message, "input") && !strchr(message, '\n')));
}

static void read_frames(const char *path, const char *const *options)
{
    cornu_context *context = cornu_context_create();
    cornu_reader *reader = NULL;
    check_failure(context, cornu_reader_open(context, path, options, &reader));
    const size_t *shape = reader ? cornu_reader_shape(reader) : NULL;
    if (shape && shape[CORNU_HEIGHT] * shape[CORNU_WIDTH] * shape[CORNU_CHANNELS] <= MOST_SAMPLES) {
        const size_t frames = (size_t)cornu_reader_frames(reader);
        for (size_t i = 0; i < frames && i < MOST_FRAMES; i++) {
            cornu_array *frame = NULL;
            const cornu_status status =
                cornu_reader_read(context, reader, i % 2 ? i / 2 : frames - 1 - i / 2, &frame);
            check_failure(context, status);
            REQUIRE((status == CORNU_OK) == (frame != NULL));
            cornu_array_release(frame);
        }
    }
    cornu_reader_release(reader);
    cornu_context_release(context);
}

static void fuzz_image(const cn_decoder *decoder, const uint8_t *data, size_t size)
{
    static const char *const grey[] = {"channel", "grey", NULL};
    uint8_t head[CN_HEAD_SIZE] = {0};
    memcpy(head, data, size < sizeof head ? size : sizeof head);
    if (decoder->recognises ? decoder->recognises(head) : !cn_video_decoder.recognises(head))
        read_frames(write_file("input", data, size), size % 3 ? NULL : grey);
}

static void fuzz_mraw(const uint8_t *data, size_t size)
{
    static const uint8_t frames[4096] = {1, 2, 3};
    write_file("input.cih", data, size);
    read_frames(write_file("input.mraw", frames, sizeof frames), NULL);
}

static void fuzz_rls(const uint8_t *data, size_t size)
{
    read_frames(write_file("input.rls", data, size), NULL);
}

static void fuzz_lossless_jpeg(const uint8_t *data, size_t size)
{
    uint16_t samples[192];
    cn_lossless_jpeg_decode(data, size, samples, CN_COUNT(samples), &(cn_error){""});
}

/* Each line is a size and a name. The last plane must lie inside the array. */
static void fuzz_dimensions(const uint8_t *data, size_t size)
{
    char *text = as_text(data, size), *rest = NULL;
    cn_dimensions found = {.is_column_major = size % 2};
    for (char *line = strtok_r(text, "\n", &rest); line && found.count < CN_MOST_DIMENSIONS;
         line = strtok_r(NULL, "\n", &rest)) {
        found.sizes[found.count] = 1 + strtoull(line, &line, 10) % 200;
        cn_format(found.names[found.count++], CN_DIMENSION_NAME_SIZE, "%s", line);
    }
    free(text);
    if (found.count < 2)
        return;
    uint64_t start[CN_MOST_DIMENSIONS], count[CN_MOST_DIMENSIONS];
    cn_dimensions_interpret(&found);
    cn_dimensions_locate(&found, cn_order_planes(&found.order) - 1, start, count);
    REQUIRE(strchr(found.letters, 'Y') && strchr(found.letters, 'X'));
    for (size_t i = 0; i < found.count; i++)
        REQUIRE(start[i] + count[i] == found.sizes[i]);
}

/* The text is both the description of the frames and their pixels. */
static void fuzz_raw(const uint8_t *data, size_t size)
{
    char *text = as_text(data, size);
    read_frames(write_file("input", data, size), (const char *[]){"raw", text, NULL});
    free(text);
}

/* As each dialect of TIFF, whatever it starts with. */
static void fuzz_description(const uint8_t *data, size_t size)
{
    char *text = as_text(data, size);
    cn_recording recording = {.options.purpose = CN_READ_TO_LIST};
    cn_tiff_notes notes = {0};
    cn_xml *root = NULL;
    cn_error error;
    cn_describe_imagej(&recording, text, 0.5, &notes);
    REQUIRE(cn_order_planes(&notes.order) >= 1);
    cn_tiff_notes_clear(&notes);
    cn_describe_shaped(&recording, text, 192, &notes);
    REQUIRE(cn_order_planes(&notes.order) >= 1);
    cn_tiff_notes_clear(&notes);
    const bool is_damaged = cn_xml_parse(text, strlen(text), &root, &error) != CORNU_OK;
    const cn_ome_host host = {write_file("input", data, 0), {0}, 6, 1, true, is_damaged};
    if (cn_describe_ome(&recording, root, &host, &notes, &error) == CORNU_OK)
        for (size_t plane = cn_order_planes(&notes.order); plane--;)
            REQUIRE(notes.places[plane].file <= notes.files.count);
    cn_tiff_notes_clear(&notes);
    cn_xml_release(root);
    cn_paths_clear(&recording.series_names);
    cn_paths_clear(&recording.channel_names);
    free(text);
}

static void fuzz_video_report(const uint8_t *data, size_t size)
{
    char *text = as_text(data, size);
    cn_recording recording = {.metadata = cn_unknown_metadata()};
    cn_video_plan plan = {0};
    cn_error error;
    size_t damaged = 0;
    if (cn_video_describe(&recording, text, &plan, &error) == CORNU_OK) {
        REQUIRE(recording.frames > 0 && cn_frame_bytes(&recording) > 0 && plan.pixel_format[0]);
        REQUIRE(cn_video_find_damage(&recording, text, &plan, &damaged, &error) == CORNU_OK);
    }
    cn_video_plan_clear(&plan);
    free(text);
}

static void fuzz_csv(const uint8_t *data, size_t size)
{
    cornu_table *table = NULL;
    cn_error error;
    const cornu_status status = cn_csv_parse((const char *)data, size, &table, &error);
    REQUIRE(status == (table ? CORNU_OK : CORNU_ERROR_DATA));
    if (!table)
        return;
    char *text = NULL;
    FILE *file = open_memstream(&text, &size);
    REQUIRE(file);
    cn_csv_write_header(file, table);
    cn_csv_write_rows(file, table);
    REQUIRE(fclose(file) == 0);
    free(text);
    cornu_table_release(table);
}

/* Scanning agrees with the C library, and what is printed scans as the same number. */
static void fuzz_decimal(const uint8_t *data, size_t size)
{
    char *text = as_text(data, size), printed[CN_DECIMAL_SIZE];
    cn_decimal number, back;
    if (cn_scan_decimal(text, size, '.', &number) && isfinite(number.real)) {
        REQUIRE(number.real == strtod(text, NULL));
        REQUIRE(cn_scan_decimal(printed, cn_print_real(number.real, printed), '.', &back));
        REQUIRE(back.real == number.real || (float)back.real == number.real);
    }
    free(text);
}

/* The text is given to a flag of every type that is parsed. */
static void fuzz_value(const uint8_t *data, size_t size)
{
    char *text = as_text(data, size);
    cn_error error;
    for (cn_field_type type = CN_FLAG; type <= CN_CHOICE; type++) {
        const cornu_field field = {.name = "flag", .type = type, .choices = "exact|fresnel"};
        cn_value value;
        if (cn_value_parse(&field, text, &value, &error) == CORNU_OK)
            REQUIRE(isfinite(value.number) && isfinite(value.last) && isfinite(value.step));
    }
    size_t first, end;
    if (cn_parse_frames(text, &first, &end, &error) == CORNU_OK)
        REQUIRE(first < end);
    cn_grey_range range;
    if (cn_parse_range(text, &range, &error) == CORNU_OK && range.kind == CN_RANGE_GIVEN)
        REQUIRE(range.black != range.white);
    free(text);
}

/* What is kept of a resume file is whole frames. */
static void fuzz_resume(const uint8_t *data, size_t size)
{
    json_t *identity = json_pack("{ss}", "operation", "holo.detect");
    cn_monitor monitor = CN_MONITOR;
    cn_checkpoint *checkpoint = NULL;
    cn_error error;
    const cornu_status status =
        cn_checkpoint_resume(write_file("input", data, size), identity,
                             (cn_restart){1, MOST_FRAMES}, &monitor, &checkpoint, &error);
    REQUIRE(status != CORNU_ERROR_MEMORY);
    for (cn_record_kind kind = CN_STEP_END; status == CORNU_OK && kind != CN_NO_RECORD;) {
        const cn_record *record = NULL;
        REQUIRE(cn_checkpoint_read(checkpoint, &record, &error) == CORNU_OK);
        REQUIRE(record->kind != CN_NO_RECORD || kind == CN_STEP_END);
        kind = record->kind;
    }
    cn_checkpoint_release(checkpoint);
    cn_monitor_clear(&monitor);
    json_decref(identity);
}

/* Damage seldom gets past a record's hash, so this takes the payload alone. */
static void fuzz_resume_record(const uint8_t *data, size_t size)
{
    cn_record record;
    cn_error error;
    const cornu_status status = cn_record_parse(data, size, &record, &error);
    const cornu_table *rows = record.value.table;
    REQUIRE(status != CORNU_ERROR_MEMORY);
    if (status == CORNU_OK && rows)
        REQUIRE(rows->rows * rows->column_count * sizeof(uint64_t) <= size);
    if (status == CORNU_OK && record.value.image)
        REQUIRE(cn_image_bytes(record.value.image) <= size);
    cn_datum_clear(&record.value);
}

/* What is accepted holds only weights that the simulator can take. */
static void fuzz_template(const uint8_t *data, size_t size)
{
    char *text = as_text(data, size);
    cn_template template = {0};
    cn_error error;
    const bool is_read = cn_template_parse(text, NULL, &template, &error) == CORNU_OK;
    for (int i = 0; is_read && i < CN_MOST_LAYERS * CN_TEMPLATE_WEIGHTS; i++) {
        const cn_template_layer *layer = &template.layers[i / CN_TEMPLATE_WEIGHTS];
        REQUIRE(fabs(layer->feedback[i % CN_TEMPLATE_WEIGHTS]) <= CN_LARGEST_WEIGHT &&
                fabs(layer->control[i % CN_TEMPLATE_WEIGHTS]) <= CN_LARGEST_WEIGHT &&
                isfinite(layer->z));
    }
    for (int i = 0; is_read && i < template.term_count; i++) {
        const cn_template_term *term = &template.terms[i];
        REQUIRE(term->layer < template.layer_count && term->source.layer < template.layer_count &&
                term->centre.layer < template.layer_count && term->function.count != 1 &&
                term->function.count <= CN_MOST_POINTS && term->delay >= 0);
    }
    REQUIRE(is_read || !strchr(error.message, '\n'));
    cn_matrix_parse(text, template.layers->feedback, &error);
    free(text);
}

/* What is accepted can be written again. */
static void fuzz_optics(const uint8_t *data, size_t size)
{
    char *text = as_text(data, size), *written = NULL;
    cn_instrument instrument;
    cn_error error;
    const cornu_status status = cn_instrument_parse(text, &instrument, &error);
    REQUIRE(status == CORNU_OK || status == CORNU_ERROR_DATA);
    FILE *file = open_memstream(&written, &size);
    REQUIRE(file);
    REQUIRE(status != CORNU_OK || cn_instrument_write(&instrument, file, &error) == CORNU_OK);
    REQUIRE(fclose(file) == 0);
    free(written);
    free(text);
}

/* Nothing runs. A preview takes whatever is a flow, and its layout reads back as itself. */
static void fuzz_flow(const uint8_t *data, size_t size)
{
    cornu_context *context = cornu_context_create();
    cornu_flow *flow = NULL;
    const char *path = write_file("input", data, size);
    REQUIRE(cornu_flow_create(context, &flow) == CORNU_OK);
    REQUIRE(cornu_flow_set(flow, "root", folder) == CORNU_OK);
    REQUIRE(cornu_flow_set(flow, "folder", folder) == CORNU_OK);
    REQUIRE(cornu_flow_set(flow, "preview", "true") == CORNU_OK);
    const cornu_status status = cornu_flow_load_file(flow, path);
    REQUIRE(status == CORNU_OK || status == CORNU_ERROR_DATA);
    check_failure(context, status);
    if (status == CORNU_OK) {
        char *layout = strdup(cornu_flow_text(flow));
        REQUIRE(layout && cornu_flow_load(flow, layout) == CORNU_OK);
        REQUIRE(strcmp(layout, cornu_flow_text(flow)) == 0);
        free(layout);
    }
    cornu_flow_release(flow);
    cornu_context_release(context);
}

static bool shear_all(const void *argument, size_t upload, const cn_draw *draw, cn_shear *shear)
{
    (void)argument;
    *shear = (cn_shear){0.1, draw->number % 3, upload % 2};
    return upload % 5 != 4;
}

static double move_all(const void *argument, const cn_draw *draw)
{
    (void)argument;
    return draw->number % 2 ? 0.1 : -0.1;
}

/* A sheared copy reads as the same calls. */
static void copy_trace(const cn_gl_recording *recording)
{
    const cn_survey *survey = &recording->survey;
    const uint32_t last = (uint32_t)survey->frame_ends.count - 1;
    cn_trace excerpt = {0}, copy = {0};
    cn_survey again = {0};
    cn_error error;
    REQUIRE(cn_excerpt_frames(survey, &recording->trace, &last, 1, &excerpt, &error) == CORNU_OK);
    REQUIRE(cn_copy_sheared(survey, &recording->trace, last, (cn_shearing){shear_all, move_all},
                            &copy, &error) == CORNU_OK);
    REQUIRE(cn_survey_take(&copy.source, &again, &error) == CORNU_OK);
    REQUIRE(again.frame_ends.count > 0 && again.frame_ends.items[again.frame_ends.count - 1] <=
                                              cn_trace_call(&copy, survey->frame_ends.items[last]));
    cn_survey_clear(&again);
    REQUIRE(cn_survey_take(&excerpt.source, &again, &error) == CORNU_OK);
    cn_survey_clear(&again);
    cn_trace_clear(&excerpt);
    cn_trace_clear(&copy);
}

static void fuzz_trace(const uint8_t *data, size_t size)
{
    cn_gl_recording recording = {0};
    cn_candidates candidates = {0};
    cn_error error;
    const cornu_status status =
        cn_gl_recording_open(write_file("input", data, size), &recording, &error);
    REQUIRE(status == CORNU_OK || (status == CORNU_ERROR_DATA && strstr(error.message, "input")));
    if (status == CORNU_OK) {
        REQUIRE(cn_candidates_list(&recording.survey, &candidates, &error) == CORNU_OK);
        copy_trace(&recording);
    }
    cn_candidates_clear(&candidates);
    cn_gl_recording_clear(&recording);
}

/* Damage seldom gets past the compression, so this packs the events itself. */
static void fuzz_trace_events(const uint8_t *data, size_t size)
{
    enum { HEAD_SIZE = 6 };
    cn_bytes file = {0}, back = {0};
    cn_error error;
    REQUIRE(cn_bytes_append(&file, "at\0\0\0", HEAD_SIZE, &error) == CORNU_OK);
    REQUIRE(cn_snappy_pack(data, (uint32_t)size, &file, &error) == CORNU_OK);
    const size_t packed = file.count - HEAD_SIZE;
    REQUIRE(cn_snappy_unpack(file.items + HEAD_SIZE, packed, &back, &error) == CORNU_OK);
    REQUIRE(back.count == size && (size == 0 || memcmp(back.items, data, size) == 0));
    for (int i = 0; i < 4; i++)
        file.items[2 + i] = (uint8_t)(packed >> 8 * i);
    fuzz_trace(file.items, file.count);
    free(file.items);
    free(back.items);
}

static void fuzz_stereo_profile(const uint8_t *data, size_t size)
{
    cn_rule_set profile = {0};
    cn_error error;
    const cornu_status status = cn_rules_read(write_file("input", data, size), &profile, &error);
    REQUIRE(status == CORNU_OK || (status == CORNU_ERROR_DATA && strstr(error.message, "input")));
    cn_rules_clear(&profile);
}

void run_target(const char *name, const uint8_t *data, size_t size)
{
    static const cn_decoder *const decoders[] = {
        &cn_tiff_decoder, &cn_png_decoder, &cn_jpeg_decoder, &cn_bmp_decoder,
        &cn_pnm_decoder,  &cn_npy_decoder, &cn_b16_decoder,  &cn_cine_decoder,
        &cn_seq_decoder,  &cn_dng_decoder, &cn_dunn_decoder};
    static const struct {
        const char *name;
        void (*run)(const uint8_t *data, size_t size);
    } others[] = {{"mraw", fuzz_mraw},
                  {"raw", fuzz_raw},
                  {"rls", fuzz_rls},
                  {"dimensions", fuzz_dimensions},
                  {"lossless_jpeg", fuzz_lossless_jpeg},
                  {"description", fuzz_description},
                  {"video_report", fuzz_video_report},
                  {"csv", fuzz_csv},
                  {"value", fuzz_value},
                  {"resume", fuzz_resume},
                  {"resume_record", fuzz_resume_record},
                  {"template", fuzz_template},
                  {"optics", fuzz_optics},
                  {"flow", fuzz_flow},
                  {"trace", fuzz_trace},
                  {"trace_events", fuzz_trace_events},
                  {"stereo_profile", fuzz_stereo_profile},
                  {"decimal", fuzz_decimal}};
    for (size_t i = 0; i < CN_COUNT(decoders); i++)
        if (strcmp(decoders[i]->name, name) == 0) {
            fuzz_image(decoders[i], data, size);
            return;
        }
    for (size_t i = 0; i < CN_COUNT(others); i++)
        if (strcmp(others[i].name, name) == 0) {
            others[i].run(data, size);
            return;
        }
    give_up("the target exists");
}
