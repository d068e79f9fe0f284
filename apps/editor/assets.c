#include "assets.h"

#include "os/embed.h"

#include <string.h>

typedef struct asset {
    const char *group, *name, *text;
} asset;

#define ASSET(symbol, group, name, path) CN_EMBED(char, symbol, CN_FILE_BYTES(path));
#include "editor_assets.def"
#undef ASSET

static const asset assets[] = {
#define ASSET(symbol, group, name, path) {group, name, symbol},
#include "editor_assets.def"
    {0}};

static const char *type_of(const char *name)
{
    static const char *const types[][2] = {{".js", "text/javascript; charset=utf-8"},
                                           {".css", "text/css; charset=utf-8"},
                                           {".svg", "image/svg+xml"}};
    for (size_t i = 0; i < sizeof types / sizeof *types; i++)
        if (strstr(name, types[i][0]))
            return types[i][1];
    return "text/html; charset=utf-8";
}

reply serve_page_file(const char *name)
{
    for (const asset *file = assets; file->name; file++)
        if (strcmp(file->group, "page") == 0 && strcmp(file->name, name) == 0)
            return reply_copy(type_of(name), file->text, strlen(file->text));
    return reply_error(HTTP_NOT_FOUND, "the page has no such file");
}

json_t *examples_json(void)
{
    json_t *examples = json_array();
    for (const asset *file = assets; file->name; file++)
        if (strcmp(file->group, "example") == 0)
            json_array_append_new(examples,
                                  json_pack("{ssss}", "name", file->name, "text", file->text));
    return examples;
}
