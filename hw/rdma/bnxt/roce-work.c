/*
 * Turns send and receive WQEs into requests.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/bnxt/roce.h"

#define HEADER_SLOTS (BNXT_WQE_HEADER_SIZE / bnxt_sge_size)

static RdmaFetch take(RdmaEngine *engine, BnxtWorkRing *ring, uint8_t *wqe)
{
    uint64_t index = ring->consumer;

    if (index == ring->producer) {
        return RDMA_EMPTY;
    }
    /* A terminal entry tells the driver that all before the consumer is done.
     */
    if (!rdma_buffer_read(engine, &ring->buffer, index * BNXT_WQE_SIZE, wqe,
                          BNXT_WQE_SIZE)) {
        return RDMA_UNREADABLE;
    }
    ring->consumer = bnxt_index_after(index, ring->size);
    return RDMA_FETCHED;
}

/* Returns their total length. */
static uint64_t read_sges(const uint8_t *wqe, RdmaSge *sges, unsigned count)
{
    const uint8_t *sge = wqe + BNXT_WQE_HEADER_SIZE;
    uint64_t length = 0;

    for (unsigned i = 0; i < count; i++, sge += bnxt_sge_size) {
        sges[i] = (RdmaSge){ rdma_get(sge, bnxt_sge.address),
                             rdma_get(sge, bnxt_sge.length),
                             rdma_get(sge, bnxt_sge.key) };
        length += sges[i].length;
    }
    return length;
}

/* More than BNXT_MAX_SGES if the WQE's size is impossible. */
static unsigned data_slots(const uint8_t *wqe)
{
    return rdma_get(wqe, bnxt_wqe.slots) - HEADER_SLOTS;
}

G_GNUC_PRINTF(5, 6)
static void refuse(RdmaQp *qp, RdmaSendRequest *request, RdmaStatus status,
                   BnxtRequesterReason reason, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    rdma_vreport(qp->engine->host, RDMA_REPORT_ERROR, qp->number, format,
                 arguments, "send WQE %u ", (uint32_t)request->tag);
    va_end(arguments);
    request->status = status;
    request->tag |= (uint64_t)reason << BNXT_TAG_REASON_SHIFT;
}

#define MALFORMED(...)                                                         \
    refuse(qp, request, RDMA_LOCAL_OPERATION_ERROR, BNXT_REQUESTER_MALFORMED,  \
           __VA_ARGS__)

static void read_data(RdmaQp *qp, const uint8_t *wqe, RdmaSendRequest *request)
{
    uint32_t length = rdma_get(wqe, bnxt_wqe.length);
    unsigned slots = data_slots(wqe);
    uint64_t found;

    request->immediate = rdma_get(wqe, bnxt_wqe.immediate);
    if (slots > BNXT_MAX_SGES) {
        MALFORMED("has %u slots", slots + HEADER_SLOTS);
        return;
    }
    if (rdma_get(wqe, bnxt_wqe.is_inline)) {
        found = request->inline_size = MIN(length, slots * bnxt_sge_size);
        memcpy(request->inline_data, wqe + BNXT_WQE_HEADER_SIZE,
               BNXT_MAX_INLINE);
    } else {
        request->sge_count = slots;
        found = read_sges(wqe, request->sges, slots);
    }
    if (found != length) {
        refuse(qp, request, RDMA_LOCAL_LENGTH_ERROR, BNXT_REQUESTER_MALFORMED,
               "announces %u bytes and has %" PRIu64, length, found);
    }
}

static void read_destination(RdmaQp *qp, const uint8_t *wqe,
                             RdmaSendRequest *request)
{
    uint32_t number = rdma_get(wqe, bnxt_datagram_wqe.ah);
    const RdmaAh *ah =
        g_hash_table_lookup(qp->engine->ahs, GUINT_TO_POINTER(number));

    request->datagram.qpn = rdma_get(wqe, bnxt_datagram_wqe.qpn);
    request->datagram.qkey = rdma_get(wqe, bnxt_datagram_wqe.qkey);
    if (!ah) {
        refuse(qp, request, RDMA_LOCAL_OPERATION_ERROR, BNXT_REQUESTER_NO_AH,
               "uses address handle 0x%x, which does not exist", number);
    } else if (ah->pd != qp->pd) {
        refuse(qp, request, RDMA_LOCAL_OPERATION_ERROR,
               BNXT_REQUESTER_AH_DOMAIN,
               "uses address handle 0x%x of PD 0x%x from PD 0x%x", number,
               ah->pd, qp->pd);
    } else {
        request->datagram.path = ah->path;
        bnxt_complete_path(bnxt_of_engine(qp->engine), &request->datagram.path,
                           qp->number, request->datagram.qpn);
    }
}

