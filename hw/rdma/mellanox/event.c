/*
 * Event entries, and the choice of the queue that each type goes to.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mellanox-objects.h"

const MellanoxEventCode mellanox_event_codes[RDMA_EVENT_COUNT] = {
    [RDMA_EVENT_ESTABLISHED] = { MELLANOX_EVENT_ESTABLISHED, 0 },
    [RDMA_EVENT_SQ_DRAINED] = { MELLANOX_EVENT_SQ_DRAINED, 0 },
    [RDMA_EVENT_LAST_WQE] = { MELLANOX_EVENT_LAST_WQE, 0 },
    [RDMA_EVENT_PATH_MIGRATED] = { MELLANOX_EVENT_PATH_MIGRATED, 0 },
    [RDMA_EVENT_PATH_MIGRATION_FAILED] = { MELLANOX_EVENT_PATH_MIGRATION_FAILED,
                                           0 },
    [RDMA_EVENT_QP_FATAL] = { MELLANOX_EVENT_QP_FATAL, 0 },
    [RDMA_EVENT_QP_REQUEST_ERROR] = { MELLANOX_EVENT_QP_REQUEST_ERROR, 0 },
    [RDMA_EVENT_QP_ACCESS_ERROR] = { MELLANOX_EVENT_QP_ACCESS_ERROR, 0 },
    [RDMA_EVENT_CQ_OVERRUN] = { MELLANOX_EVENT_CQ_ERROR, MELLANOX_CQ_OVERRUN },
    [RDMA_EVENT_CQ_ACCESS_ERROR] = { MELLANOX_EVENT_CQ_ERROR,
                                     MELLANOX_CQ_ACCESS_ERROR },
    [RDMA_EVENT_SRQ_LIMIT] = { MELLANOX_EVENT_SRQ_LIMIT, 0 },
    [RDMA_EVENT_SRQ_ERROR] = { MELLANOX_EVENT_SRQ_ERROR, 0 },
};

void mellanox_post_event(MellanoxHca *hca, const RdmaLayout *layout,
                         uint8_t *eqe)
{
    unsigned type = rdma_get(eqe, mellanox_eqe.type);

    if (hca->mapped_events & BIT_ULL(type)) {
        mellanox_eq_post(hca, hca->event_queues[type], layout, eqe);
    }
}

static void post_queue_event(MellanoxHca *hca, MellanoxEvent type,
                             uint32_t number, uint8_t syndrome)
{
    uint8_t eqe[mellanox_eqe_size] = {};

    rdma_set(eqe, mellanox_queue_eqe.type, type);
    rdma_set(eqe, mellanox_queue_eqe.number, number);
    rdma_set(eqe, mellanox_queue_eqe.syndrome, syndrome);
    mellanox_post_event(hca, &mellanox_queue_eqe_layout, eqe);
}

void mellanox_raise_event(RdmaEngine *engine, RdmaEvent event, uint32_t number)
{
    post_queue_event(mellanox_hca(rdma_engine_adapter(engine)),
                     mellanox_event_codes[event].type, number,
                     mellanox_event_codes[event].syndrome);
}

void mellanox_post_overflow_event(MellanoxHca *hca, uint32_t eqn)
{
    post_queue_event(hca, MELLANOX_EVENT_EQ_OVERFLOW, eqn, 0);
}

void mellanox_post_completion_event(MellanoxHca *hca, uint32_t eqn,
                                    uint32_t cqn)
{
    uint8_t eqe[mellanox_eqe_size] = {};

    rdma_set(eqe, mellanox_queue_eqe.type, MELLANOX_EVENT_COMPLETION);
    rdma_set(eqe, mellanox_queue_eqe.number, cqn);
    mellanox_eq_post(hca, eqn, &mellanox_queue_eqe_layout, eqe);
}

static void map_eq(RdmaAdapter *adapter, RdmaCall *call)
{
    MellanoxHca *hca = mellanox_hca(adapter);
    uint64_t types = mellanox_in_param(call);
    uint32_t eqn = mellanox_number(call);

    if (mellanox_in_modifier(call) & MELLANOX_MODIFIER_FLAG) {
        hca->mapped_events &= ~types;
        return;
    }
    if (!mellanox_require(hca, call, MELLANOX_EQ, eqn)) {
        return;
    }
    hca->mapped_events |= types;
    for (unsigned type = 0; type < MELLANOX_EVENT_COUNT; type++) {
        if (types & BIT_ULL(type)) {
            hca->event_queues[type] = eqn;
        }
    }
}

const RdmaCommand mellanox_event_commands[] = {
    { MELLANOX_COMMAND(MAP_EQ, map_eq, MELLANOX_IF_OPEN) },
    {},
};
