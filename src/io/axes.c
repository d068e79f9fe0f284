#include "io/axes.h"

#include "core/arithmetic.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

bool cn_order_add(cn_plane_order *order, char letter, uint64_t size)
{
    if (order->count == CN_MOST_STORED_AXES)
        return false;
    const int capital = toupper((unsigned char)letter);
    order->kinds[order->count] = capital == 'C'   ? CN_CHANNEL_AXIS
                                 : capital == 'Z' ? CN_SLICE_AXIS
                                                  : CN_TIME_AXIS;
    order->sizes[order->count++] = CN_MAX(size, 1);
    return true;
}

uint64_t cn_order_size(const cn_plane_order *order, cn_plane_axis kind)
{
    uint64_t size = 1;
    for (size_t i = 0; i < order->count; i++)
        size = order->kinds[i] == kind ? cn_times(size, order->sizes[i]) : size;
    return size;
}

uint64_t cn_order_planes(const cn_plane_order *order)
{
    uint64_t planes = 1;
    for (size_t i = 0; i < order->count; i++)
        planes = cn_times(planes, order->sizes[i]);
    return planes;
}

void cn_order_indices(const cn_plane_order *order, uint64_t plane, uint64_t *indices)
{
    for (int kind = 0; kind < CN_PLANE_AXES; kind++)
        for (size_t i = 0; i < order->count; i++)
            if ((int)order->kinds[i] == kind) {
                indices[i] = plane % order->sizes[i];
                plane /= order->sizes[i];
            }
}

/* Planes past the stated sizes are further time points, stored in the same order. */
uint64_t cn_order_place(const cn_plane_order *order, uint64_t plane)
{
    uint64_t indices[CN_MOST_STORED_AXES] = {0}, place = plane / cn_order_planes(order);
    cn_order_indices(order, plane, indices);
    for (size_t i = order->count; i--;)
        place = place * order->sizes[i] + indices[i];
    return place;
}

cornu_status cn_set_axes(cn_recording *recording, uint64_t channels, uint64_t slices,
                         uint64_t times, cn_error *error)
{
    if (cn_times(channels, recording->channels) > CN_MOST_CHANNELS)
        return cn_damaged(error, "%" PRIu64 " channels are over the limit of %" PRIu64,
                          cn_times(channels, recording->channels), CN_MOST_CHANNELS);
    CN_TRY(cn_set_frames(recording, cn_times(cn_times(channels, slices), times), error));
    recording->channel_planes = channels;
    recording->slices = slices;
    return CORNU_OK;
}

char *cn_list_names(const cn_paths *names, size_t count, char list[CN_NAME_LIST_SIZE])
{
    enum { LONGEST_ENTRY = 120 };
    if (names->count == 0)
        return cn_format(list, CN_NAME_LIST_SIZE, count > 1 ? "0 to %zu" : "%zu", count - 1);
    list[0] = '\0';
    for (size_t i = 0, length = 0; i < count; i++, length = strlen(list)) {
        const char *name = i < names->count ? names->names[i] : "";
        if (length + LONGEST_ENTRY >= CN_NAME_LIST_SIZE) {
            cn_format(list + length, CN_NAME_LIST_SIZE - length, " ... %zu", count - 1);
            break;
        }
        /* A long name is cut between letters, not inside one. */
        int shown = (int)strnlen(name, LONGEST_ENTRY - 40);
        while (shown > 0 && (name[shown] & 0xc0) == 0x80)
            shown--;
        cn_format(list + length, CN_NAME_LIST_SIZE - length, *name ? "%s%zu (%.*s)" : "%s%zu",
                  i ? ", " : "", i, shown, name);
    }
    return list;
}

/* By a name that only one has, or else by number; SIZE_MAX for other text. A name may be a path
 * from the root. */
