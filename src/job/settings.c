#include "job/settings.h"

#include "core/pool.h"
#include "io/parameter_file.h"
#include "report/colour_map.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* What a job must be like for an option to apply. */
enum {
    READS_FRAMES = 1,
    WRITES_IMAGES = 2,
    COMPUTES = 4,
    CAN_RESUME = 8,
    CAN_REPORT = 16,
    GIVES_IMAGES = 32, /* as its main result */
};

static const struct {
    cornu_field field;
    int needs;
    bool shapes_results;
} options[] = {
    // clang-format off
    {.field = {.name = "output", .type = CN_TEXT,
               .help = "The file to write; its extension picks the format. Without it, a table "
                       "goes to standard output"}},
    {.field = {.name = "format", .type = CN_TEXT,
               .help = "The output's format whatever its name, such as tiff, png, npy or csv"}},
    {.field = {.name = "range", .type = CN_TEXT,
               .help = "The values that become black and white where PNG cannot hold the pixel "
                       "type, or the ends of a colormap: LOW:HIGH, or auto"},
     .needs = WRITES_IMAGES, .shapes_results = true},
    {.field = {.name = "colormap", .type = CN_CHOICE, .choices = CN_COLOUR_MAPS "|none",
               .default_value = "auto",
               .help = "Write colour pictures on one fixed range, with a bar; auto does so for "
                       "speckle maps in PNG and video"},
     .needs = GIVES_IMAGES | READS_FRAMES, .shapes_results = true},
    {.field = {.name = "show", .type = CN_FLAG,
               .help = "Show the images in a window as they come, through ffplay"},
     .needs = GIVES_IMAGES | READS_FRAMES},
    {.field = {.name = "live", .type = CN_FLAG,
               .help = "Drop and count the frames of a pipe that come too fast, so that the "
                       "camera never waits"},
     .needs = READS_FRAMES},
    {.field = {.name = "frames", .type = CN_TEXT,
               .help = "Only the frames from A up to, not including, B, counting from 0"},
     .needs = READS_FRAMES},
    {.field = {.name = "raw", .type = CN_TEXT,
               .help = "The input is bare frames: WIDTHxHEIGHT:FORMAT, such as 1280x1024:Mono12p"},
     .needs = READS_FRAMES, .shapes_results = true},
    {.field = {.name = "channel", .type = CN_TEXT,
               .help = "Read one channel: grey, red, green, blue, alpha, or a number from 0"},
     .needs = READS_FRAMES, .shapes_results = true},
    {.field = {.name = "report", .type = CN_TEXT,
               .help = "Write OUT.html, one page with pictures, a 3D view and histograms"},
     .needs = CAN_REPORT},
    {.field = {.name = "crops", .type = CN_TEXT,
               .help = "Write each object, in focus, as a PNG file in this folder"},
     .needs = CAN_REPORT | READS_FRAMES},
    {.field = {.name = "stored", .type = CN_FLAG,
               .help = "Leave a camera's black level and time stamp in the pixels"},
     .needs = READS_FRAMES, .shapes_results = true},
    {.field = {.name = "resume", .type = CN_FLAG,
               .help = "Keep the work done in OUTPUT.resume, and go on from there after a break"},
     .needs = CAN_RESUME},
    {.field = {.name = "config", .type = CN_TEXT,
               .help = "Take the choices recorded in the OUTPUT.json of an earlier run; flags win"},
     .needs = COMPUTES},
    {.field = {.name = "device", .type = CN_TEXT,
               .help = "auto, cpu, cuda[:N] or opencl[:N], or several with commas. Default: "
                       "$CORNU_DEVICE, else auto"}},
    {.field = {.name = "threads", .type = CN_INTEGER, .default_value = "auto", .minimum = "1",
               .maximum = "1024", .help = "CPU threads"}},
    {.field = {.name = "memory", .type = CN_BYTES, .default_value = "auto",
               .help = "The most working memory to take on each device, such as 4GB"},
     .needs = COMPUTES},
    {.field = {.name = "simd", .type = CN_CHOICE, .choices = "baseline|avx2|avx512",
               .default_value = "auto", .help = "The CPU's instruction set"},
     .needs = COMPUTES},
    {.field = {.name = "profile", .type = CN_FLAG,
               .help = "Print the time of each stage and kernel, as CORNU_PROFILE=1 does"},
     .needs = COMPUTES},
    // clang-format on
};

static const cornu_field frames_port[] = {{.name = "frames", .type = CN_IMAGE, .use = CN_REQUIRED},
                                          {0}};
static const cornu_descriptor copying = {
    .name = "convert", .reach = CN_REACH_FRAME, .inputs = frames_port, .outputs = frames_port};

static int traits_of(const cn_settings *settings)
{
    const cornu_descriptor *descriptor = settings->descriptor;
    int traits = (settings->takes_frames ? READS_FRAMES : 0) | (settings->is_copy ? 0 : COMPUTES);
    for (const cornu_field *port = descriptor->outputs; port->name; port++)
        traits |= port->type == CN_IMAGE ? WRITES_IMAGES : 0;
    traits |= descriptor->outputs[0].type == CN_IMAGE ? GIVES_IMAGES : 0;
    if (settings->takes_frames && descriptor->reach == CN_REACH_FRAME &&
        descriptor->outputs[0].type == CN_TABLE)
        traits |= CAN_RESUME;
    if (strcmp(descriptor->name, "holo.detect") == 0 || strcmp(descriptor->name, "track") == 0)
        traits |= CAN_REPORT;
    return traits;
}

