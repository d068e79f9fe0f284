#include "report/page.h"

#include "os/embed.h"
#include "report/colour.h"

enum { COLOURS = 65 };

#define INCLUDE(name) CN_FILE_BYTES("report/page/" name)

CN_EMBED(char, cn_page_style, INCLUDE("style.css"));
CN_EMBED(char, cn_page_script,
         INCLUDE("elements.js") INCLUDE("numbers.js") INCLUDE("space.js") INCLUDE("charts.js")
             INCLUDE("motion.js") INCLUDE("scene.js") INCLUDE("pictures.js") INCLUDE("sizes.js")
                 INCLUDE("main.js"));

static const char head[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; img-src data:; "
    "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
    "<title>Cornu report</title>\n";

/* In JSON a '<' occurs only within strings. Escaped, no text can end the element that holds it. */
static int write_escaped(const char *text, size_t size, void *file)
{
    for (size_t i = 0; i < size; i++)
        if (text[i] == '<')
            fputs("\\u003c", file);
        else
            fputc(text[i], file);
    return 0;
}

static json_t *colours_json(void)
{
    json_t *colours = json_array();
    for (int i = 0; i < COLOURS; i++) {
        const cn_colour colour = cn_depth_colour(i / (COLOURS - 1.0));
        json_array_append_new(colours,
                              json_sprintf("#%02x%02x%02x", colour.red, colour.green, colour.blue));
    }
    return colours;
}

bool cn_page_write(FILE *file, json_t *data, const json_t *run)
{
    if (json_object_set_new(data, "run", json_deep_copy(run)) != 0 ||
        json_object_set_new(data, "colours", colours_json()) != 0)
        return false;
    fprintf(file,
            "%s<style>\n%s</style>\n</head>\n<body>\n"
            "<noscript>This report needs JavaScript.</noscript>\n"
            "<script id=\"data\" type=\"application/json\">",
            head, cn_page_style);
    const int failed =
        json_dump_callback(data, write_escaped, file, JSON_COMPACT | JSON_REAL_PRECISION(7));
    fprintf(file, "</script>\n<script>\n\"use strict\";\n%s</script>\n</body>\n</html>\n",
            cn_page_script);
    return !failed;
}