static size_t find(const cn_paths *names, const char *text)
{
    const char *name = text + (*text == '/');
    for (int exact = 1; exact >= 0 && *name; exact--) {
        size_t matches = 0, found = 0;
        for (size_t i = 0; i < names->count; i++)
            if ((exact ? strcmp(names->names[i], name) : strcasecmp(names->names[i], name)) == 0) {
                matches++;
                found = i;
            }
        if (matches == 1)
            return found;
    }
    const bool is_number = text[0] && text[strspn(text, "0123456789")] == '\0';
    return is_number ? CN_MIN(strtoull(text, NULL, 10), SIZE_MAX - 1) : SIZE_MAX;
}

/* A choice for the main input need not fit a background that lacks the axis. */
static bool applies(const cn_recording *recording, const char *text, size_t count)
{
    return text && (count > 1 || recording->options.purpose != CN_READ_AS_REFERENCE);
}

cornu_status cn_choose_series(const cn_recording *recording, size_t *series, cn_error *error)
{
    const cn_paths *names = &recording->series_names;
    const char *text = recording->options.series;
    const size_t count = CN_MAX(names->count, 1);
    char list[CN_NAME_LIST_SIZE];
    *series = applies(recording, text, count) ? find(names, text) : 0;
    if (*series >= count)
        return cn_fail(error, CORNU_ERROR_USAGE, "'%s' is not one of its series: %s", text,
                       cn_list_names(names, count, list));
    if (!text && count > 1 && recording->options.purpose != CN_READ_TO_LIST)
        return cn_fail(error, CORNU_ERROR_USAGE, "it has %zu series; choose with --series: %s",
                       count, cn_list_names(names, count, list));
    return CORNU_OK;
}

static cornu_status choose_slice(const cn_recording *recording, ptrdiff_t *slice, cn_error *error)
{
    const char *text = recording->options.slice;
    const size_t slices = recording->slices;
    *slice = CN_ALL;
    if (applies(recording, text, slices)) {
        const size_t found = find(&(cn_paths){0}, text);
        if (found >= slices)
            return cn_fail(error, CORNU_ERROR_USAGE, "it has no slice '%s', only numbers 0 to %zu",
                           text, slices - 1);
        *slice = (ptrdiff_t)found;
    } else if (recording->options.purpose == CN_READ_AS_FILM && slices > 1 &&
               (size_t)recording->frames > slices * recording->channel_planes) {
        return cn_fail(error, CORNU_ERROR_USAGE,
                       "it has %zu slices at each time; choose with --slice: 0 to %zu", slices,
                       slices - 1);
    }
    return CORNU_OK;
}

/* Names of colours, and channels that share a plane, are left to cn_channel_choose. */
cornu_status cn_choose_planes(const cn_recording *recording, cn_plane_choice *choice,
                              cn_error *error)
{
    const char *text = recording->options.channel;
    const size_t planes = recording->channel_planes;
    const size_t count = planes > 1 ? planes : recording->channels;
    const cn_paths *names = &recording->channel_names;
    char list[CN_NAME_LIST_SIZE];
    /* Decoders of formats with one series do not ask. */
    CN_TRY(cn_choose_series(recording, &(size_t){0}, error));
    const size_t found = text ? find(names, text) : SIZE_MAX;
    const bool is_plane = found != SIZE_MAX && (planes > 1 || (count == 1 && names->count > 0));
    /* Which of two dyes is the green one, only a name can tell. */
    const bool is_separate = count > 1 && recording->metadata.has_separate_channels > 0;
    const bool is_absent =
        is_plane ? found >= count : is_separate && count != 3 && found == SIZE_MAX;
    if (is_absent && applies(recording, text, count))
        return cn_fail(error, CORNU_ERROR_USAGE, "it has no channel '%s', only %s", text,
                       cn_list_names(names, count, list));
    choice->channel = is_plane ? (ptrdiff_t)CN_MIN(found, count - 1) : CN_ALL;
    if (!text && is_separate && recording->options.purpose >= CN_READ_TO_MEASURE)
        return cn_fail(error, CORNU_ERROR_USAGE, "it has %zu channels; choose with --channel: %s",
                       count, cn_list_names(names, count, list));
    return choose_slice(recording, &choice->slice, error);
}
