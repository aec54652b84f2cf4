/*
 * An iWARP QP's WQEs and CQEs.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/nes/nes.h"

RdmaSge nes_parse_sge(const RdmaQp *qp, const uint8_t *sge)
{
    uint32_t stag = rdma_get(sge, nes_sge.stag);

    return (RdmaSge){
        .address = rdma_get(sge, nes_sge.address),
        .length = rdma_get(sge, nes_sge.length),
        .key = !stag && qp->privileged ? NES_PHYSICAL_KEY : stag,
    };
}

static RdmaStatus malformed(RdmaQp *qp, const char *why)
{
    rdma_report(qp->engine->host, RDMA_REPORT_ERROR, qp->number, "a WQE %s",
                why);
    return RDMA_LOCAL_OPERATION_ERROR;
}

static RdmaStatus take_sges(RdmaQp *qp, const uint8_t *wqe, RdmaField list,
                            RdmaSge *sges, uint32_t *count)
{
    uint32_t left = rdma_get(wqe, nes_wqe.length);

    for (size_t i = 0; left && i < NES_MAX_SGES; i++) {
        RdmaSge sge = nes_parse_sge(qp, wqe + list.offset + i * nes_sge_size);

        sge.length = MIN(sge.length, left);
        left -= sge.length;
        sges[(*count)++] = sge;
    }
    return left ? malformed(qp, "is longer than its SGEs") : RDMA_SUCCESS;
}

static RdmaStatus take_data(RdmaQp *qp, const uint8_t *wqe,
                            RdmaSendRequest *request)
{
    uint32_t length = rdma_get(wqe, nes_wqe.length);

    if (!rdma_get(wqe, nes_send.is_inline)) {
        return take_sges(qp, wqe, nes_send.sges, request->sges,
                         &request->sge_count);
    }
    if (length > nes_send.inline_data.size) {
        return malformed(qp, "has more inline data than room for it");
    }
    rdma_get_bytes(wqe, nes_send.inline_data, request->inline_data);
    request->inline_size = length;
    return RDMA_SUCCESS;
}

static void take_remote(const uint8_t *wqe, RdmaSendRequest *request)
{
    request->remote.address = rdma_get(wqe, nes_send.remote_address);
    request->remote.key = rdma_get(wqe, nes_send.remote_stag);
}

/* The length of its one SGE is stale: the remote length counts. */
static void take_read(RdmaQp *qp, const uint8_t *wqe, RdmaSendRequest *request)
{
    request->opcode = RDMA_OP_READ;
    take_remote(wqe, request);
    request->sges[0] = nes_parse_sge(qp, wqe + nes_send.sges.offset);
    request->sges[0].length = rdma_get(wqe, nes_send.remote_length);
    request->sge_count = 1;
}

static RdmaStatus take_registration(RdmaQp *qp, const uint8_t *wqe,
                                    RdmaSendRequest *request)
{
    RdmaKeyChange *change = &request->change;
    uint64_t page_size;

    request->opcode = RDMA_OP_REGISTER;
    *change = (RdmaKeyChange){
        .key = rdma_get(wqe, nes_fast_register.stag),
        .access = nes_access(rdma_get(wqe, nes_fast_register.rights)),
        .start = rdma_get(wqe, nes_fast_register.start),
        .length = rdma_get(wqe, nes_fast_register.length),
        .page_list = rdma_get(wqe, nes_fast_register.list),
        .page_shift = rdma_get(wqe, nes_fast_register.huge_pages)
                          ? NES_HUGE_PAGE_SHIFT
                          : NES_PAGE_SHIFT,
    };
    page_size = BIT_ULL(change->page_shift);
    if (!nes_qp_of(qp)->fast_register) {
        return malformed(qp, "registers memory, which its QP may not");
    }
    if (rdma_get(wqe, nes_fast_register.zero_based)) {
        return malformed(qp, "registers a zero-based region, which is not "
                             "implemented");
    }
    if (DIV_ROUND_UP(change->start % page_size + change->length, page_size) >
        rdma_get(wqe, nes_fast_register.list_bytes) / sizeof(uint64_t)) {
        return malformed(qp, "registers more pages than it lists");
    }
    return RDMA_SUCCESS;
}

