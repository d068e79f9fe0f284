#include "report/page.h"

/* The text of files in report/page, joined, as a string of this object alone. */
#define INCLUDE(name) ".incbin \"report/page/" name "\"\n"
#define EMBED(symbol, files)                                                                       \
    __asm__(".pushsection .rodata\n" #symbol ":\n" files ".byte 0\n.popsection");                  \
    extern const char(symbol)[] __attribute__((visibility("hidden")))

EMBED(cn_page_style, INCLUDE("style.css"));
EMBED(cn_page_script, INCLUDE("elements.js") INCLUDE("charts.js") INCLUDE("scene.js")
                          INCLUDE("pictures.js") INCLUDE("main.js"));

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

bool cn_page_write(FILE *file, const json_t *data)
{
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
