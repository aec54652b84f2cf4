/*
 * A receiver naps under a stream, and hardly ever under a conversation.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hw/rdma/fabric/pacer.h"

#define WAITS 10000

/* Each wait takes 10 us or a nap; a nap brings @runs_per_nap short runs. */
static unsigned count_naps(unsigned runs_per_nap)
{
    RdmaPacer pacer = { 0 };
    int64_t now = RDMA_SECOND;
    uint32_t runs = 0;
    unsigned naps = 0;

    for (unsigned i = 0; i < WAITS; i++) {
        bool napped = rdma_pacer_should_nap(&pacer, now, runs * 64, runs);

        naps += napped;
        now += napped ? RDMA_NAP : 10 * RDMA_US;
        runs += napped ? runs_per_nap : 1;
    }
    return naps;
}

static void test_stream(void)
{
    g_assert_cmpuint(count_naps(4), >, WAITS - 10);
}

static void test_conversation(void)
{
    g_assert_cmpuint(count_naps(2), <, WAITS / 200);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/pacer/stream", test_stream);
    g_test_add_func("/pacer/conversation", test_conversation);
    return g_test_run();
}
