/* A context holds a device, its options and the last error.
 *
 * One thread at a time may use a context and what was made from it; different contexts are
 * independent. Handles may be released in any order, and releasing NULL does nothing. Other
 * pointers may be NULL only where that is said. Strings are copied. Enumerations may gain values in
 * later releases. */
#ifndef CORNU_CONTEXT_H
#define CORNU_CONTEXT_H

#if !defined _WIN32
#define CORNU_API __attribute__((visibility("default")))
#elif defined CORNU_BUILDING
#define CORNU_API __declspec(dllexport)
#else
#define CORNU_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef enum cornu_status {
    CORNU_OK = 0,
    CORNU_ERROR_USAGE = 1,  /* a wrong name, value or order of calls */
    CORNU_ERROR_DATA = 2,   /* input that is damaged or does not fit the operation */
    CORNU_ERROR_FILE = 3,   /* the system could not open, read or write a file */
    CORNU_ERROR_DEVICE = 4, /* the device is missing or failed */
    CORNU_ERROR_MEMORY = 5, /* host or device memory, or the budget, ran out */
    CORNU_ERROR_STOPPED = 6 /* the caller asked for a stop */
} cornu_status;

typedef struct cornu_context cornu_context;
typedef struct cornu_table cornu_table;

/* "MAJOR.MINOR.PATCH" of the library that is running. */
CORNU_API const char *cornu_version(void);

/* NULL when memory ran out. No device is opened until one is needed. */
CORNU_API cornu_context *cornu_context_create(void);
CORNU_API void cornu_context_release(cornu_context *context);

/* Options must be set before the device is first used.
 *   device   auto, cpu, cuda[:N] or opencl[:N]. Default: $CORNU_DEVICE, else auto, which takes the
 *            first that works. An operation that cannot start there, as for want of memory, goes
 *            to the next. A warning says why a GPU was passed over
 *   threads  CPU threads. Default: auto, every core that the process may use
 *   memory   the most working memory to take on the device, such as 4GB. Default: auto
 *   simd     CPU instruction set: auto, baseline, avx2 or avx512
 *   profile  true times every kernel, at some cost. Default: $CORNU_PROFILE, else false */
CORNU_API cornu_status cornu_context_set(cornu_context *context, const char *name,
                                         const char *value);

/* Opens the device now and gives its identifier ("cuda:0") and product name. Either pointer may
 * be NULL. The strings live as long as the context. */
CORNU_API cornu_status cornu_context_device(cornu_context *context, const char **identifier,
                                            const char **name);

/* Orders the context's work with a CUDA stream of its device, both ways: what either queues from
 * now on starts after what the other has queued so far. The host does not wait. `stream` is a
 * cudaStream_t or CUstream; NULL is the legacy default stream. */
CORNU_API cornu_status cornu_context_join_cuda(cornu_context *context, void *stream);

/* One line on the last failure, without a final newline. Valid until the next call. */
CORNU_API const char *cornu_context_error(const cornu_context *context);

/* Warnings go to the handler, on the calling thread. Without one they are dropped. */
typedef void (*cornu_warning_handler)(const char *message, void *user_data);
CORNU_API void cornu_context_on_warning(cornu_context *context, cornu_warning_handler handler,
                                        void *user_data);

/* While an operation works, the handler is called on the calling thread, about 20 times a second
 * and between kernels. Any result but 0 cancels: the call gives CORNU_ERROR_STOPPED, and the
 * operation is reset. The handler must not use this context. */
typedef int (*cornu_poll_handler)(void *user_data);
CORNU_API void cornu_context_on_poll(cornu_context *context, cornu_poll_handler handler,
                                     void *user_data);

/* Cancels likewise the operation that is at work, or else the next. Unlike all other calls, it is
 * safe on any thread and in a signal handler. */
CORNU_API void cornu_context_cancel(cornu_context *context);

/* A row for each device, and one for each back end that has none. Columns: device, available,
 * name, memory_bytes, compute_units, max_group_size, local_memory_bytes, max_buffer_bytes, note
 * (why it is unavailable), driver. Each device is opened and tested, which takes a moment. The
 * caller releases the table. */
CORNU_API cornu_status cornu_list_devices(cornu_context *context, cornu_table **devices);

/* Time spent since the last call, with the option `profile` on. Columns: stage, kernel, calls,
 * time_ms. A row with an empty kernel is its stage's total. The caller releases the table. */
CORNU_API cornu_status cornu_context_profile(cornu_context *context, cornu_table **profile);

#ifdef __cplusplus
}
#endif
#endif
