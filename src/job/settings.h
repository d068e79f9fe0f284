/* Everything that the user said about a job. */
#ifndef CN_JOB_SETTINGS_H
#define CN_JOB_SETTINGS_H

#include "core/descriptor.h"
#include "job/paths.h"

typedef enum cn_setting_kind {
    CN_SETTING_PARAMETER,
    CN_SETTING_INPUT,  /* the file for an input other than the main one */
    CN_SETTING_OUTPUT, /* likewise for an output */
    CN_SETTING_OPTION
} cn_setting_kind;

typedef struct cn_job_setting {
    const cornu_field *field;
    cn_setting_kind kind;
    bool shapes_results; /* so that --config restores it */
    char *value;         /* NULL unless the user chose one */
    char *file_text;     /* of a parameter whose value names a file */
} cn_job_setting;

static inline bool cn_setting_names_file(const cn_job_setting *parameter)
{
    return parameter->file_text || (parameter->field->is_path && parameter->value);
}

typedef struct cn_settings {
    const cornu_descriptor *descriptor;
    bool is_copy;
    bool takes_frames, takes_table; /* as the main input; an operation may take neither */
    cn_job_setting *entries;
    size_t count;
    cn_paths inputs; /* as given */
} cn_settings;

/* A NULL descriptor copies frames. Clear the settings also after a failure. */
cornu_status cn_settings_init(cn_settings *settings, const cornu_descriptor *descriptor,
                              cn_error *error);
void cn_settings_clear(cn_settings *settings);

/* NULL for an unknown name. */
cn_job_setting *cn_settings_find(const cn_settings *settings, const char *name);
cornu_status cn_settings_set(cn_settings *settings, const char *name, const char *value,
                             cn_error *error);

/* NULL unless the user chose one. */
const char *cn_settings_text(const cn_settings *settings, cn_setting_kind kind, const char *name);

/* The value of an option of the job, parsed. It is not `known` where the option does not apply. */
cn_value cn_settings_option(const cn_settings *settings, const char *name);
cn_value cn_settings_parameter(const cn_settings *settings, const char *name);

/* The frames to do are first <= n < end; `end` is SIZE_MAX when open. */
cornu_status cn_settings_frames(const cn_settings *settings, size_t *first, size_t *end,
                                cn_error *error);

/* The threads that the job may use in all. */
int cn_settings_threads(const cn_settings *settings);

#endif
