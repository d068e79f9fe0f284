#include "job/identity.h"

#include "core/text.h"
#include "job/constants.h"
#include "job/sidecar.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

static const char format_name[] = "cornu-resume";
enum { FORMAT_VERSION = 1 };

uint64_t cn_hash(uint64_t hash, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const unsigned char *)bytes)[i]) * UINT64_C(0x100000001b3);
    return hash;
}

static json_t *fingerprint(const cn_paths *files)
{
    uint64_t hash = CN_HASH_START;
    for (size_t i = 0; i < files->count; i++) {
        struct stat metadata = {0};
        stat(files->names[i], &metadata);
        char line[NAME_MAX + 80];
        cn_format(line, sizeof line, "%s/%lld/%lld.%09ld/", cn_path_base(files->names[i]),
                  (long long)metadata.st_size, (long long)metadata.st_mtim.tv_sec,
                  metadata.st_mtim.tv_nsec);
        hash = cn_hash(hash, line, strlen(line));
    }
    return json_sprintf("%016" PRIx64, hash);
}

static cornu_status add_files(json_t *files, const cn_job_setting *entry, cn_error *error)
{
    cn_paths paths = {0};
    const cornu_status status = cn_paths_expand(&paths, entry->value, false, NULL, error);
    cn_paths_sort(&paths);
    json_object_set_new(files, entry->field->name, fingerprint(&paths));
    cn_paths_clear(&paths);
    return status;
}

/* 0.5mm and 500um are the same value. NULL text is the default. */
static const char *spelled_plainly(const cornu_field *field, const char *text, char plain[128])
{
    cn_value value;
    cn_error unused; /* the value passed when it was set */
    cn_value_parse(field, text, &value, &unused);
    if (field->type == CN_FLAG)
        return value.number != 0 ? "true" : "false";
    if (value.parts == 0)
        return value.text ? value.text : "";
    cn_value_format(field, &value, plain, 128);
    return plain;
}

static void add_setting(json_t *values, const cn_job_setting *entry)
{
    char given[128], usual[128];
    const bool is_port = entry->kind == CN_SETTING_INPUT;
    const char *value = is_port ? entry->value : spelled_plainly(entry->field, entry->value, given);
    if (strcmp(value, is_port ? "none" : spelled_plainly(entry->field, NULL, usual)) != 0)
        json_object_set_new(values, entry->field->name, cn_json_text(value));
}

cornu_status cn_identity_create(const cn_settings *settings, const cn_paths *recording,
                                const cn_lanes *lanes, json_t **identity, cn_error *error)
{
    *identity = json_pack("{ss si ss ss so s{} s{so}}", "format", format_name, "format_version",
                          FORMAT_VERSION, "version", cornu_version(), "operation",
                          settings->descriptor->name, "device", cn_json_devices(lanes, false),
                          "settings", "files", "input", fingerprint(recording));
    if (!*identity)
        return cn_out_of_memory(error);
    for (size_t i = 0; i < settings->count; i++) {
        const cn_job_setting *entry = &settings->entries[i];
        if (cn_constant_names_files(entry))
            CN_TRY(add_files(json_object_get(*identity, "files"), entry, error));
        else if (entry->value && (entry->shapes_results || !strcmp(entry->field->name, "frames")))
            add_setting(json_object_get(*identity, "settings"), entry);
    }
    return CORNU_OK;
}

cornu_status cn_identity_check_format(const json_t *earlier, const char *path, cn_error *error)
{
    return cn_json_check_format(earlier, format_name, FORMAT_VERSION, path, "a resume file", error);
}

static const char *text_of(const json_t *object, const char *key, const char *otherwise)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : otherwise;
}

/* A key of `a` whose value in `b` is another, or NULL. */
static const char *find_difference(json_t *a, const json_t *b)
{
    for (void *place = json_object_iter(a); place; place = json_object_iter_next(a, place)) {
        const char *key = json_object_iter_key(place);
        if (!json_equal(json_object_iter_value(place), json_object_get(b, key)))
            return key;
    }
    return NULL;
}

static const char *changed_key(json_t *before, json_t *now)
{
    const char *key = find_difference(before, now);
    return key ? key : find_difference(now, before);
}

cornu_status cn_identity_compare(const json_t *earlier, const json_t *identity, const char *path,
                                 cn_monitor *monitor, cn_error *error)
{
    static const char advice[] = "repeat the earlier command, or delete the file to start over";
    const char *operation = text_of(earlier, "operation", "");
    if (strcmp(operation, text_of(identity, "operation", "")) != 0)
        return cn_fail(error, CORNU_ERROR_USAGE, "%s is of a run of %s; %s", path, operation,
                       advice);
    json_t *before = json_object_get(earlier, "settings");
    json_t *now = json_object_get(identity, "settings");
    const char *key = changed_key(before, now);
    if (key)
        return cn_fail(error, CORNU_ERROR_USAGE, "%s: %s has changed from %s to %s; %s", path, key,
                       text_of(before, key, "its default"), text_of(now, key, "its default"),
                       advice);
    key = changed_key(json_object_get(earlier, "files"), json_object_get(identity, "files"));
    if (key)
        return cn_fail(error, CORNU_ERROR_USAGE,
                       "%s: the %s has changed (a file's name, size or time); %s", path, key,
                       advice);
    static const char *const lenient[] = {"version", "device"};
    for (size_t i = 0; i < CN_COUNT(lenient); i++)
        if (!json_equal(json_object_get(earlier, lenient[i]),
                        json_object_get(identity, lenient[i])))
            cn_monitor_warn(monitor,
                            "the earlier frames were done with %s %s, so their results may "
                            "differ slightly",
                            lenient[i], text_of(earlier, lenient[i], "unknown"));
    return CORNU_OK;
}
