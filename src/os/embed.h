/* Files as constants of one object, taken in by the assembler. */
#ifndef CN_OS_EMBED_H
#define CN_OS_EMBED_H

#ifdef _WIN32
#define CN_BEGIN_CONSTANTS ".section .rdata,\"dr\"\n"
#define CN_END_CONSTANTS ".text"
#define CN_OWN_CONSTANT
#else
#ifdef __APPLE__
#define CN_BEGIN_CONSTANTS ".pushsection __TEXT,__const\n"
#else
#define CN_BEGIN_CONSTANTS ".pushsection .rodata\n"
#endif
#define CN_END_CONSTANTS ".popsection"
#define CN_OWN_CONSTANT __attribute__((visibility("hidden")))
#endif

/* `files` is a run of CN_FILE_BYTES. A zero byte follows them. */
#define CN_FILE_BYTES(path) ".incbin \"" path "\"\n"
#define CN_EMBED(type, symbol, files)                                                              \
    __asm__(CN_BEGIN_CONSTANTS ".balign 16\n" #symbol ":\n" files ".byte 0\n" CN_END_CONSTANTS);   \
    extern const type(symbol)[] __asm__(#symbol) CN_OWN_CONSTANT

#endif
