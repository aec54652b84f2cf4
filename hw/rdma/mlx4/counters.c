/*
 * Traffic counters, which QPs name by index, and counts of transport errors.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mlx4/mlx4.h"

#define COUNTER(name) (&mlx4_diagnostics.name)

static const RdmaField *const send_errors[RDMA_STATUS_COUNT] = {
    [RDMA_LOCAL_LENGTH_ERROR] = COUNTER(send_length_errors),
    [RDMA_LOCAL_OPERATION_ERROR] = COUNTER(send_operation_errors),
    [RDMA_LOCAL_PROTECTION_ERROR] = COUNTER(send_protection_errors),
    [RDMA_FLUSHED] = COUNTER(send_flushes),
    [RDMA_BIND_ERROR] = COUNTER(bind_errors),
    [RDMA_BAD_RESPONSE] = COUNTER(bad_responses),
    [RDMA_REMOTE_INVALID_REQUEST] = COUNTER(invalid_requests_sent),
    [RDMA_REMOTE_ACCESS_ERROR] = COUNTER(access_errors_sent),
    [RDMA_REMOTE_OPERATION_ERROR] = COUNTER(remote_operation_errors),
    [RDMA_RETRY_EXCEEDED] = COUNTER(retries_exceeded),
    [RDMA_RNR_RETRY_EXCEEDED] = COUNTER(rnr_retries_exceeded),
};

static const RdmaField *const receive_errors[RDMA_STATUS_COUNT] = {
    [RDMA_LOCAL_LENGTH_ERROR] = COUNTER(receive_length_errors),
    [RDMA_LOCAL_OPERATION_ERROR] = COUNTER(receive_operation_errors),
    [RDMA_LOCAL_PROTECTION_ERROR] = COUNTER(receive_protection_errors),
    [RDMA_FLUSHED] = COUNTER(receive_flushes),
};

static const RdmaField *const events[RDMA_EVENT_COUNT] = {
    [RDMA_EVENT_QP_REQUEST_ERROR] = COUNTER(invalid_requests_received),
    [RDMA_EVENT_QP_ACCESS_ERROR] = COUNTER(access_errors_received),
    [RDMA_EVENT_CQ_OVERRUN] = COUNTER(cq_overruns),
};

static void increment(Mlx4 *mlx4, const RdmaField *counter)
{
    uint8_t *counters = mlx4->state.diagnostics;

    if (counter) {
        rdma_set(counters, *counter, rdma_get(counters, *counter) + 1);
    }
}

void mlx4_count_error(Mlx4 *mlx4, const RdmaCompletion *completion)
{
    increment(mlx4, completion->flags & RDMA_RECEIVE
                        ? receive_errors[completion->status]
                        : send_errors[completion->status]);
}

void mlx4_count_event(Mlx4 *mlx4, RdmaEvent event)
{
    increment(mlx4, events[event]);
}

static void diag_rprt(RdmaAdapter *adapter, RdmaCall *call)
{
    const RdmaEngineCounters *counters = &adapter->engine.counters;
    uint8_t *reply = call->output;

    if (!rdma_call_check_range(
            adapter, call, "op_modifier", mellanox_op_modifier(call),
            MLX4_DIAGNOSTICS_TRANSPORT, MLX4_DIAGNOSTICS_TRANSPORT)) {
        return;
    }
    memcpy(reply, mlx4_of(adapter)->state.diagnostics, mlx4_diagnostics_size);
    rdma_set(reply, mlx4_diagnostics.rnr_naks_sent, counters->rnr_naks_sent);
    rdma_set(reply, mlx4_diagnostics.rnr_naks_received,
             counters->rnr_naks_received);
    rdma_set(reply, mlx4_diagnostics.sequence_naks_sent,
             counters->sequence_naks_sent);
    rdma_set(reply, mlx4_diagnostics.sequence_naks_received,
             counters->sequence_naks_received);
    rdma_set(reply, mlx4_diagnostics.datagrams_dropped,
             counters->datagrams_without_receive);
}

static void add_traffic(RdmaQpCounters *sum, const RdmaQpCounters *part,
                        int sign)
{
    sum->sent_packets += sign * part->sent_packets;
    sum->sent_bytes += sign * part->sent_bytes;
    sum->received_packets += sign * part->received_packets;
    sum->received_bytes += sign * part->received_bytes;
}

static unsigned counter_of(const Mlx4Qp *qp)
{
    return rdma_get(qp->context, mlx4_qp_context.counter);
}

void mlx4_retire_traffic(Mlx4 *mlx4, const Mlx4Qp *qp)
{
    if (counter_of(qp) < MLX4_COUNTERS) {
        add_traffic(&mlx4->state.traffic[counter_of(qp)], &qp->base.counters,
                    1);
    }
}

static RdmaQpCounters sum_traffic(Mlx4 *mlx4, unsigned counter)
{
    RdmaQpCounters sum = mlx4->state.traffic[counter];
    GHashTableIter iterator;
    gpointer base;

    g_hash_table_iter_init(&iterator, mlx4->hca.adapter.engine.qps);
    while (g_hash_table_iter_next(&iterator, NULL, &base)) {
        const Mlx4Qp *qp = container_of((RdmaQp *)base, Mlx4Qp, base);

        if (counter_of(qp) == counter) {
            add_traffic(&sum, &qp->base.counters, 1);
        }
    }
    return sum;
}

static void query_if_stat(RdmaAdapter *adapter, RdmaCall *call)
{
    Mlx4 *mlx4 = mlx4_of(adapter);
    unsigned counter = mellanox_number(call);
    RdmaQpCounters sum;

    if (!mlx4_check_capability(mlx4, call, MLX4_CAP_COUNTERS, "counters") ||
        !rdma_call_check_range(&mlx4->hca.adapter, call, "the counter", counter,
                               0, MLX4_COUNTERS - 1)) {
        return;
    }
    sum = sum_traffic(mlx4, counter);
    rdma_set(call->output, mlx4_traffic.sent_packets, sum.sent_packets);
    rdma_set(call->output, mlx4_traffic.sent_bytes, sum.sent_bytes);
    rdma_set(call->output, mlx4_traffic.received_packets, sum.received_packets);
    rdma_set(call->output, mlx4_traffic.received_bytes, sum.received_bytes);
    if (mellanox_in_modifier(call) & MELLANOX_MODIFIER_FLAG) {
        add_traffic(&mlx4->state.traffic[counter], &sum, -1);
    }
}

const RdmaCommand mlx4_counter_commands[] = {
    { MELLANOX_COMMAND(DIAG_RPRT, diag_rprt, MELLANOX_IF_OPEN),
      .output = &mlx4_diagnostics_layout },
    { MELLANOX_COMMAND(QUERY_IF_STAT, query_if_stat, MELLANOX_IF_OPEN),
      .output = &mlx4_traffic_layout },
    {},
};
