/* The seeded property test: mutate FOLDER/TARGET/FILE... gives each file to its target whole, cut
 * short, and damaged at random. It needs no libFuzzer, and does the same every time. */
#include "targets.h"

#include "io/source.h"

#include <libgen.h>
#include <stdlib.h>
#include <string.h>

enum { ROUNDS = 300 };

static size_t random_below(uint64_t *seed, size_t limit)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(*seed >> 33) % limit;
}

/* Gives the new size. Headers are hit most, often with values at the edge of a range. */
static size_t damage(uint8_t *data, size_t size, uint64_t *seed)
{
    static const uint8_t edges[] = {0, 0, 1, 0x7f, 0x80, 0xff, 0xff, '9', '"', '\n'};
    for (size_t changes = 1 + random_below(seed, 4); changes--;) {
        const size_t start = random_below(seed, 1 + random_below(seed, size));
        const size_t length = 1 + random_below(seed, size - start < 4 ? size - start : 4);
        const size_t pick = random_below(seed, 2 * sizeof edges);
        memset(data + start, pick < sizeof edges ? edges[pick] : (int)random_below(seed, 256),
               length);
    }
    return random_below(seed, 4) ? size : random_below(seed, size);
}

static bool try_file(char *path)
{
    cn_source source;
    cn_error error;
    char *original = NULL;
    size_t size = 0;
    printf("%s\n", path);
    fflush(stdout);
    if (cn_source_open(path, &source, &error) == CORNU_OK)
        cn_source_load(&source, &original, &size, &error);
    cn_source_close(&source);
    const char *target = basename(dirname(path));
    uint8_t *copy = original && size > 0 ? malloc(size) : NULL;
    uint64_t seed = 1;
    for (int round = 0; copy && round <= ROUNDS; round++) {
        memcpy(copy, original, size);
        run_target(target, copy, round == 0 ? size : damage(copy, size, &seed));
    }
    const bool was_read = copy != NULL;
    free(copy);
    free(original);
    return was_read;
}

int main(int count, char **arguments)
{
    for (int i = 1; i < count; i++)
        if (!try_file(arguments[i]))
            return EXIT_FAILURE;
    return count > 1 ? EXIT_SUCCESS : EXIT_FAILURE;
}
