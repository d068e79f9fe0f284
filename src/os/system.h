/* What the computer has: clocks, cores, memory and its settings. */
#ifndef CN_OS_SYSTEM_H
#define CN_OS_SYSTEM_H

#include <stdbool.h>
#include <stddef.h>

/* Seconds on a clock that only goes forward. */
double cn_seconds(void);

/* The cores that this process may run on. */
int cn_available_cores(void);

/* Empty if the system does not tell. */
void cn_processor_name(char *name, size_t size);

/* In bytes. A container may have far less than the machine. */
size_t cn_host_memory(void);

/* Aligned for any vector. NULL when memory ran out. */
void *cn_allocate_aligned(size_t bytes);
void cn_free_aligned(void *memory);

/* It changes in a forked child. */
int cn_process_id(void);

/* Fit for secrets; at most 256 bytes. */
bool cn_random_bytes(void *bytes, size_t size);

/* In UTF-8; NULL if it is unset or empty. It lasts until this thread's next call. */
const char *cn_environment(const char *name);

/* For work that writes into a variable's own text: puts the text back afterwards. */
void cn_call_keeping_variable(const char *name, void (*work)(void));

#endif
