#include "overwrite.h"

#include "folder.h"

#include <stdint.h>

/* FNV-1a, cut so that the page's numbers hold it. */
static uint64_t digest_of(const char *file)
{
    const cn_file_status metadata = cn_file_at(file);
    char stamp[STAMP_SIZE];
    uint64_t digest = 0xcbf29ce484222325;
    for (const char *letter = folder_stamp(&metadata, stamp); *letter; letter++)
        digest = (digest ^ (unsigned char)*letter) * 0x100000001b3;
    return digest >> 16;
}

static json_t *stamps_json(const cornu_table *files)
{
    json_t *stamps = json_object();
    for (size_t row = 0; row < cornu_table_rows(files); row++) {
        json_t *path = text_json(cornu_table_text(files, 0, row));
        const json_int_t others =
            json_integer_value(json_object_get(stamps, path ? json_string_value(path) : ""));
        const uint64_t stamp = (uint64_t)others ^ digest_of(cornu_table_text(files, 1, row));
        json_object_set_new(stamps, json_string_value(path), json_integer((json_int_t)stamp));
        json_decref(path);
    }
    return stamps;
}

/* NULL, with the answer in `refusal`, after a failure. Faults of the flow are the run's to tell. */
static json_t *find_stamps(editor *self, const json_t *request, reply *refusal)
{
    cornu_context *context = editor_side_context(refusal);
    cornu_flow *flow =
        context ? editor_create_preview(self, context, text_in(request, "path"), refusal) : NULL;
    cornu_table *files = NULL;
    if (flow && !cornu_flow_set(flow, "preview", "false") && !cornu_flow_set(flow, "live", "false"))
        cornu_flow_load(flow, text_in(request, "text"));
    json_t *stamps = flow && !cornu_flow_replaced(flow, &files) ? stamps_json(files) : NULL;
    if (flow && !stamps)
        *refusal = reply_error(HTTP_FAILED, "out of host memory");
    cornu_table_release(files);
    cornu_flow_release(flow);
    cornu_context_release(context);
    return stamps;
}

reply overwrite_list(editor *self, const json_t *request)
{
    reply refusal;
    json_t *stamps = find_stamps(self, request, &refusal);
    return stamps ? reply_json(json_pack("{so}", "files", stamps)) : refusal;
}

reply overwrite_screen(editor *self, const json_t *request)
{
    const json_t *allowed = json_object_get(request, "replace");
    reply answer = {0};
    json_t *stamps = json_is_true(allowed) ? NULL : find_stamps(self, request, &answer);
    const char *path = NULL;
    json_t *stamp = NULL;
    json_object_foreach(stamps, path, stamp)
    {
        if (!answer.status && !json_equal(stamp, json_object_get(allowed, path)))
            answer = reply_error(HTTP_CONFLICT, "%s already exists, so nothing was run", path);
    }
    json_decref(stamps);
    return answer;
}
