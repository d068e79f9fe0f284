#include "cnn/library.h"

#include "core/arithmetic.h"

#include <ctype.h>
#include <string.h>

enum { LONGEST_NAME = 63 };

#define SETTLED "settled", false
#define EXACTLY(time) #time, false
#define WITHIN(time) #time, true
#define JSON(...) #__VA_ARGS__

static const cn_library_entry entries[] = {
#include "cnn/library.def"
#include "cnn/library_nonlinear.def"
};

const cn_library_entry *cn_library_at(size_t index)
{
    return index < CN_COUNT(entries) ? &entries[index] : NULL;
}

/* Letters to insert, drop or change, whatever their case. */
static int edits_between(const char *typed, const char *name, int length)
{
    int costs[LONGEST_NAME + 1];
    for (int j = 0; j <= length; j++)
        costs[j] = j;
    for (; *typed; typed++) {
        int diagonal = costs[0]++;
        for (int j = 1; j <= length; j++) {
            const bool differs =
                tolower((unsigned char)*typed) != tolower((unsigned char)name[j - 1]);
            const int changed = diagonal + differs, shifted = CN_MIN(costs[j], costs[j - 1]) + 1;
            diagonal = costs[j];
            costs[j] = CN_MIN(changed, shifted);
        }
    }
    return costs[length];
}

/* 0 for the name itself, 1 for it in another case, and more for others: least if it begins so. */
static int distance_to(const char *typed, const char *name, int length)
{
    const int typed_length = (int)strlen(typed), edits = edits_between(typed, name, length);
    if (edits == 0)
        return strncmp(typed, name, (size_t)length) != 0;
    const bool begins_so = typed_length < length && edits_between(typed, name, typed_length) == 0;
    return begins_so ? 2 : 2 * edits;
}

cornu_status cn_library_find(const char *name, const cn_library_entry **entry, cn_error *error)
{
    int least = -1;
    *entry = entries;
    for (size_t i = 0; i < CN_COUNT(entries); i++)
        for (const char *known = entries[i].names; *known; known += strspn(known, " ")) {
            const int length = (int)strcspn(known, " "),
                      distance = distance_to(name, known, length);
            if (least < 0 || distance < least) {
                least = distance;
                *entry = &entries[i];
            }
            known += length;
        }
    if (least <= 1)
        return CORNU_OK;
    return cn_fail(error, CORNU_ERROR_USAGE,
                   "there is no template or file '%s'; did you mean %.*s? See cornu cnn list", name,
                   (int)strcspn((*entry)->names, " "), (*entry)->names);
}

cornu_status cn_library_template(const cn_library_entry *entry, cn_template *template,
                                 cn_error *error)
{
    *template = (cn_template){.layer_count = 1};
    if (entry->more)
        CN_TRY(cn_template_parse(entry->more, NULL, template, error));
    cn_template_layer *layer = &template->layers[template->output_layer];
    template->dt = entry->dt;
    layer->z = entry->z;
    CN_TRY(cn_matrix_parse(entry->feedback, layer->feedback, error));
    CN_TRY(cn_matrix_parse(entry->control, layer->control, error));
    CN_TRY(cn_template_port_parse(entry->input, &template->input, error));
    CN_TRY(cn_template_port_parse(entry->initial, &layer->state, error));
    CN_TRY(cn_boundary_parse(entry->boundary, &template->boundary, error));
    return cn_template_time_parse(entry->time, &template->time, error);
}