static void read_send(RdmaQp *qp, const uint8_t *wqe, RdmaSendRequest *request)
{
    /* For the older QP 1, the driver has built the whole frame. */
    request->opcode = qp->gets_frames ? RDMA_OP_PACKET : RDMA_OP_SEND;
    read_data(qp, wqe, request);
    if (qp->type == RDMA_QP_RC || request->status) {
        return;
    }
    if (!qp->gets_frames) {
        read_destination(qp, wqe, request);
    } else if (!rdma_get(wqe, bnxt_frame_wqe.add_icrc)) {
        MALFORMED("is a frame that does not ask for its ICRC");
    }
}

static void read_rdma(RdmaQp *qp, const uint8_t *wqe, RdmaSendRequest *request,
                      RdmaOpcode opcode)
{
    request->opcode = opcode;
    request->remote.address = rdma_get(wqe, bnxt_rdma_wqe.address);
    request->remote.key = rdma_get(wqe, bnxt_rdma_wqe.key);
    read_data(qp, wqe, request);
}

static void read_atomic(RdmaQp *qp, const uint8_t *wqe,
                        RdmaSendRequest *request, RdmaOpcode opcode)
{
    request->opcode = opcode;
    request->remote.address = rdma_get(wqe, bnxt_atomic_wqe.address);
    request->remote.key = rdma_get(wqe, bnxt_atomic_wqe.key);
    request->remote.atomic.swap_add = rdma_get(wqe, bnxt_atomic_wqe.swap_add);
    request->remote.atomic.compare = rdma_get(wqe, bnxt_atomic_wqe.compare);
    request->sge_count = 1;
    read_sges(wqe, request->sges, 1);
    if (!(bnxt_of_engine(qp->engine)->capabilities & BNXT_CAP_ATOMICS)) {
        MALFORMED("is an atomic, which this adapter lacks");
    }
}

static void read_registration(RdmaQp *qp, const uint8_t *wqe,
                              RdmaSendRequest *request)
{
    unsigned levels = rdma_get(wqe, bnxt_register_wqe.levels);

    request->opcode = RDMA_OP_REGISTER;
    request->change = (RdmaKeyChange){
        .key = rdma_get(wqe, bnxt_register_wqe.key),
        .access = bnxt_key_access(rdma_get(wqe, bnxt_register_wqe.access)),
        .start = rdma_get(wqe, bnxt_register_wqe.start),
        .length = rdma_get(wqe, bnxt_register_wqe.length),
        .page_list =
            bnxt_page_list(rdma_get(wqe, bnxt_register_wqe.pages), levels),
        .page_shift =
            BNXT_PAGE_SHIFT + rdma_get(wqe, bnxt_register_wqe.page_order),
    };
    if (!bnxt_qp(qp)->may_register) {
        refuse(qp, request, RDMA_BIND_ERROR, BNXT_REQUESTER_REGISTER,
               "is a fast registration, which the QP was created without");
    } else if (rdma_get(wqe, bnxt_register_wqe.zero_based) ||
               (levels && rdma_get(wqe, bnxt_register_wqe.table_order))) {
        MALFORMED(
            "registers a zero-based region, or has tables in large pages");
    }
}

static void read_bind(const uint8_t *wqe, RdmaSendRequest *request)
{
    request->opcode = RDMA_OP_BIND;
    request->change = (RdmaKeyChange){
        .key = rdma_get(wqe, bnxt_bind_wqe.key),
        .access = bnxt_key_access(rdma_get(wqe, bnxt_bind_wqe.access)),
        .start = rdma_get(wqe, bnxt_bind_wqe.start),
        .length = rdma_get(wqe, bnxt_bind_wqe.length),
        .region_key = rdma_get(wqe, bnxt_bind_wqe.region_key),
        .to_qp = rdma_get(wqe, bnxt_bind_wqe.type_2),
        .zero_based = rdma_get(wqe, bnxt_bind_wqe.zero_based),
    };
}

