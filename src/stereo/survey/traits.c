#include "stereo/survey/traits.h"

#include "core/text.h"
#include "os/folder.h"

#include <string.h>

/* Of an assignment to gl_Position, without spaces. */
static cn_shader_traits traits_of_assignment(const char *text)
{
    /* Logarithmic depth, and the like, end in w as well. */
    if (cn_fits_pattern("gl_Position.z=*.w", text))
        return strpbrk(text, "+-*/(?") ? 0 : CN_SETS_Z_TO_W;
    const char *w = strrchr(text, ','), *z = w, *end = NULL;
    if (!w || !cn_fits_pattern("gl_Position=vec4(*)", text))
        return 0;
    while (z > text && z[-1] != ',')
        z--;
    const bool is_far = cn_parse_number(z, &end) >= 0.99 && end + (*end == 'f') == w &&
                        cn_parse_number(w + 1, &end) == 1 && !end[1 + (*end == 'f')];
    return is_far ? CN_SETS_Z_TO_ONE : 0;
}

static cn_shader_traits read_statement(cn_token_cursor words)
{
    char text[200] = "";
    for (size_t length = 0; words.next < words.end && !cn_token_accept(&words, ";");) {
        const cn_token word = cn_token_take(&words);
        if (length + word.length >= sizeof text)
            return 0;
        memcpy(text + length, word.text, word.length);
        length += word.length;
    }
    return traits_of_assignment(text);
}

cn_shader_traits cn_shader_traits_of(cn_token_cursor shader)
{
    static const char *const fixed[] = {
        "ftransform", "gl_ProjectionMatrix", "gl_ProjectionMatrixTranspose",
        "gl_ModelViewProjectionMatrix", "gl_ModelViewProjectionMatrixTranspose"};
    cn_shader_traits traits = 0;
    for (; shader.next < shader.end; shader.next++) {
        if (cn_token_is(*shader.next, "gl_Position"))
            traits |= CN_PLACES_VERTICES | read_statement(shader);
        if (cn_token_is(*shader.next, "xyww"))
            traits |= CN_SETS_Z_TO_W;
        for (size_t i = 0; i < CN_COUNT(fixed); i++)
            if (cn_token_is(*shader.next, fixed[i]))
                traits |= CN_READS_FIXED_PROJECTION;
    }
    return traits & CN_PLACES_VERTICES ? traits : 0;
}
