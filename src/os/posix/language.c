#include "os/language.h"

#include "os/threads.h"

#include <iconv.h>
#include <locale.h>
#include <stdint.h>
#ifdef __APPLE__
#include <xlocale.h>
#endif

static locale_t plain_locale;

static void create_plain_locale(void)
{
    plain_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

void *cn_plain_locale_begin(void)
{
    static cn_once once = CN_ONCE;
    cn_run_once(&once, create_plain_locale);
    return uselocale(plain_locale);
}

void cn_plain_locale_end(void *previous)
{
    uselocale(previous);
}

ptrdiff_t cn_recode(const char *encoding, const char *bytes, size_t *left, char *text)
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return -1;
    char *in = (char *)bytes, *out = text;
    size_t room = 3 * *left;
    iconv(converter, &in, left, &out, &room);
    iconv_close(converter);
    return out - text;
}
