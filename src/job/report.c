#include "job/report.h"

#include "core/text.h"
#include "io/output.h"
#include "job/views.h"
#include "report/digest.h"
#include "report/page.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { COLOURS = 65, LONGEST_CROP_NAME = 64 };

struct cn_report {
    const cn_settings *settings;
    cn_monitor *monitor;
    cn_views views;

    cn_output *page; /* NULL without a report */
    cn_digest *digest;
    json_t *view;
    size_t rows_in_view;
    double frame_um[2];

    const char *folder; /* NULL without crops */
    bool made_folder;
    size_t frame;
};

static cornu_status open_folder(cn_report *report, cn_error *error)
{
    struct stat found;
    report->made_folder = mkdir(report->folder, 0777) == 0;
    const bool exists =
        (report->made_folder || errno == EEXIST) && stat(report->folder, &found) == 0;
    if (exists && !S_ISDIR(found.st_mode))
        return cn_fail(error, CORNU_ERROR_FILE, "crops: %s is not a folder", report->folder);
    if (!exists || access(report->folder, W_OK) != 0)
        return cn_fail(error, CORNU_ERROR_FILE, "crops: %s: %s", report->folder, strerror(errno));
    const cn_paths *inputs = &report->settings->inputs;
    for (size_t i = 0; i < inputs->count; i++)
        if (cn_path_same(inputs->names[i], report->folder))
            return cn_fail(error, CORNU_ERROR_USAGE,
                           "crops: %s is the folder of frames; choose another", report->folder);
    return CORNU_OK;
}

cornu_status cn_report_open(const cn_settings *settings, cn_monitor *monitor, cn_report **opened,
                            cn_error *error)
{
    const char *path = cn_settings_option(settings, "report").text;
    const char *folder = cn_settings_option(settings, "crops").text;
    *opened = NULL;
    if (!path && !folder)
        return CORNU_OK;
    cn_report *report = *opened = calloc(1, sizeof *report);
    if (!report)
        return cn_out_of_memory(error);
    *report = (cn_report){settings, monitor, .views = {settings}, .folder = folder};
    if (folder)
        CN_TRY(open_folder(report, error));
    if (!path)
        return CORNU_OK;
    report->digest = cn_digest_create();
    return report->digest ? cn_output_open(path, &report->page, error) : cn_out_of_memory(error);
}

void cn_report_release(cn_report *report)
{
    if (!report)
        return;
    cn_output_release(report->page);
    if (report->made_folder)
        rmdir(report->folder); /* which leaves it if it holds anything */
    cn_views_clear(&report->views);
    json_decref(report->view);
    free(report->digest);
    free(report);
}

typedef struct crop_path {
    char text[PATH_MAX + LONGEST_CROP_NAME];
} crop_path;

static crop_path path_of_crop(const cn_report *report, size_t row)
{
    crop_path path;
    cn_format(path.text, sizeof path.text, "%s/frame%06zu_%04zu.png", report->folder, report->frame,
              row);
    return path;
}

static cornu_status save_crop(void *argument, size_t row, cn_picture crop, cn_error *error)
{
    const cn_report *report = argument;
    void *bytes;
    size_t size;
    CN_TRY(cn_picture_png(crop, &bytes, &size, error));
    const cornu_status status = cn_output_save(path_of_crop(report, row).text, bytes, size, error);
    free(bytes);
    return status;
}

static cornu_status save_crops(cn_report *report, cn_points points, const cn_origin *origin,
                               cn_error *error)
{
    report->frame = origin->number;
    if (!origin->frame) {
        if (points.count > 0 && access(path_of_crop(report, 0).text, F_OK) != 0)
            cn_monitor_warn(report->monitor, "crops: frames done before the resume have none");
        return CORNU_OK;
    }
    CN_TRY(cn_views_crop(&report->views, origin, points, save_crop, report, error));
    /* An earlier run may have found more, and its last crops would pass for ours. */
    for (size_t row = points.count; unlink(path_of_crop(report, row).text) == 0;)
        row++;
    return CORNU_OK;
}

/* The pictures are of the first frame with detections; until there is one, of the first frame. */
static cornu_status digest_frame(cn_report *report, cn_points points, const cn_origin *origin,
                                 cn_error *error)
{
    cn_digest_add_frame(report->digest, (int64_t)origin->number, points);
    if (!origin->frame || (report->view && (report->rows_in_view > 0 || points.count == 0)))
        return CORNU_OK;
    const double pixel = cn_settings_parameter(report->settings, "pixel").number;
    report->frame_um[0] = pixel * (double)origin->frame->shape[CORNU_WIDTH];
    report->frame_um[1] = pixel * (double)origin->frame->shape[CORNU_HEIGHT];
    report->rows_in_view = points.count;
    json_decref(report->view);
    return cn_views_describe(&report->views, origin, points, &report->view, error);
}

cornu_status cn_report_add(cn_report *report, const cornu_table *rows, const cn_origin *origin,
                           cn_error *error)
{
    if (!report)
        return CORNU_OK;
    if (report->settings->takes_table)
        return cn_digest_add_tracks(report->digest, rows, error);
    cn_points points;
    CN_TRY(cn_points_read(rows, CN_NEEDS_Z, &points, error));
    cornu_status status = report->page ? digest_frame(report, points, origin, error) : CORNU_OK;
    if (status == CORNU_OK && report->folder)
        status = save_crops(report, points, origin, error);
    free(points.items);
    return status;
}

static json_t *colours_json(void)
{
    json_t *colours = json_array();
    for (int i = 0; i < COLOURS; i++) {
        const cn_colour colour = cn_depth_colour(i / (COLOURS - 1.0));
        json_array_append_new(colours,
                              json_sprintf("#%02x%02x%02x", colour.red, colour.green, colour.blue));
    }
    return colours;
}

static bool add_view(json_t *data, const cn_report *report)
{
    const cn_value z = cn_settings_parameter(report->settings, "z");
    json_t *box = json_pack("[[fff][fff]]", 0.0, 0.0, z.number, report->frame_um[0],
                            report->frame_um[1], z.last);
    return json_object_set_new(data, "box", box) == 0 &&
           json_object_set(data, "view", report->view) == 0;
}

cornu_status cn_report_stage(cn_report *report, const json_t *run, cn_error *error)
{
    if (!report || !report->page)
        return CORNU_OK;
    json_t *data = cn_digest_json(report->digest);
    const bool written = json_object_set_new(data, "run", json_deep_copy(run)) == 0 &&
                         json_object_set_new(data, "colours", colours_json()) == 0 &&
                         (!report->view || add_view(data, report)) &&
                         cn_page_write(cn_output_file(report->page), data);
    json_decref(data);
    return written ? cn_output_close(report->page, error) : cn_out_of_memory(error);
}

cornu_status cn_report_commit(cn_report *report, cn_error *error)
{
    if (!report)
        return CORNU_OK;
    report->made_folder = false;
    return report->page ? cn_output_commit(report->page, error) : CORNU_OK;
}
