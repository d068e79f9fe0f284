/* What the files of a sequence tell of their order, once they have been opened. */
#include "io/order.h"
#include "io/sequence.h"
#include "os/file.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* Frames from before a trigger may all be numbered backwards from it: img-3, img-2, img-1. */
static bool runs_backwards(const cn_sequence *sequence)
{
    const cn_sequence_file *previous = NULL;
    size_t pairs = 0;
    for (const cn_sequence_file *file = sequence->files;
         file < sequence->files + sequence->file_count; file++) {
        if (file->damage)
            continue;
        if (previous && !(file->metadata.time_s < previous->metadata.time_s))
            return false;
        pairs += previous != NULL;
        previous = file;
    }
    return pairs > 0;
}

static void reverse(cn_sequence *sequence)
{
    for (size_t low = 0, high = sequence->file_count - 1; low < high; low++, high--) {
        const cn_sequence_file file = sequence->files[low];
        char *name = sequence->paths.names[low];
        sequence->files[low] = sequence->files[high];
        sequence->paths.names[low] = sequence->paths.names[high];
        sequence->files[high] = file;
        sequence->paths.names[high] = name;
    }
}

/* The sequence can be cleared also after memory has run out. */
static cornu_status fill_gaps(cn_sequence *sequence, const cn_counter *counter, size_t missing,
                              cn_error *error)
{
    const size_t count = sequence->file_count + missing;
    char **names = calloc(count, sizeof *names), **known = sequence->paths.names;
    cn_sequence_file *files = calloc(count, sizeof *files);
    const bool has_room = names && files;
    bool is_whole = has_room;
    for (size_t i = 0, place = 0; has_room && i < sequence->file_count; i++) {
        names[place] = known[i];
        files[place++] = sequence->files[i];
        const size_t gap =
            i + 1 < sequence->file_count ? cn_counter_gap(counter, known[i], known[i + 1]) : 0;
        for (size_t step = 1; step <= gap; step++, place++) {
            char name[PATH_MAX];
            cn_error damage;
            cn_error_set(&damage, "%s: the file is missing from the series",
                         cn_counter_name(counter, known[i], step, name, sizeof name));
            names[place] = strdup(name);
            files[place] = (cn_sequence_file){
                .frames = 1, .damage = strdup(damage.message), .metadata = cn_unknown_metadata()};
            is_whole &= names[place] && files[place].damage;
        }
    }
    free(has_room ? known : names);
    free(has_room ? sequence->files : files);
    if (has_room) {
        sequence->paths = (cn_paths){names, count, count};
        sequence->files = files;
        sequence->file_count = count;
    }
    return is_whole ? CORNU_OK : cn_out_of_memory(error);
}

/* A gap is kept where it is plainly a loss: each file is one frame, most are there, and the absent
 * ones were not merely left out. */
static cornu_status keep_gaps(cn_sequence *sequence, cn_error *warning, cn_error *error)
{
    char *const *names = sequence->paths.names;
    cn_counter counter;
    bool is_series;
    CN_TRY(cn_counter_find(names, sequence->file_count, &counter, &is_series, error));
    if (!is_series)
        return CORNU_OK;
    char name[PATH_MAX], first[PATH_MAX];
    size_t missing = 0;
    bool is_loss = counter.is_even && sequence->files[0].frames == 1;
    for (size_t i = 1; i < sequence->file_count; i++) {
        const size_t gap = cn_counter_gap(&counter, names[i - 1], names[i]);
        if (gap > 0 && missing == 0)
            cn_counter_name(&counter, names[i - 1], 1, first, sizeof first);
        missing += gap;
        is_loss &= sequence->files[i].frames == 1 && missing <= sequence->file_count;
        for (size_t step = 1; is_loss && step <= gap; step++)
            is_loss =
                !cn_file_exists(cn_counter_name(&counter, names[i - 1], step, name, sizeof name));
    }
    if (missing > 0 && is_loss)
        return fill_gaps(sequence, &counter, missing, error);
    if (missing > 0)
        cn_error_set(warning,
                     "%s%s not among the inputs, and the frames are numbered without a gap", first,
                     missing > 1 ? " and others are" : " is");
    return CORNU_OK;
}

static bool has_one_size(const cn_sequence *sequence)
{
    const size_t *shape = NULL;
    for (const cn_sequence_file *file = sequence->files;
         file < sequence->files + sequence->file_count; file++) {
        if (!file->damage && shape && memcmp(shape, file->shape, sizeof file->shape) != 0)
            return false;
        shape = file->damage ? shape : file->shape;
    }
    return true;
}

cornu_status cn_sequence_arrange(cn_sequence *sequence, cn_error *warning, cn_error *error)
{
    if (sequence->is_collection || !has_one_size(sequence))
        return CORNU_OK;
    const bool is_backwards = runs_backwards(sequence);
    CN_TRY(keep_gaps(sequence, warning, error));
    if (is_backwards)
        reverse(sequence);
    return CORNU_OK;
}
