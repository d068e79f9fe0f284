/* Wildcards. Windows's own have no [a-z], and also match a file's short name. */
#include "os/folder.h"

#include "os/file.h"
#include "os/system.h"

#include <ctype.h>

/* The bytes of one letter of UTF-8, as a number that keeps the letters' order. */
static uint32_t take_letter(const char **text, bool ignores_case)
{
    uint32_t letter = (unsigned char)*(*text)++;
    while (letter >= 0xc0 && (**text & 0xc0) == 0x80)
        letter = letter << 8 | (unsigned char)*(*text)++;
    return ignores_case && letter < 0x80 ? (uint32_t)tolower((int)letter) : letter;
}

/* Moves past one element of the pattern, which is no star. */
static bool take_element(const char **pattern, uint32_t letter, bool ignores_case)
{
    const char *next = *pattern + 1;
    const bool is_negated = **pattern == '[' && (*next == '!' || *next == '^');
    next += is_negated;
    const char *end = **pattern == '[' && *next ? strchr(next + 1, ']') : NULL;
    if (!end) {
        const uint32_t wanted = take_letter(pattern, ignores_case);
        return wanted == '?' || wanted == letter;
    }
    bool is_listed = false;
    while (next < end) {
        const uint32_t low = take_letter(&next, ignores_case);
        const bool is_range = *next == '-' && next + 1 < end;
        next += is_range;
        const uint32_t high = is_range ? take_letter(&next, ignores_case) : low;
        is_listed |= low <= letter && letter <= high;
    }
    *pattern = end + 1;
    return is_listed != is_negated;
}

/* After a mismatch, the last star takes one more letter. */
static bool fits(const char *pattern, const char *text, bool ignores_case)
{
    const char *after_star = NULL, *starred_end = NULL;
    while (*text) {
        if (*pattern == '*') {
            after_star = ++pattern;
            starred_end = text;
        } else if (!*pattern ||
                   !take_element(&pattern, take_letter(&text, ignores_case), ignores_case)) {
            if (!after_star)
                return false;
            take_letter(&starred_end, false);
            pattern = after_star;
            text = starred_end;
        }
    }
    return pattern[strspn(pattern, "*")] == '\0';
}

bool cn_fits_pattern(const char *pattern, const char *text)
{
    return fits(pattern, text, false);
}

typedef struct path_search {
    bool (*visit)(const char *path, void *argument);
    void *argument;
    char path[PATH_MAX];
} path_search;

/* The path's first `length` bytes are a folder, in which the pattern goes on. False to stop. */
static bool descend(path_search *search, size_t length, const char *pattern)
{
    char *path = search->path, part[NAME_MAX + 1];
    const size_t room = sizeof search->path - length;
    size_t plain = strcspn(pattern, "*?[");
    const bool is_last = pattern[plain] == '\0';
    while (!is_last && plain > 0 && !strchr("/\\:", pattern[plain - 1]))
        plain--;
    if ((size_t)snprintf(path + length, room, "%.*s", (int)plain, pattern) >= room)
        return true;
    if (is_last)
        return cn_entry_at(path).kind == CN_NO_FILE || search->visit(path, search->argument);
    length += plain;
    pattern += plain;
    const size_t part_length = strcspn(pattern, "/\\");
    snprintf(part, sizeof part, "%.*s", (int)part_length, pattern);
    cn_listing *listing = cn_listing_open(length > 0 ? path : ".");
    bool goes_on = true;
    for (const char *name; goes_on && (name = cn_listing_next(listing));)
        if ((*name != '.' || *part == '.') && (fits(part, name, true) || strcmp(part, name) == 0) &&
            length + strlen(name) < sizeof search->path)
            goes_on = descend(search, (size_t)(stpcpy(path + length, name) - path),
                              pattern + part_length);
    cn_listing_close(listing);
    return goes_on;
}

bool cn_visit_matches(const char *pattern, bool (*visit)(const char *path, void *argument),
                      void *argument)
{
    path_search search = {visit, argument};
    const char *home =
        pattern[0] == '~' && cn_is_separator(pattern[1]) ? cn_environment("USERPROFILE") : NULL;
    const int prefix = strncmp(pattern, "\\\\?\\", 4) == 0 ? 4 : 0;
    snprintf(search.path, sizeof search.path, "%s%.*s", home ? home : "", prefix, pattern);
    descend(&search, strlen(search.path), pattern + prefix + (home != NULL));
    return true;
}
