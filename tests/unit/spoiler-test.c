/*
 * Packet faults between two ports.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "fabric-rig.h"

#define DELAY (30 * RDMA_MS)

/* One letter for each packet. */
static RdmaVerdict judge(void *opaque, const uint8_t *packet, size_t size,
                         int64_t *delay)
{
    static const char letters[] = {
        [RDMA_VERDICT_PASS] = '.',
        [RDMA_VERDICT_DROP] = 'x',
        [RDMA_VERDICT_CORRUPT] = 'c',
        [RDMA_VERDICT_DUPLICATE] = '2',
        [RDMA_VERDICT_DELAY] = 'w',
        [RDMA_VERDICT_REORDER] = 'r',
        0,
    };
    const char **script = opaque;

    *delay = DELAY;
    return strchr(letters, *(*script)++) - letters;
}

static void prepare(Rig *rig)
{
    rig_bring_up(rig, 3);
    end_send(rig->ends[2], 3, 0, 0);
    g_assert_cmpint(end_take(rig->ends[3]), ==, 0);
}

static void play(Rig *rig, const char *script)
{
    rdma_spoiler_set_judge(rig->ends[2]->link, judge, &script);
    for (unsigned psn = 0; *script; psn++) {
        g_assert_true(end_try_send(rig->ends[2], 3, psn, 64));
    }
    rdma_spoiler_set_judge(rig->ends[2]->link, NULL, NULL);
    rig_settle(rig);
}

static void assert_arrived(Rig *rig, const char *numbers)
{
    g_autoptr(GString) seen = g_string_new(NULL);
    int psn;

    while ((psn = end_take(rig->ends[3])) >= 0) {
        g_string_append_printf(seen, "%d", psn);
    }
    g_assert_cmpstr(seen->str, ==, numbers);
}

static void test_verdicts(Rig *rig)
{
    prepare(rig);
    play(rig, ".x.2.r..");
    assert_arrived(rig, "02334657");
    play(rig, "c.c");
    assert_arrived(rig, "1");
    g_assert_cmpuint(rig->ends[3]->link->counters->receive_errors, ==, 2);
    rig_assert_reported(rig, "84 bytes: its CRC is wrong");

    /* The last one is not held for ever. */
    play(rig, "wr.wr");
    assert_arrived(rig, "21");
    rig_advance(rig, DELAY - RDMA_MS);
    assert_arrived(rig, "4");
    rig_advance(rig, RDMA_MS);
    assert_arrived(rig, "03");
}

/* More is delayed than the spoiler or the ring holds, and none of it is lost.
 */
static void test_back_pressure(Rig *rig)
{
    g_autofree char *waits = g_strnfill(10000, 'w');
    const char *script = waits;
    End *sender;
    unsigned calls;
    int sent = 0;

    prepare(rig);
    sender = rig->ends[2];
    rdma_spoiler_set_judge(sender->link, judge, &script);
    while (end_try_send(sender, 3, sent, 1024)) {
        g_assert_cmpint(++sent, <, 10000);
    }
    calls = sender->writable_calls;
    rig_advance(rig, DELAY);
    g_assert_cmpuint(sender->writable_calls, >, calls);
    for (int psn = 0; psn < sent; psn++) {
        g_assert_cmpint(end_take(rig->ends[3]), ==, psn);
    }
}

static void test_forced_down(Rig *rig)
{
    uint8_t info[IB_SMP_DATA_SIZE] = { 0 };
    End *end;

    prepare(rig);
    end = rig->ends[2];
    play(rig, "w");
    rdma_spoiler_set_forced_down(end->link, true);
    rig_settle(rig);
    g_assert_cmpint(end->port->state, ==, IB_PORT_DOWN);
    rig_smp(rig, IB_METHOD_GET, IB_SMP_PORT_INFO, 2, info);
    g_assert_cmpuint(rdma_get(info, ib_port_info.state), ==, IB_PORT_DOWN);

    /* The driver cannot plug the cable back in. */
    ib_port_set_open(end->port, false);
    ib_port_set_open(end->port, true);
    rig_settle(rig);
    g_assert_cmpint(end->port->state, ==, IB_PORT_DOWN);
    rdma_spoiler_set_forced_down(end->link, false);
    rig_settle(rig);
    g_assert_cmpint(end->port->state, ==, IB_PORT_INIT);
    rig_activate(rig, 2);
    rig_advance(rig, DELAY);
    end_send(end, 3, 9, 0);
    assert_arrived(rig, "9");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    rig_add_test("/spoiler/verdicts", test_verdicts);
    rig_add_test("/spoiler/back-pressure", test_back_pressure);
    rig_add_test("/spoiler/forced-down", test_forced_down);
    return g_test_run();
}
