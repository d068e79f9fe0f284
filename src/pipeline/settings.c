#include "pipeline/settings.h"

#include "io/parameter_file.h"
#include "os/file.h"
#include "pipeline/provenance.h"
#include "report/colour_map.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* What a job must be like for an option to apply. */
enum {
    READS_FRAMES = 1,
    WRITES_IMAGES = 2,
    COMPUTES = 4,
    CAN_RESUME = 8,
    CAN_REPORT = 16,
    GIVES_IMAGES = 32, /* as its main result */
    IS_COMMAND = 64,
    IS_FLOW = 128,
    GIVES_ROWS_OF_FRAMES = 256,
};

static const struct {
    cornu_field field;
    int needs;
    bool shapes_results;
} options[] = {
    // clang-format off
    {.field = {.name = "output", .type = CN_TEXT,
               .help = "The file to write; its extension picks the format. Without it, a table "
                       "goes to standard output"},
     .needs = IS_COMMAND},
    {.field = {.name = "format", .type = CN_TEXT,
               .help = "The output's format whatever its name, such as tiff, png, npy or csv"},
     .needs = IS_COMMAND},
    {.field = {.name = "steps", .type = CN_INTEGER, .minimum = "1",
               .help = "The most steps to take"},
     .needs = IS_FLOW},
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
               .help = "Only the frames from A up to, not including, B, counting from 0; A:B:STEP "
                       "takes every STEPth"},
     .needs = READS_FRAMES},
    {.field = {.name = "roi", .type = CN_TEXT,
               .help = "Only this rectangle of each frame; results keep their coordinates"},
     .needs = READS_FRAMES, .shapes_results = true},
    {.field = {.name = "name_files", .type = CN_FLAG,
               .help = "Add the column file, which names each frame's"},
     .needs = READS_FRAMES | GIVES_ROWS_OF_FRAMES, .shapes_results = true},
    {.field = {.name = "raw", .type = CN_TEXT,
               .help = "The input is bare frames: WIDTHxHEIGHT:FORMAT, such as 1280x1024:Mono12p; "
                       "add :BYTES to skip a header"},
     .needs = READS_FRAMES, .shapes_results = true},
    {.field = {.name = "channel", .type = CN_TEXT,
               .help = "Read one channel: its name, a number from 0, grey, red, green, blue or alpha"},
     .needs = READS_FRAMES, .shapes_results = true},
    {.field = {.name = "series", .type = CN_TEXT,
               .help = "Read one position or data set of the file: its name, or a number from 0"},
     .needs = READS_FRAMES, .shapes_results = true},
    {.field = {.name = "slice", .type = CN_TEXT,
               .help = "Read one plane of each z stack: a number from 0"},
     .needs = READS_FRAMES, .shapes_results = true},
    {.field = {.name = "report", .type = CN_TEXT,
               .help = "Write OUT.html, one page with pictures, a 3D view and histograms"},
     .needs = CAN_REPORT},
    {.field = {.name = "stored", .type = CN_FLAG,
               .help = "Leave a camera's black level, curve and time stamp in the pixels"},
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
const cornu_descriptor cn_copy_job = {
    .name = "convert", .reach = CN_REACH_FRAME, .inputs = frames_port, .outputs = frames_port};
const cornu_descriptor cn_flow_job = {.name = CN_FLOW_OPERATION};

static int traits_of(const cn_settings *settings)
{
    const cornu_descriptor *descriptor = settings->descriptor;
    if (descriptor == &cn_flow_job)
        return IS_FLOW | COMPUTES | CAN_RESUME;
    int traits = IS_COMMAND | (settings->takes_frames ? READS_FRAMES : 0) |
                 (descriptor == &cn_copy_job ? 0 : COMPUTES);
    for (const cornu_field *port = descriptor->outputs; port->name; port++)
        traits |= port->type == CN_IMAGE ? WRITES_IMAGES : 0;
    traits |= descriptor->outputs[0].type == CN_IMAGE ? GIVES_IMAGES : 0;
    if (settings->takes_frames && (traits & COMPUTES) &&
        (descriptor->reach == CN_REACH_FRAME || descriptor->split))
        traits |= CAN_RESUME;
    if (descriptor->outputs[0].type == CN_TABLE && descriptor->reach == CN_REACH_FRAME)
        traits |= GIVES_ROWS_OF_FRAMES;
    if (descriptor->report)
        traits |= CAN_REPORT;
    return traits;
}

/* The first to take a name keeps it. */
static void declare(cn_settings *settings, const cornu_field *field, cn_setting_kind kind,
                    bool shapes_results)
{
    if (!cn_settings_find(settings, field->name))
        settings->entries[settings->count++] = (cn_job_setting){field, kind, shapes_results};
}

cornu_status cn_settings_init(cn_settings *settings, const cornu_descriptor *descriptor,
                              cn_error *error)
{
    *settings = (cn_settings){.descriptor = descriptor, .for_flow = json_object()};
    const int parameters = cn_field_count(descriptor->parameters);
    const int inputs = cn_field_count(descriptor->inputs);
    const int outputs = cn_field_count(descriptor->outputs);
    const bool has_main_input = inputs > 0 && descriptor->inputs[0].use != CN_CONSTANT;
    settings->takes_frames = has_main_input && descriptor->inputs[0].type == CN_IMAGE;
    settings->takes_table = has_main_input && descriptor->inputs[0].type == CN_TABLE;
    settings->entries =
        calloc((size_t)(parameters + inputs + outputs) + CN_COUNT(options), sizeof(cn_job_setting));
    if (!settings->entries || !settings->for_flow)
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
    cn_bindings_release(settings->sources);
    cn_bindings_release(settings->requests);
    json_decref(settings->for_flow);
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

static bool is_for_flow(const cn_settings *settings, const char *name)
{
    return settings->descriptor == &cn_flow_job &&
           (strchr(name, '.') || cn_choice_find("text|folder|root", name) >= 0);
}

/* In the place of a file, NONE and Median:25 mean what they do in lower case. */
static void fold_keyword(char *value)
{
    static const char *const keywords[] = {"none", "median"};
    const size_t length = strcspn(value, ":");
    for (size_t i = 0; i < CN_COUNT(keywords); i++)
        if (length == strlen(keywords[i]) && strncasecmp(value, keywords[i], length) == 0 &&
            !cn_file_exists(value))
            memcpy(value, keywords[i], length);
}

cornu_status cn_settings_set(cn_settings *settings, const char *name, const char *value,
                             cn_error *error)
{
    if (value && is_for_flow(settings, name))
        return json_object_set_new_nocheck(settings->for_flow, name, json_string_nocheck(value)) ==
                       0
                   ? CORNU_OK
                   : cn_out_of_memory(error);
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
    if (entry->kind == CN_SETTING_INPUT)
        fold_keyword(copy);
    free(entry->file_text);
    entry->file_text = file_text;
    free(entry->value);
    entry->value = copy;
    return CORNU_OK;
}

/* A file that was edited by hand may have numbers and truth values without quotes. */
static cornu_status restore_choice(cn_settings *settings, const char *name, const json_t *value,
                                   cn_error *error)
{
    cn_job_setting *entry = cn_settings_find(settings, name);
    if (entry ? !entry->shapes_results : !(is_for_flow(settings, name) && strchr(name, '.')))
        return cn_fail(error, CORNU_ERROR_USAGE, "%s has no parameter '%s'",
                       settings->descriptor->name, name);
    if (json_is_null(value) || (entry && entry->value) ||
        json_object_get(settings->for_flow, name) || cn_binding_find(settings->sources, name))
        return CORNU_OK;
    if (json_is_object(value) || json_is_array(value))
        return cn_fail(error, CORNU_ERROR_USAGE, "%s: give one value, in quotes", name);
    if (entry)
        entry->is_restored = true;
    cn_label room;
    return cn_settings_set(settings, name, cn_document_value(value, &room), error);
}

cornu_status cn_settings_restore(cn_settings *settings, cn_error *error)
{
    const char *path = cn_settings_option(settings, "config").text;
    json_t *chosen = NULL;
    if (!path)
        return CORNU_OK;
    CN_TRY(cn_provenance_read(path, settings->descriptor->name, &chosen, error));
    cornu_status status = CORNU_OK;
    for (void *place = json_object_iter(chosen); status == CORNU_OK && place;
         place = json_object_iter_next(chosen, place))
        status = restore_choice(settings, json_object_iter_key(place),
                                json_object_iter_value(place), error);
    json_decref(chosen);
    return status == CORNU_OK ? status : cn_fail(error, status, "%s: %s", path, error->message);
}

cn_value cn_settings_option(const cn_settings *settings, const char *name)
{
    const cn_job_setting *entry = cn_settings_find(settings, name);
    cn_value value = {0};
    cn_error unused; /* the value passed when it was set */
    if (entry && entry->kind == CN_SETTING_OPTION)
        cn_value_parse(entry->field, entry->value, &value, &unused);
    return value;
}

bool cn_setting_is_level(const cn_job_setting *entry)
{
    static const cornu_field level = {.name = "dark", .type = CN_REAL};
    cn_error unused;
    return entry->value && strcmp(entry->field->name, level.name) == 0 &&
           cn_value_parse(&level, entry->value, &(cn_value){0}, &unused) == CORNU_OK &&
           !cn_file_exists(entry->value);
}

bool cn_setting_names_files(const cn_job_setting *entry)
{
    const char *value = entry->value;
    if (!value || entry->kind != CN_SETTING_INPUT)
        return value && (entry->file_text || entry->field->is_path);
    const bool is_median =
        strcmp(value, "median") == 0 || strncmp(value, "median:", strlen("median:")) == 0;
    return strcmp(value, "none") != 0 && !cn_setting_is_level(entry) &&
           !(is_median && strcmp(entry->field->name, "background") == 0);
}

static bool describe(json_t *heading, const cn_settings *settings, const cn_job_setting *entry)
{
    const char *name = entry->field->name;
    const bool is_bound =
        entry->kind == CN_SETTING_INPUT && cn_binding_find(settings->sources, name);
    if (entry->value && entry->shapes_results && !is_bound &&
        json_object_set_new(json_object_get(heading, "chosen"), name,
                            cn_setting_names_files(entry) ? cn_json_path(entry->value)
                                                          : cn_json_text(entry->value)) != 0)
        return false;
    if (entry->kind == CN_SETTING_PARAMETER || (entry->kind == CN_SETTING_OPTION && !entry->value))
        return true;
    json_t *section = json_object_get(heading, entry->shapes_results ? "parameters" : "options");
    return json_object_set_new(section, name,
                               cn_json_text(is_bound ? CN_FROM_MEMORY : entry->value)) == 0;
}

json_t *cn_settings_describe(const cn_settings *settings)
{
    json_t *heading = json_pack("{s{} s{} s{}}", "chosen", "parameters", "options");
    bool whole = heading != NULL;
    for (size_t i = 0; whole && i < settings->count; i++)
        whole = describe(heading, settings, &settings->entries[i]);
    if (whole && settings->descriptor != &cn_flow_job) {
        json_t *inputs = cn_binding_find(settings->sources, "") ? json_pack("[s]", CN_FROM_MEMORY)
                                                                : json_array();
        for (size_t i = 0; i < settings->inputs.count; i++)
            whole &= json_array_append_new(inputs, cn_json_text(settings->inputs.names[i])) == 0;
        whole &= json_object_set_new(heading, "inputs", inputs) == 0;
    }
    if (whole)
        return heading;
    json_decref(heading);
    return NULL;
}
