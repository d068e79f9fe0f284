#include "io/channel.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static bool is_named(const char *text, const char *name)
{
    return strcasecmp(text, name) == 0;
}

/* Gives `channels` or more for one that is absent, and CN_ALL_CHANNELS for an unknown name. */
static long find_channel(const char *text, long channels)
{
    static const char *const colours[] = {"red", "green", "blue"};
    const bool has_colour = channels == 3 || channels == 4;
    for (size_t i = 0; i < CN_COUNT(colours); i++)
        if (is_named(text, colours[i]))
            return channels >= 3 ? (long)i : 0;
    if (is_named(text, "alpha"))
        return channels == 2 || channels == 4 ? channels - 1 : channels;
    if (is_named(text, "grey") || is_named(text, "gray"))
        return has_colour ? CN_GREY_CHANNEL : channels <= 2 ? 0 : channels;
    if (text[0] && text[strspn(text, "0123456789")] == '\0')
        return strtol(text, NULL, 10);
    return CN_ALL_CHANNELS;
}

cornu_status cn_channel_choose(const cn_recording *recording, const char *text, int *channel,
                               cn_error *error)
{
    const long channels = (long)recording->channels;
    *channel = CN_ALL_CHANNELS;
    const long found = find_channel(text, channels);
    if (found == CN_ALL_CHANNELS)
        return cn_fail(error, CORNU_ERROR_USAGE,
                       "channel '%s' is not all, grey, red, green, blue, alpha or a number", text);
    if (found >= channels || (found == CN_GREY_CHANNEL && recording->dtype == CORNU_COMPLEX64))
        return cn_fail(error, CORNU_ERROR_USAGE, "it has no channel '%s', only numbers 0 to %ld",
                       text, channels - 1);
    if (channels > 1)
        *channel = (int)found;
    return CORNU_OK;
}

void cn_channel_extract(const cn_recording *recording, int channel, const void *pixels, void *plane)
{
    const cornu_dtype dtype = recording->dtype;
    const size_t count = recording->width * recording->height, size = cn_dtype_size(dtype);
    if (channel != CN_GREY_CHANNEL) {
        cn_copy_spaced(plane, 1, (const char *)pixels + (size_t)channel * size, recording->channels,
                       count, size);
        return;
    }
    for (size_t i = 0, first = 0; i < count; i++, first += recording->channels) {
        const double thousandths = 299 * cn_sample_value(dtype, pixels, first) +
                                   587 * cn_sample_value(dtype, pixels, first + 1) +
                                   114 * cn_sample_value(dtype, pixels, first + 2);
        cn_set_sample(dtype, plane, i, thousandths / 1000);
    }
}
