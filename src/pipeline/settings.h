/* Everything that the user said about a job. */
#ifndef CN_PIPELINE_SETTINGS_H
#define CN_PIPELINE_SETTINGS_H

#include "core/descriptor.h"
#include "pipeline/binding.h"

#include <jansson.h>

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
    bool is_restored;    /* by --config */
    char *value;         /* NULL unless the user chose one */
    char *file_text;     /* of a parameter whose value names a file */
} cn_job_setting;

/* These stand for the operation of a job that has none. */
extern const cornu_descriptor cn_copy_job, cn_flow_job;

typedef struct cn_settings {
    const cornu_descriptor *descriptor;
    bool takes_frames, takes_table; /* as the main input; an operation may take neither */
    cn_job_setting *entries;
    size_t count;
    cn_paths inputs; /* as given */
    /* By the name of the port, or of a flow's node; the main ports have an empty one. */
    cn_binding *sources, *requests;
    json_t *for_flow; /* a flow's text, and what goes to cornu_flow_set */
} cn_settings;

/* Clear the settings also after a failure. */
cornu_status cn_settings_init(cn_settings *settings, const cornu_descriptor *descriptor,
                              cn_error *error);
void cn_settings_clear(cn_settings *settings);

/* NULL for an unknown name. */
cn_job_setting *cn_settings_find(const cn_settings *settings, const char *name);
cornu_status cn_settings_set(cn_settings *settings, const char *name, const char *value,
                             cn_error *error);

/* Takes the choices in the file of the option `config` for whatever has no value yet. */
cornu_status cn_settings_restore(cn_settings *settings, cn_error *error);

/* The value of an option of the job, parsed. It is not `known` where the option does not apply. */
cn_value cn_settings_option(const cn_settings *settings, const char *name);

/* Whether it is a dark frame that is given as one number for all pixels. */
bool cn_setting_is_level(const cn_job_setting *entry);

/* False where there is no value, for such a level, and for a background of none, median or
 * median:N. */
bool cn_setting_names_files(const cn_job_setting *entry);

/* What the parameter file says of the settings, apart from the operation's values in use. NULL when
 * memory ran out. */
json_t *cn_settings_describe(const cn_settings *settings);

#endif