static RdmaStatus parse_send(RdmaQp *qp, const uint8_t *wqe,
                             RdmaSendRequest *request)
{
    NesSendOpcode opcode = rdma_get(wqe, nes_send.opcode);

    if (opcode == NES_OP_SEND_SOLICITED ||
        opcode == NES_OP_SEND_SOLICITED_INVALIDATE) {
        request->flags |= RDMA_SOLICITED;
    }
    if (opcode == NES_OP_SEND_INVALIDATE || opcode == NES_OP_READ_INVALIDATE ||
        opcode == NES_OP_SEND_SOLICITED_INVALIDATE) {
        request->flags |= RDMA_WITH_INVALIDATE;
        request->immediate = rdma_get(wqe, nes_send.invalidate_stag);
    }
    if (rdma_get(wqe, nes_send.streaming)) {
        return malformed(qp, "asks for no framing on a running connection");
    }
    switch (opcode) {
    case NES_OP_WRITE:
        request->opcode = RDMA_OP_WRITE;
        take_remote(wqe, request);
        return take_data(qp, wqe, request);
    case NES_OP_READ:
    case NES_OP_READ_INVALIDATE:
        take_read(qp, wqe, request);
        return RDMA_SUCCESS;
    case NES_OP_SEND:
    case NES_OP_SEND_INVALIDATE:
    case NES_OP_SEND_SOLICITED:
    case NES_OP_SEND_SOLICITED_INVALIDATE:
        request->opcode = RDMA_OP_SEND;
        return take_data(qp, wqe, request);
    case NES_OP_FAST_REGISTER:
        return take_registration(qp, wqe, request);
    case NES_OP_INVALIDATE:
        request->opcode = RDMA_OP_INVALIDATE;
        request->immediate = rdma_get(wqe, nes_send.local_stag);
        return RDMA_SUCCESS;
    case NES_OP_NOP:
        request->opcode = RDMA_OP_NOP;
        return RDMA_SUCCESS;
    default:
        return malformed(qp, "has an opcode that is not implemented");
    }
}

/* What is left on a QP in ERROR waits for FLUSH_WQES. */
static RdmaFetch fetch(RdmaQp *qp, NesWorkQueue *queue, uint8_t *wqe)
{
    return qp->state == RDMA_QP_ERROR || queue->flushed
               ? RDMA_EMPTY
               : nes_fetch(nes_of_engine(qp->engine), queue, wqe, NES_WQE_SIZE);
}

RdmaFetch nes_fetch_send(RdmaQp *qp, RdmaSendRequest *request)
{
    uint8_t wqe[NES_WQE_SIZE];
    RdmaFetch result;

    if (nes_is_nic(qp)) {
        return nes_fetch_frame(qp, request);
    }
    result = fetch(qp, &nes_qp_of(qp)->send, wqe);
    if (result == RDMA_FETCHED) {
        request->tag = rdma_get(wqe, nes_wqe.cookie);
        request->flags = rdma_flag_if(wqe, nes_send.signaled, RDMA_SIGNALED) |
                         rdma_flag_if(wqe, nes_send.read_fence, RDMA_FENCE) |
                         rdma_flag_if(wqe, nes_send.local_fence, RDMA_FENCE);
        request->status = parse_send(qp, wqe, request);
    }
    return result;
}

RdmaFetch nes_fetch_receive(RdmaQp *qp, RdmaReceiveRequest *request)
{
    uint8_t wqe[NES_WQE_SIZE];
    RdmaFetch result;

    if (nes_is_nic(qp)) {
        return nes_fetch_buffer(qp, request);
    }
    result = fetch(qp, &nes_qp_of(qp)->receive, wqe);
    if (result == RDMA_FETCHED) {
        request->tag = rdma_get(wqe, nes_wqe.cookie);
        request->status = take_sges(qp, wqe, nes_receive.sges, request->sges,
                                    &request->sge_count);
    }
    return result;
}

/* A NIC's sends complete whatever happens; nothing else does unless asked. */
bool nes_is_implied(const RdmaCompletion *completion)
{
    return nes_is_nic(completion->qp) ? completion->flags & RDMA_RECEIVE
                                      : !nes_qp_of(completion->qp)->flush_code;
}

bool nes_write_completion(RdmaCq *cq, const RdmaCompletion *completion)
{
    uint8_t entry[nes_cqe_size] = { 0 };
    unsigned flags = completion->flags;

    if (nes_is_nic(completion->qp)) {
        return nes_write_nic_completion(nes_cq_of(cq), completion);
    }
    rdma_set(entry, nes_cqe.length, completion->byte_count);
    rdma_set(entry, nes_cqe.cookie, completion->tag);
    rdma_set(entry, nes_cqe.qp, completion->qp->number);
    if (completion->status) {
        rdma_set(entry, nes_cqe.error, true);
        rdma_set(entry, nes_cqe.code,
                 nes_qp_of(completion->qp)->flush_code ?: NES_CQE_FLUSHED);
    }
    if (!(flags & RDMA_RECEIVE)) {
        rdma_set(entry, nes_cqe.send, true);
    } else if (flags & RDMA_WITH_INVALIDATE) {
        rdma_set(entry, nes_cqe.invalidated, true);
        rdma_set(entry, nes_cqe.invalidated_stag, completion->immediate);
    }
    rdma_set(entry, nes_cqe.solicited, !!(flags & RDMA_SOLICITED));
    rdma_set(entry, nes_cqe.valid, true);
    return nes_write_cqe(nes_cq_of(cq), entry, sizeof(entry));
}