static void read_request(RdmaQp *qp, const uint8_t *wqe,
                         RdmaSendRequest *request)
{
    BnxtWqeType type = rdma_get(wqe, bnxt_wqe.type);

    switch (type) {
    case BNXT_WQE_SEND_IMMEDIATE:
    case BNXT_WQE_SEND_INVALIDATE:
        request->flags |= type == BNXT_WQE_SEND_IMMEDIATE
                              ? RDMA_WITH_IMMEDIATE
                              : RDMA_WITH_INVALIDATE;
        /* fall through */
    case BNXT_WQE_SEND:
        read_send(qp, wqe, request);
        break;
    case BNXT_WQE_WRITE_IMMEDIATE:
        request->flags |= RDMA_WITH_IMMEDIATE;
        /* fall through */
    case BNXT_WQE_WRITE:
        read_rdma(qp, wqe, request, RDMA_OP_WRITE);
        break;
    case BNXT_WQE_READ:
        read_rdma(qp, wqe, request, RDMA_OP_READ);
        break;
    case BNXT_WQE_COMPARE_SWAP:
        read_atomic(qp, wqe, request, RDMA_OP_COMPARE_SWAP);
        break;
    case BNXT_WQE_FETCH_ADD:
        read_atomic(qp, wqe, request, RDMA_OP_FETCH_ADD);
        break;
    case BNXT_WQE_INVALIDATE:
        request->opcode = RDMA_OP_INVALIDATE;
        request->immediate = rdma_get(wqe, bnxt_wqe.immediate);
        break;
    case BNXT_WQE_REGISTER:
        read_registration(qp, wqe, request);
        break;
    case BNXT_WQE_BIND:
        read_bind(wqe, request);
        break;
    default:
        request->opcode = RDMA_OP_NOP;
        MALFORMED("has the unknown type 0x%x", type);
    }
}

/* The driver flushes a QP in ERROR by itself, so its rings count as empty. */
RdmaFetch bnxt_fetch_send(RdmaQp *base, RdmaSendRequest *request)
{
    RDMA_UNINITIALIZED uint8_t wqe[BNXT_WQE_SIZE];
    BnxtQp *qp = bnxt_qp(base);
    RdmaFetch fetch;

    request->tag = qp->sq.consumer;
    fetch = base->state == RDMA_QP_ERROR ? RDMA_EMPTY
                                         : take(base->engine, &qp->sq, wqe);
    if (fetch == RDMA_FETCHED) {
        request->flags =
            qp->send_flags |
            rdma_flag_if(wqe, bnxt_wqe.signaled, RDMA_SIGNALED) |
            rdma_flag_if(wqe, bnxt_wqe.solicited, RDMA_SOLICITED) |
            rdma_flag_if(wqe, bnxt_wqe.read_fence, RDMA_FENCE) |
            rdma_flag_if(wqe, bnxt_wqe.full_fence, RDMA_FULL_FENCE);
        read_request(base, wqe, request);
    }
    return fetch;
}

static RdmaFetch fetch_receive(RdmaEngine *engine, BnxtWorkRing *ring,
                               uint32_t qpn, RdmaReceiveRequest *request)
{
    RDMA_UNINITIALIZED uint8_t wqe[BNXT_WQE_SIZE];
    RdmaFetch fetch = take(engine, ring, wqe);
    unsigned slots;
    unsigned type;

    if (fetch != RDMA_FETCHED) {
        return fetch;
    }
    slots = data_slots(wqe);
    type = rdma_get(wqe, bnxt_wqe.type);
    request->tag = rdma_get(wqe, bnxt_receive_wqe.tag);
    if (type != BNXT_WQE_RECEIVE || slots > BNXT_MAX_SGES) {
        rdma_report(engine->host, RDMA_REPORT_ERROR, qpn,
                    "the receive WQE with tag %" PRIu64
                    " has type 0x%x and %u slots",
                    request->tag, type, slots + HEADER_SLOTS);
        request->status = RDMA_LOCAL_OPERATION_ERROR;
    } else {
        request->sge_count = slots;
        read_sges(wqe, request->sges, slots);
    }
    return RDMA_FETCHED;
}

RdmaFetch bnxt_fetch_receive(RdmaQp *qp, RdmaReceiveRequest *request)
{
    return qp->state == RDMA_QP_ERROR
               ? RDMA_EMPTY
               : fetch_receive(qp->engine, &bnxt_qp(qp)->rq, qp->number,
                               request);
}

RdmaFetch bnxt_fetch_shared(RdmaSrq *srq, RdmaReceiveRequest *request)
{
    return fetch_receive(srq->engine, &bnxt_srq(srq)->ring, RDMA_NO_QP,
                         request);
}

uint32_t bnxt_count_shared(RdmaSrq *srq)
{
    const BnxtWorkRing *ring = &bnxt_srq(srq)->ring;

    return bnxt_distance(ring->consumer, ring->producer, ring->size);
}
