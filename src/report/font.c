#include "report/font.h"

#include "core/macros.h"
#include "os/library.h"
#include "os/threads.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { FORMAT_A8 = 2, UPRIGHT = 0, REGULAR = 0 };

typedef struct text_extents {
    double left, top, width, height, advance_x, advance_y;
} text_extents;

/* The result, the name after "cairo_", the arguments. */
#define FUNCTIONS(X)                                                                               \
    X(void *, image_surface_create_for_data, (uint8_t *, int, int, int, int))                      \
    X(void, surface_destroy, (void *))                                                             \
    X(void *, create, (void *))                                                                    \
    X(void, destroy, (void *))                                                                     \
    X(void, select_font_face, (void *, const char *, int, int))                                    \
    X(void, set_font_size, (void *, double))                                                       \
    X(void, text_extents, (void *, const char *, text_extents *))                                  \
    X(void, move_to, (void *, double, double))                                                     \
    X(void, show_text, (void *, const char *))

typedef struct cairo_calls {
/* NOLINTNEXTLINE(bugprone-macro-parentheses): they are parts of a declaration. */
#define DECLARE(result, name, arguments) result(*name) arguments;
    FUNCTIONS(DECLARE)
#undef DECLARE
} cairo_calls;

static cairo_calls cairo;

static bool load(void)
{
    static const struct {
        const char *name;
        size_t offset;
    } functions[] = {
#define LIST(result, name, arguments) {"cairo_" #name, offsetof(cairo_calls, name)},
        FUNCTIONS(LIST)
#undef LIST
    };
    void *handle = cn_library_open(CN_CAIRO_LIBRARY, NULL, 0);
    bool is_whole = handle != NULL;
    for (size_t i = 0; is_whole && i < CN_COUNT(functions); i++) {
        void *address = cn_library_symbol(handle, functions[i].name);
        memcpy((char *)&cairo + functions[i].offset, &address, sizeof address);
        is_whole = address != NULL;
    }
    return is_whole;
}

static bool is_available(void)
{
    static cn_mutex lock = CN_MUTEX;
    static bool is_tried, is_loaded;
    cn_lock(&lock);
    is_loaded = is_tried ? is_loaded : load();
    is_tried = true;
    const bool result = is_loaded;
    cn_unlock(&lock);
    return result;
}

/* `cover` is a strip of zeros, and the text goes along its middle. A failure leaves it so. */
static void make_cover(uint8_t *cover, int stride, int rows, double x, double before, double size,
                       const char *text)
{
    void *surface = cairo.image_surface_create_for_data(cover, FORMAT_A8, stride, rows, stride);
    void *pen = cairo.create(surface);
    text_extents whole = {0}, digit = {0};
    cairo.select_font_face(pen, "sans-serif", UPRIGHT, REGULAR);
    cairo.set_font_size(pen, size);
    cairo.text_extents(pen, text, &whole);
    cairo.text_extents(pen, "0", &digit);
    cairo.move_to(pen, rint(x - before * whole.advance_x), rint((rows + digit.height) / 2));
    cairo.show_text(pen, text);
    cairo.destroy(pen);
    cairo.surface_destroy(surface);
}

bool cn_draw_in_font(cn_canvas canvas, double x, double y, double before, double size,
                     const char *text, cn_colour colour)
{
    const int stride = (canvas.width + 3) / 4 * 4, rows = 2 * (int)ceil(size);
    uint8_t *cover = is_available() ? calloc((size_t)stride, (size_t)rows) : NULL;
    if (!cover)
        return false;
    make_cover(cover, stride, rows, x, before, size, text);
    const int top = (int)lrint(y) - rows / 2;
    bool has_ink = false;
    for (int row = 0; row < rows; row++)
        for (int column = 0; column < canvas.width; column++) {
            const uint8_t share = cover[(size_t)row * stride + column];
            has_ink |= share > 0;
            if (top + row >= 0 && top + row < canvas.height)
                cn_paint_pixel(canvas, column, top + row, colour, share / 255.0);
        }
    free(cover);
    return has_ink;
}
