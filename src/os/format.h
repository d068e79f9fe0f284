/* Has the compiler check a function's arguments as those of printf. */
#ifndef CN_OS_FORMAT_H
#define CN_OS_FORMAT_H

/* To MinGW, plain `printf` means Microsoft's, which lacks %zu. */
#ifdef __MINGW32__
#define CN_PRINTF(text, first) __attribute__((format(gnu_printf, text, first)))
#else
#define CN_PRINTF(text, first) __attribute__((format(printf, text, first)))
#endif

#endif
