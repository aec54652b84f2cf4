/*
 * RoCE's traffic and error counters.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/bnxt/roce.h"

void bnxt_add_qp_counters(RdmaQpCounters *sum, const RdmaQp *qp)
{
    const RdmaQpCounters *counters = &qp->counters;

    sum->sent_packets += counters->sent_packets;
    sum->sent_bytes += counters->sent_bytes;
    sum->received_packets += counters->received_packets;
    sum->received_bytes += counters->received_bytes;
    sum->ack_timeouts += counters->ack_timeouts;
    sum->sequence_naks += counters->sequence_naks;
    sum->rnr_naks += counters->rnr_naks;
    sum->missing_responses += counters->missing_responses;
    sum->duplicates += counters->duplicates;
    sum->out_of_sequence += counters->out_of_sequence;
    sum->without_receive += counters->without_receive;
}

static void add_to_sum(void *number, void *qp, void *sum)
{
    bnxt_add_qp_counters(sum, qp);
}

static RdmaQpCounters sum_of_qps(Bnxt *bnxt)
{
    RdmaQpCounters sum = bnxt->roce->counters.of_destroyed;

    g_hash_table_foreach(bnxt->adapter.engine.qps, add_to_sum, &sum);
    return sum;
}

void bnxt_roce_count(Bnxt *bnxt, uint32_t context, BnxtCounters *counters)
{
    RdmaQpCounters sum;

    if (!bnxt->roce->initialized || context != bnxt->roce->statistics_context) {
        return;
    }
    sum = sum_of_qps(bnxt);
    counters->sent.packets[BNXT_UNICAST] += sum.sent_packets;
    counters->sent.bytes[BNXT_UNICAST] += sum.sent_bytes;
    counters->received.packets[BNXT_UNICAST] += sum.received_packets;
    counters->received.bytes[BNXT_UNICAST] += sum.received_bytes;
    counters->received.discards += sum.without_receive;
}

static void query_statistics(RdmaAdapter *adapter, RdmaCall *call)
{
    Bnxt *bnxt = bnxt_of(adapter);
    const uint64_t *sent = bnxt->roce->counters.send_errors;
    const uint64_t *met = bnxt->roce->counters.responder_errors;
    const uint64_t *writes = met + BNXT_RESPONDER_WRITE_DENIED;
    const uint64_t *reads = met + BNXT_RESPONDER_READ_DENIED;
    RdmaQpCounters sum = sum_of_qps(bnxt);

#define SET(field, value) rdma_set(call->output, rcfw_statistics.field, value)
    SET(timeouts, sum.ack_timeouts);
    SET(sequence_naks, sum.sequence_naks);
    SET(rnr_naks, sum.rnr_naks);
    SET(missing_responses, sum.missing_responses);
    SET(duplicates, sum.duplicates);
    SET(out_of_sequence, sum.out_of_sequence);
    SET(retries_exceeded,
        sent[RDMA_RETRY_EXCEEDED] + sent[RDMA_RNR_RETRY_EXCEEDED]);
    SET(bad_responses, sent[RDMA_BAD_RESPONSE]);
    SET(local_operation_errors, sent[RDMA_LOCAL_OPERATION_ERROR]);
    SET(local_protection_errors, sent[RDMA_LOCAL_PROTECTION_ERROR]);
    SET(key_change_errors, sent[RDMA_BIND_ERROR]);
    SET(remote_invalid_requests, sent[RDMA_REMOTE_INVALID_REQUEST]);
    SET(remote_access_errors, sent[RDMA_REMOTE_ACCESS_ERROR]);
    SET(remote_operation_errors, sent[RDMA_REMOTE_OPERATION_ERROR]);
    SET(short_receives, met[BNXT_RESPONDER_SHORT_RECEIVE]);
    SET(invalid_requests, met[BNXT_RESPONDER_INVALID]);
    SET(write_key_errors, writes[RDMA_DENIED_KEY]);
    SET(write_pd_errors, writes[RDMA_DENIED_PD]);
    SET(write_right_errors, writes[RDMA_DENIED_RIGHT]);
    SET(write_range_errors, writes[RDMA_DENIED_RANGE]);
    SET(read_key_errors, reads[RDMA_DENIED_KEY]);
    SET(read_pd_errors, reads[RDMA_DENIED_PD]);
    SET(read_right_errors, reads[RDMA_DENIED_RIGHT]);
    SET(read_range_errors, reads[RDMA_DENIED_RANGE]);
    SET(invalidation_errors, met[BNXT_RESPONDER_INVALIDATE]);
    SET(memory_errors, met[BNXT_RESPONDER_MEMORY]);
    SET(srq_errors, met[BNXT_RESPONDER_SRQ]);
    SET(completion_errors, met[BNXT_RESPONDER_COMPLETION]);
    SET(malformed_receives, met[BNXT_RESPONDER_MALFORMED]);
#undef SET
}

const RdmaCommand bnxt_roce_counter_commands[] = {
    { RCFW_ROW(QUERY_ROCE_STATS), query_statistics,
      .output = &rcfw_statistics_layout },
    {},
};
