/* What C11 leaves to the preprocessor. */
#ifndef CN_CORE_MACROS_H
#define CN_CORE_MACROS_H

#define CN_PRINTF(text, first) __attribute__((format(printf, text, first)))
#define CN_COUNT(array) (sizeof(array) / sizeof((array)[0]))

#endif
