#include "io/ome_set.h"

#include "io/ome.h"
#include "io/tiff.h"
#include "os/file.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

static cornu_status parse_file(cn_source *source, cn_xml **root, cn_error *error)
{
    uint8_t head[4];
    if (source->is_pipe)
        return cn_damaged(error, "it is a pipe");
    CN_TRY(cn_source_read(source, 0, head, sizeof head, error));
    const cn_tiff_tag place = cn_tiff_has_signature(head)
                                  ? cn_tiff_find_tag(source, 0, TIFFTAG_IMAGEDESCRIPTION)
                                  : (cn_tiff_tag){.count = source->size};
    if (place.count > CN_MOST_OME_BYTES)
        return cn_damaged(error, "its OME-XML is over the limit of %d MiB",
                          CN_MOST_OME_BYTES >> 20);
    CN_TRY(cn_source_require(source, place.at, place.count, error));
    char *text = malloc(place.count + 1);
    if (!text)
        return cn_out_of_memory(error);
    cornu_status status = cn_source_read(source, place.at, text, place.count, error);
    /* A description ends with a zero; a companion in UTF-16 is full of them. */
    if (status == CORNU_OK)
        status =
            cn_xml_parse(text, place.at ? strnlen(text, place.count) : place.count, root, error);
    free(text);
    CN_TRY(status);
    return cn_xml_is(*root, "OME") ? CORNU_OK : cn_damaged(error, "it has no OME-XML");
}

cornu_status cn_ome_load(const char *path, cn_xml **root, cn_error *error)
{
    cn_source source;
    *root = NULL;
    CN_TRY(cn_source_open(path, &source, error));
    const cornu_status status = parse_file(&source, root, error);
    cn_source_close(&source);
    return status;
}

static size_t count_pages(const char *path)
{
    cn_tiff_file file = {0};
    const size_t pages = cn_tiff_file_open(&file, path, &(cn_error){""}) ? 0 : file.index.count;
    cn_tiff_file_close(&file);
    return pages;
}

/* The file with the XML comes first. Empty where the XML does not load, which opening reports. */
static cornu_status find_members(const char *path, cn_paths *members, cn_error *error)
{
    cn_xml *root = NULL;
    cornu_status status = cn_ome_load(path, &root, error);
    char *holder = cn_ome_holder(root, path);
    if (holder) {
        cn_xml_release(root);
        status = cn_ome_load(holder, &root, error);
    }
    const char *host_path = holder ? holder : path;
    const cn_ome_host host = {host_path, cn_xml_attribute(root, "UUID"),
                              .pages = !cn_path_has_extension(host_path, "ome"), .holds_xml = true};
    if (status == CORNU_OK)
        status = cn_ome_files(root, &host, members, error);
    cn_xml_release(root);
    free(holder);
    return status == CORNU_ERROR_MEMORY ? status : CORNU_OK;
}

/* Whether the user picked pictures out of a set, rather than naming the set. */
static bool is_selection(const char *path, const cn_paths *members, const json_t *states)
{
    if (json_object_get(states, members->names[0]))
        return false;
    bool lacks_some = false;
    for (size_t i = 1; i < members->count && !lacks_some; i++)
        lacks_some =
            !json_object_get(states, members->names[i]) && cn_file_exists(members->names[i]);
    return lacks_some && count_pages(path) == 1;
}

/* `states` has each of the user's paths: null until its set is met, then whether it stays. */
static cornu_status take_path(const char *path, json_t *states, cn_paths *kept, cn_paths *parts,
                              cn_error *error)
{
    const json_t *state = json_object_get(states, path);
    /* The standard asks for names like these. Looking into every file would slow large folders. */
    if (!json_is_null(state) || !strcasestr(cn_path_base(path), ".ome"))
        return json_is_false(state) ? CORNU_OK : cn_paths_add(kept, path, error);
    cn_paths members = {0};
    cornu_status status = find_members(path, &members, error);
    const bool stays = members.count <= 1 || is_selection(path, &members, states);
    if (status == CORNU_OK)
        status = cn_paths_add(kept, stays ? path : members.names[0], error);
    for (size_t i = 0; status == CORNU_OK && i < members.count; i++) {
        if (json_object_get(states, members.names[i]))
            json_object_set_new_nocheck(states, members.names[i], json_boolean(stays));
        if (!stays)
            status = cn_paths_add(parts, members.names[i], error);
    }
    cn_paths_clear(&members);
    return status;
}

cornu_status cn_ome_gather(cn_paths *paths, cn_paths *parts, cn_error *error)
{
    cn_paths kept = {.keeps_order = paths->keeps_order};
    json_t *states = json_object();
    cornu_status status = CORNU_OK;
    for (size_t i = 0; status == CORNU_OK && i < paths->count; i++)
        if (json_object_set_new_nocheck(states, paths->names[i], json_null()) != 0)
            status = cn_out_of_memory(error);
    for (size_t i = 0; status == CORNU_OK && i < paths->count; i++)
        status = take_path(paths->names[i], states, &kept, parts, error);
    json_decref(states);
    cn_paths_clear(paths);
    *paths = kept;
    return status;
}
