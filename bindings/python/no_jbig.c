/* The wheel's libtiff links to this in place of libjbig, which is under the GPL. It refuses to
 * decode, so a TIFF file with JBIG compression gets an error. Cornu never writes one. */
#define EXPORTED __attribute__((visibility("default")))

/* None of them looks at its arguments. */
#define DOES_NOTHING(name)                                                                         \
    EXPORTED void name(void);                                                                      \
    void name(void)                                                                                \
    {                                                                                              \
    }
#define GIVES(type, name, result)                                                                  \
    EXPORTED type name(void);                                                                      \
    type name(void)                                                                                \
    {                                                                                              \
        return result;                                                                             \
    }

enum { NOT_IMPLEMENTED = 7 << 4 }; /* libjbig's code */

DOES_NOTHING(jbg_dec_init)
DOES_NOTHING(jbg_dec_free)
DOES_NOTHING(jbg_enc_init)
DOES_NOTHING(jbg_enc_out)
DOES_NOTHING(jbg_enc_free)
GIVES(int, jbg_newlen, NOT_IMPLEMENTED)
GIVES(int, jbg_dec_in, NOT_IMPLEMENTED)
GIVES(unsigned long, jbg_dec_getsize, 0)
GIVES(unsigned char *, jbg_dec_getimage, 0)
GIVES(const char *, jbg_strerror, "Cornu's Python package cannot read JBIG compression")
