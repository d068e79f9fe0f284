/* What the unit tests share: every device in turn, seeded inputs, and comparisons that say where
 * they failed.
 *
 * CORNU_TEST_DEVICES=cuda,opencl limits the devices. CORNU_TEST_SMALL=1 asks for small cases only,
 * for simulators and sanitizers. */
#ifndef CN_TESTS_HARNESS_H
#define CN_TESTS_HARNESS_H

#include "device/device.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* The message of the last failed call that was given it. */
extern cn_error test_error;

#define assert_ok(call)                                                                            \
    do {                                                                                           \
        if ((call) != CORNU_OK)                                                                    \
            fail_msg("%s: %s", #call, test_error.message);                                         \
    } while (0)

/* Runs the body on the CPU at each instruction set that it has, then on the first CUDA and OpenCL
 * device that there is. The arena is cleared afterwards. */
void on_every_device(void (*body)(cn_arena *arena));

/* Defines a cmocka test whose body gets `arena` on every device. */
#define DEVICE_TEST(name)                                                                          \
    static void name##_on(cn_arena *arena);                                                        \
    static void name(void **state)                                                                 \
    {                                                                                              \
        (void)state;                                                                               \
        on_every_device(name##_on);                                                                \
    }                                                                                              \
    static void name##_on(cn_arena *arena)

bool small_cases_only(void);

/* Under qemu-user a program cannot start another of its kind, nor a thread after a fork. */
bool is_under_qemu(void);

/* Whether to test this fast length of the FFT here. OpenCL on a CPU takes seconds to build each,
 * so it gets one of each shape of plan unless CORNU_TEST_EVERY_LENGTH is set; a GPU gets all. */
bool is_worth_building(const cn_device *device, int length);

/* Uniform in [0, 1); advances the seed. */
double random_uniform(uint64_t *seed);

/* Uniform in [-1, 1). Release with free. */
float *random_floats(size_t count, uint64_t seed);

/* A buffer full of NaN, so that what a kernel leaves unwritten shows. */
cn_buffer *poisoned_buffer(cn_arena *arena, size_t bytes);

/* Release with free. */
void *download(const cn_buffer *buffer, size_t bytes);

/* Fails unless |got - wanted| / |wanted|, in the L2 norm, is within the tolerance. */
void assert_close(const float *got, const double *wanted, size_t count, double tolerance,
                  const char *what);

#endif
