#include "listings.h"

#include "console.h"

#include <jansson.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static double number_at(const cornu_table *table, size_t column, size_t row)
{
    const void *cells = cornu_table_column_data(table, column);
    if (cornu_table_column_type(table, column) == CORNU_COLUMN_INTEGER)
        return (double)((const int64_t *)cells)[row];
    return ((const double *)cells)[row];
}

static double number_in(const cornu_table *table, const char *name, size_t row)
{
    return number_at(table, (size_t)cornu_table_find(table, name), row);
}

static const char *text_in(const cornu_table *table, const char *name, size_t row)
{
    return cornu_table_text(table, (size_t)cornu_table_find(table, name), row);
}

static json_t *json_number_or_null(double number)
{
    if (!isfinite(number))
        return json_null();
    return number == floor(number) && fabs(number) < 0x1p53 ? json_integer((json_int_t)number)
                                                            : json_real(number);
}

/* A file's name need not be UTF-8. */
static json_t *json_text_or_null(const char *text)
{
    json_t *value = *text ? json_string(text) : json_null();
    if (value)
        return value;
    char plain[4096];
    snprintf(plain, sizeof plain, "%s", text);
    for (char *letter = plain; *letter; letter++)
        if ((unsigned char)*letter > 127)
            *letter = '?';
    return json_string(plain);
}

static json_t *json_rows(const cornu_table *table)
{
    json_t *rows = json_array();
    for (size_t row = 0; row < cornu_table_rows(table); row++) {
        json_t *object = json_object();
        for (size_t column = 0; column < cornu_table_columns(table); column++) {
            const char *text = cornu_table_text(table, column, row);
            json_object_set_new(object, cornu_table_column_name(table, column),
                                text ? json_text_or_null(text)
                                     : json_number_or_null(number_at(table, column, row)));
        }
        json_array_append_new(rows, object);
    }
    return rows;
}

static int print_json(json_t *root)
{
    char *text = json_dumps(root, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
    json_decref(root);
    if (!text)
        return complain(EXIT_FAILED, "out of host memory");
    puts(text);
    free(text);
    return EXIT_DONE;
}

static void print_device(const cornu_table *devices, size_t row)
{
    const char *name = text_in(devices, "name", row), *driver = text_in(devices, "driver", row);
    printf("%-10s", text_in(devices, "device", row));
    if (*name)
        printf("%s%s%s\n%10s", name, *driver ? "; " : "", driver, "");
    if (number_in(devices, "available", row) == 0) {
        printf("unavailable: %s\n", text_in(devices, "note", row));
        return;
    }
    printf("%.1f GB, %.0f compute units", number_in(devices, "memory_bytes", row) / 1e9,
           number_in(devices, "compute_units", row));
    if (number_in(devices, "local_memory_bytes", row) > 0)
        printf("; groups of up to %.0f with %.0f KiB; buffers of up to %.1f GB",
               number_in(devices, "max_group_size", row),
               number_in(devices, "local_memory_bytes", row) / 1024,
               number_in(devices, "max_buffer_bytes", row) / 1e9);
    putchar('\n');
}

int print_devices(const cornu_table *devices, bool as_json)
{
    if (!as_json) {
        for (size_t row = 0; row < cornu_table_rows(devices); row++)
            print_device(devices, row);
        return EXIT_DONE;
    }
    json_t *rows = json_rows(devices);
    for (size_t row = 0; row < json_array_size(rows); row++)
        json_object_set_new(json_array_get(rows, row), "available",
                            json_boolean(number_in(devices, "available", row) != 0));
    return print_json(rows);
}

static const char *const shared_keys[] = {
    "height",     "width",      "channels", "dtype",  "format", "bit_depth",    "pixel_um",
    "interval_s", "exposure_s", "mosaic",   "slices", "series", "series_names", "channel_names"};
enum { SHAPE_KEYS = 4, SHARED_KEYS = sizeof shared_keys / sizeof *shared_keys };

/* What all sound files say under a key; NULL if they differ. */
static json_t *common_value(const json_t *files, const char *key)
{
    json_t *common = NULL;
    for (size_t i = 0; i < json_array_size(files); i++) {
        const json_t *file = json_array_get(files, i);
        if (!json_is_null(json_object_get(file, "error")))
            continue;
        if (common && !json_equal(common, json_object_get(file, key)))
            return NULL;
        common = json_object_get(file, key);
    }
    return common;
}

static json_t *summarise(const cornu_table *table, double frames, bool *alike)
{
    json_t *files = json_rows(table);
    json_t *summary = json_pack("{so}", "frames", json_number_or_null(frames));
    *alike = true;
    for (size_t i = 0; i < SHARED_KEYS; i++) {
        json_t *common = common_value(files, shared_keys[i]);
        json_object_set(summary, shared_keys[i], common ? common : json_null());
        *alike &= common || i >= SHAPE_KEYS;
    }
    json_object_set_new(summary, "files", files);
    return summary;
}

static void print_summary(json_t *summary)
{
    for (void *place = json_object_iter(summary); place;
         place = json_object_iter_next(summary, place)) {
        const json_t *value = json_object_iter_value(place);
        const char *key = json_object_iter_key(place);
        if (json_is_string(value))
            printf("%-15s%s\n", key, json_string_value(value));
        else if (json_is_number(value))
            printf("%-15s%.10g\n", key, json_number_value(value));
        else if (json_is_array(value))
            printf("%-15s%zu\n", key, json_array_size(value));
    }
}

static void print_file(const cornu_table *files, size_t row)
{
    const double frames = number_in(files, "frames", row);
    const double channels = number_in(files, "channels", row);
    printf("  %s: %.0f frame%s of %.0fx%.0f %s, %.0f channel%s\n", text_in(files, "file", row),
           frames, frames == 1 ? "" : "s", number_in(files, "width", row),
           number_in(files, "height", row), text_in(files, "dtype", row), channels,
           channels == 1 ? "" : "s");
}

int print_info(const cornu_table *files, double frames, bool as_json)
{
    bool alike = true;
    json_t *summary = summarise(files, frames, &alike);
    int exit_code = EXIT_DONE;
    if (as_json) {
        exit_code = print_json(summary);
    } else {
        print_summary(summary);
        json_decref(summary);
    }
    for (size_t row = 0; row < cornu_table_rows(files); row++) {
        const char *damage = text_in(files, "error", row);
        if (*damage)
            exit_code = complain(exit_code == EXIT_FAILED ? exit_code : EXIT_SKIPPED, "%s", damage);
        else if (!alike && !as_json)
            print_file(files, row);
    }
    return exit_code;
}

void print_profile(const cornu_table *profile)
{
    fprintf(stderr, "%-16s %-28s %8s %12s\n", "stage", "kernel", "calls", "time_ms");
    for (size_t row = 0; row < cornu_table_rows(profile); row++) {
        const char *stage = text_in(profile, "stage", row),
                   *kernel = text_in(profile, "kernel", row);
        fprintf(stderr, "%-16s %-28s %8.0f %12.3f\n", *stage ? stage : "-",
                *kernel ? kernel : "(total)", number_in(profile, "calls", row),
                number_in(profile, "time_ms", row));
    }
}
