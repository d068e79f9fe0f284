/* What the self-test's kernel and its host code share. */
#ifndef CN_DEVICE_SELF_TEST_CASE_H
#define CN_DEVICE_SELF_TEST_CASE_H

#ifndef ON_GPU
#include <stdint.h>
#endif

#define CN_SELF_TEST_ITEMS 256

/* An argument, so that no compiler can work the answers out. */
typedef struct cn_self_test_case {
    uint32_t multiplier;
    int32_t rounds;
    float step;
} cn_self_test_case;

typedef struct cn_self_test_answer {
    uint64_t quotient;
    uint32_t mixed;
    float fused, root, ratio, power, logarithm, cosine, sine;
} cn_self_test_answer;

#endif
