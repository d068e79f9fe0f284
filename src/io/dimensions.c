#include "io/dimensions.h"

#include <string.h>
#include <strings.h>

/* Until they get their letters: a side of the image, colours, and a dimension without a hint. */
enum { SIDE = 'P', COLOUR = 'R', UNKNOWN = '?' };

/* By the first word, as in "time_s" or "X (um)". HoloPy calls its colours illumination. */
static char letter_for(const char *name)
{
    static const struct {
        char letter;
        const char *words;
    } meanings[] = {{SIDE, " x y row rows height col cols column columns width "},
                    {'T', " t time times frame frames "},
                    {'Z', " z depth slice slices plane planes "},
                    {'C', " c channel channels band illumination wavelength "},
                    {COLOUR, " rgb rgba color colour "}};
    char word[CN_DIMENSION_NAME_SIZE + 2];
    cn_format(word, sizeof word, " %.*s ", (int)strcspn(name, " _-([/"), name);
    for (size_t i = 0; i < CN_COUNT(meanings); i++)
        if (strcasestr(meanings[i].words, word))
            return meanings[i].letter;
    return UNKNOWN;
}

static size_t count_letter(const cn_dimensions *self, char letter)
{
    size_t count = 0;
    for (size_t i = 0; i < self->count; i++)
        count += self->letters[i] == letter;
    return count;
}

/* The two that are named so, else the last two that are free, else the last two of all. */
static void find_sides(cn_dimensions *self)
{
    static const char candidates[] = {SIDE, UNKNOWN, 'Z', 'T', 'C', COLOUR};
    size_t found = 0;
    for (size_t rank = 0; rank < CN_COUNT(candidates); rank++)
        for (size_t i = self->count; i-- && found < 2;)
            if (self->letters[i] == candidates[rank]) {
                self->letters[i] = 'X';
                found++;
            }
    *strchr(self->letters, 'X') = 'Y';
}

/* In ImageJ's order: time, slice, channel. Of two, the second is a channel if there are few. */
static void name_the_rest(cn_dimensions *self)
{
    enum { MOST_LIKELY_CHANNELS = 16 };
    size_t open = 0;
    for (size_t i = 0; i < self->count; i++)
        open += (self->letters[i] == UNKNOWN || self->letters[i] == SIDE) && self->sizes[i] > 1;
    bool has_time = count_letter(self, 'T') > 0;
    for (size_t i = 0; i < self->count; i++) {
        char *letter = &self->letters[i];
        if (*letter != UNKNOWN && *letter != SIDE)
            continue;
        const bool is_last = self->sizes[i] > 1 && --open == 0;
        const bool has_channel = count_letter(self, 'C') + count_letter(self, COLOUR) > 0;
        if (self->sizes[i] <= 1 || !has_time)
            *letter = 'T';
        else if (!is_last || has_channel || self->sizes[i] > MOST_LIKELY_CHANNELS)
            *letter = 'Z';
        else
            *letter = self->is_column_major && self->sizes[i] == 3 ? COLOUR : 'C';
        has_time |= self->sizes[i] > 1;
    }
}

void cn_dimensions_interpret(cn_dimensions *self)
{
    const size_t last = self->count - 1;
    memset(self->letters, 0, sizeof self->letters);
    for (size_t i = 0; i < self->count; i++)
        self->letters[i] = letter_for(self->names[i]);
    /* As NumPy's users have it: (height, width, 3), and (frames, height, width, channels). */
    const uint64_t samples = self->sizes[last];
    if (self->letters[last] == UNKNOWN && !self->is_column_major && self->count > 2 &&
        count_letter(self, 'C') == 0 && samples <= 4 && (samples != 2 || self->count > 3))
        self->letters[last] = samples >= 3 ? COLOUR : 'C';
    find_sides(self);
    name_the_rest(self);
    self->has_colours = count_letter(self, COLOUR) > 0;
    self->order = (cn_plane_order){0};
    for (size_t i = self->count; i--;) {
        char *letter = &self->letters[i];
        if (*letter == COLOUR || *letter == 'C')
            *letter = i == last ? 'S' : 'C';
        if (strchr("CZT", *letter))
            cn_order_add(&self->order, *letter, self->sizes[i]);
    }
}

uint64_t cn_dimension_size(const cn_dimensions *self, char letter)
{
    const char *found = strchr(self->letters, letter);
    return found ? self->sizes[found - self->letters] : 1;
}

void cn_dimensions_locate(const cn_dimensions *self, uint64_t plane, uint64_t *start,
                          uint64_t *count)
{
    uint64_t indices[CN_MOST_STORED_AXES] = {0};
    cn_order_indices(&self->order, plane, indices);
    for (size_t i = self->count, axis = 0; i--;) {
        const bool is_within = strchr("YXS", self->letters[i]) != NULL;
        start[i] = is_within ? 0 : indices[axis++];
        count[i] = is_within ? self->sizes[i] : 1;
    }
}