/* The first to take a name keeps it. */
static void declare(cn_settings *settings, const cornu_field *field, cn_setting_kind kind,
                    bool shapes_results)
{
    if (!cn_settings_find(settings, field->name))
        settings->entries[settings->count++] = (cn_job_setting){field, kind, shapes_results, NULL};
}

cornu_status cn_settings_init(cn_settings *settings, const cornu_descriptor *descriptor,
                              cn_error *error)
{
    *settings = (cn_settings){.descriptor = descriptor ? descriptor : &copying,
                              .is_copy = descriptor == NULL};
    descriptor = settings->descriptor;
    const int parameters = cn_field_count(descriptor->parameters);
    const int inputs = cn_field_count(descriptor->inputs);
    const int outputs = cn_field_count(descriptor->outputs);
    const bool has_main_input = inputs > 0 && descriptor->inputs[0].use != CN_CONSTANT;
    settings->takes_frames = has_main_input && descriptor->inputs[0].type == CN_IMAGE;
    settings->takes_table = has_main_input && descriptor->inputs[0].type == CN_TABLE;
    settings->entries =
        calloc((size_t)(parameters + inputs + outputs) + CN_COUNT(options), sizeof(cn_job_setting));
    if (!settings->entries)
        return cn_out_of_memory(error);

    for (int i = 0; i < parameters; i++)
        declare(settings, &descriptor->parameters[i], CN_SETTING_PARAMETER, true);
    for (int i = has_main_input; i < inputs; i++)
        declare(settings, &descriptor->inputs[i], CN_SETTING_INPUT, true);
    for (int i = 1; i < outputs; i++)
        declare(settings, &descriptor->outputs[i], CN_SETTING_OUTPUT, false);
    const int traits = traits_of(settings);
    for (size_t i = 0; i < CN_COUNT(options); i++)
        if ((options[i].needs & traits) == options[i].needs)
            declare(settings, &options[i].field, CN_SETTING_OPTION, options[i].shapes_results);
    return CORNU_OK;
}

void cn_settings_clear(cn_settings *settings)
{
    for (size_t i = 0; i < settings->count; i++) {
        free(settings->entries[i].value);
        free(settings->entries[i].file_text);
    }
    free(settings->entries);
    cn_paths_clear(&settings->inputs);
    *settings = (cn_settings){0};
}

cn_job_setting *cn_settings_find(const cn_settings *settings, const char *name)
{
    for (size_t i = 0; i < settings->count; i++) {
        const cornu_field alone[] = {*settings->entries[i].field, {0}};
        if (cn_field_find(alone, name) == 0)
            return &settings->entries[i];
    }
    return NULL;
}

cornu_status cn_settings_set(cn_settings *settings, const char *name, const char *value,
                             cn_error *error)
{
    cn_job_setting *entry = cn_settings_find(settings, name);
    if (!entry)
        return cn_fail(error, CORNU_ERROR_USAGE, "%s has no parameter or option '%s'",
                       settings->descriptor->name, name);
    if (!value || !*value)
        return cn_fail(error, CORNU_ERROR_USAGE, "%s: the value is empty", entry->field->name);
    cn_value parsed;
    if (entry->kind == CN_SETTING_PARAMETER || entry->kind == CN_SETTING_OPTION)
        CN_TRY(cn_value_parse(entry->field, value, &parsed, error));
    char *file_text = NULL;
    const cornu_status status = cn_parameter_names_file(entry->field, value)
                                    ? cn_parameter_file_read(value, &file_text, error)
                                    : CORNU_OK;
    if (status != CORNU_OK)
        return cn_fail(error, status, "%s (given as the %s)", error->message, entry->field->name);
    char *copy = strdup(value);
    if (!copy) {
        free(file_text);
        return cn_out_of_memory(error);
    }
    free(entry->file_text);
    entry->file_text = file_text;
    free(entry->value);
    entry->value = copy;
    return CORNU_OK;
}

const char *cn_settings_text(const cn_settings *settings, cn_setting_kind kind, const char *name)
{
    const cn_job_setting *entry = cn_settings_find(settings, name);
    return entry && entry->kind == kind ? entry->value : NULL;
}

static cn_value value_of(const cn_settings *settings, cn_setting_kind kind, const char *name)
{
    const cn_job_setting *entry = cn_settings_find(settings, name);
    cn_value value = {0};
    cn_error unused; /* the value passed when it was set */
    if (entry && entry->kind == kind)
        cn_value_parse(entry->field, entry->value, &value, &unused);
    return value;
}

cn_value cn_settings_option(const cn_settings *settings, const char *name)
{
    return value_of(settings, CN_SETTING_OPTION, name);
}

cn_value cn_settings_parameter(const cn_settings *settings, const char *name)
{
    return value_of(settings, CN_SETTING_PARAMETER, name);
}

cornu_status cn_settings_frames(const cn_settings *settings, size_t *first, size_t *end,
                                cn_error *error)
{
    return cn_parse_frames(cn_settings_option(settings, "frames").text, first, end, error);
}

int cn_settings_threads(const cn_settings *settings)
{
    const cn_value threads = cn_settings_option(settings, "threads");
    return threads.known ? (int)threads.number : cn_available_cores();
}
