/* A little of all that the other kernels rely on. self_test.c has the right answers. */
#include "device/self_test_case.h"

#ifdef ON_GPU

GROUP_KERNEL(CN_SELF_TEST_ITEMS)
void self_test(cn_self_test_case given, GLOBAL cn_self_test_answer *answers, GLOBAL uint64_t *sum)
{
    LOCAL_ARRAY(uint32_t, words, CN_SELF_TEST_ITEMS);
    const int item = LOCAL_ID;
    uint32_t mixed = (uint32_t)item;
    for (int turn = 0; turn < given.rounds; turn++) {
        words[item] = mixed;
        BARRIER();
        mixed = mixed * given.multiplier + words[(item + 37 * turn + 1) % CN_SELF_TEST_ITEMS];
        BARRIER();
    }
    const uint64_t wide = (uint64_t)mixed * given.multiplier;
    atomic_add_u64(sum, wide);

    const float x = (float)(item + 1) * given.step;
    const float2 turned = phasor(mixed);
    GLOBAL cn_self_test_answer *answer = answers + item;
    answer->quotient = wide / (uint64_t)(item + 1);
    answer->mixed = mixed;
    answer->fused = fmaf(x, x, -given.step);
    answer->root = sqrtf(x);
    answer->ratio = given.step / (1 + x);
    answer->power = expf(-x);
    answer->logarithm = logf(2 + x);
    answer->cosine = turned.x;
    answer->sine = turned.y;
}

#endif
