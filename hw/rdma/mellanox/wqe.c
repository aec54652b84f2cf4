/*
 * The segments of work queue entries, and the error codes of completions.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mellanox.h"

/* What a byte count of 0 means in a send WQE's data pointer. */
#define LONGEST_SEGMENT (1U << 31)

const MellanoxError mellanox_errors[RDMA_STATUS_COUNT] = {
    [RDMA_LOCAL_LENGTH_ERROR] = { MELLANOX_LOCAL_LENGTH_ERR, 0 },
    [RDMA_LOCAL_OPERATION_ERROR] = { MELLANOX_LOCAL_QP_OP_ERR, 0x70 },
    [RDMA_LOCAL_PROTECTION_ERROR] = { MELLANOX_LOCAL_PROT_ERR, 0 },
    [RDMA_FLUSHED] = { MELLANOX_WR_FLUSH_ERR, 0xf9 },
    [RDMA_BIND_ERROR] = { MELLANOX_MW_BIND_ERR, 0 },
    [RDMA_BAD_RESPONSE] = { MELLANOX_BAD_RESP_ERR, 0 },
    [RDMA_LOCAL_ACCESS_ERROR] = { MELLANOX_LOCAL_ACCESS_ERR, 0 },
    [RDMA_REMOTE_INVALID_REQUEST] = { MELLANOX_REMOTE_INVAL_REQ_ERR, 0x8a },
    [RDMA_REMOTE_ACCESS_ERROR] = { MELLANOX_REMOTE_ACCESS_ERR, 0x88 },
    [RDMA_REMOTE_OPERATION_ERROR] = { MELLANOX_REMOTE_OP_ERR, 0x89 },
    [RDMA_RETRY_EXCEEDED] = { MELLANOX_RETRY_EXC_ERR, 0x81 },
    [RDMA_RNR_RETRY_EXCEEDED] = { MELLANOX_RNR_RETRY_EXC_ERR, 0x87 },
};

static const struct {
    bool known;
    RdmaOpcode opcode;
    unsigned flags;
} operations[MELLANOX_WQE_OPCODE_COUNT] = {
    [MELLANOX_WQE_NOP] = { true, RDMA_OP_NOP, 0 },
    [MELLANOX_WQE_SEND] = { true, RDMA_OP_SEND, 0 },
    [MELLANOX_WQE_SEND_IMMEDIATE] = { true, RDMA_OP_SEND, RDMA_WITH_IMMEDIATE },
    [MELLANOX_WQE_SEND_INVALIDATE] = { true, RDMA_OP_SEND,
                                       RDMA_WITH_INVALIDATE },
    [MELLANOX_WQE_WRITE] = { true, RDMA_OP_WRITE, 0 },
    [MELLANOX_WQE_WRITE_IMMEDIATE] = { true, RDMA_OP_WRITE,
                                       RDMA_WITH_IMMEDIATE },
    [MELLANOX_WQE_READ] = { true, RDMA_OP_READ, 0 },
    [MELLANOX_WQE_COMPARE_SWAP] = { true, RDMA_OP_COMPARE_SWAP, 0 },
    [MELLANOX_WQE_FETCH_ADD] = { true, RDMA_OP_FETCH_ADD, 0 },
    [MELLANOX_WQE_MASKED_COMPARE_SWAP] = { true, RDMA_OP_COMPARE_SWAP,
                                           RDMA_MASKED },
    [MELLANOX_WQE_MASKED_FETCH_ADD] = { true, RDMA_OP_FETCH_ADD, RDMA_MASKED },
    [MELLANOX_WQE_BIND] = { true, RDMA_OP_BIND, 0 },
    [MELLANOX_WQE_FAST_REGISTER] = { true, RDMA_OP_REGISTER, 0 },
    [MELLANOX_WQE_LOCAL_INVALIDATE] = { true, RDMA_OP_INVALIDATE, 0 },
};

bool mellanox_wqe_reject(MellanoxWqe *wqe, const char *format, ...)
{
    va_list arguments;

    wqe->request->status = RDMA_LOCAL_OPERATION_ERROR;
    /* What is only going to be flushed need not make sense. */
    if (wqe->qp->state == RDMA_QP_ERROR || wqe->qp->state == RDMA_QP_SQE) {
        return false;
    }
    va_start(arguments, format);
    rdma_vreport(wqe->qp->engine->host, RDMA_REPORT_ERROR, wqe->qp->number,
                 format, arguments, "send WQE %u ", wqe->index);
    va_end(arguments);
    return false;
}

const uint8_t *mellanox_wqe_take(MellanoxWqe *wqe, const RdmaLayout *layout)
{
    const uint8_t *segment = wqe->next;
    size_t left = wqe->end - segment;

    if (left < layout->size) {
        mellanox_wqe_reject(wqe,
                            "has %zu bytes left for a %s segment of %zu bytes",
                            left, layout->name, layout->size);
        return NULL;
    }
    wqe->next += layout->size;
    return segment;
}

bool mellanox_wqe_set_opcode(MellanoxWqe *wqe, unsigned opcode)
{
    if (opcode >= ARRAY_SIZE(operations) || !operations[opcode].known) {
        return mellanox_wqe_reject(wqe, "has the unknown opcode 0x%x", opcode);
    }
    wqe->request->opcode = operations[opcode].opcode;
    wqe->request->flags |= operations[opcode].flags;
    return true;
}

MellanoxSendOpcode mellanox_send_opcode(const RdmaCompletion *completion)
{
    unsigned flags = completion->flags &
                     (RDMA_WITH_IMMEDIATE | RDMA_WITH_INVALIDATE | RDMA_MASKED);

    for (size_t opcode = 0; opcode < ARRAY_SIZE(operations); opcode++) {
        if (operations[opcode].known &&
            operations[opcode].opcode == completion->opcode &&
            operations[opcode].flags == flags) {
            return opcode;
        }
    }
    return MELLANOX_WQE_SEND; /* of a whole packet */
}

static bool take_atomic(MellanoxWqe *wqe)
{
    IbAtomic *atomic = &wqe->request->remote.atomic;
    const uint8_t *segment = mellanox_wqe_take(wqe, &mellanox_atomic_layout);

    if (!segment) {
        return false;
    }
    atomic->swap_add = rdma_get(segment, mellanox_atomic.swap_add);
    atomic->compare = rdma_get(segment, mellanox_atomic.compare);
    if (!(wqe->request->flags & RDMA_MASKED)) {
        return true;
    }
    if (wqe->request->opcode == RDMA_OP_FETCH_ADD) {
        atomic->swap_mask = atomic->compare;
        atomic->compare = 0;
        return true;
    }
    segment = mellanox_wqe_take(wqe, &mellanox_masks_layout);
    if (!segment) {
        return false;
    }
    atomic->swap_mask = rdma_get(segment, mellanox_masks.swap_mask);
    atomic->compare_mask = rdma_get(segment, mellanox_masks.compare_mask);
    return true;
}

bool mellanox_wqe_take_remote(MellanoxWqe *wqe)
{
    RdmaSendRequest *request = wqe->request;
    const uint8_t *segment = mellanox_wqe_take(wqe, &mellanox_remote_layout);

    if (!segment) {
        return false;
    }
    request->remote.address = rdma_get(segment, mellanox_remote.address);
    request->remote.key = rdma_get(segment, mellanox_remote.key);
    return request->opcode == RDMA_OP_WRITE ||
           request->opcode == RDMA_OP_READ || take_atomic(wqe);
}

bool mellanox_wqe_take_datagram(MellanoxWqe *wqe)
{
    RdmaPath *path = &wqe->request->datagram.path;
    const uint8_t *segment = mellanox_wqe_take(wqe, &mellanox_datagram_layout);

    if (!segment) {
        return false;
    }
    *path = (RdmaPath){
        .port = rdma_get(segment, mellanox_address.port),
        .sl = rdma_get(segment, mellanox_address.sl),
        .dlid = rdma_get(segment, mellanox_address.dlid),
        .path_bits = rdma_get(segment, mellanox_address.path_bits),
        .has_grh = rdma_get(segment, mellanox_address.has_grh),
        .gid_index = rdma_get(segment, mellanox_address.gid_index),
        .traffic_class = rdma_get(segment, mellanox_address.traffic_class),
        .hop_limit = rdma_get(segment, mellanox_address.hop_limit),
        .flow_label = rdma_get(segment, mellanox_address.flow_label),
    };
    rdma_get_bytes(segment, mellanox_address.dgid, &path->dgid);
    wqe->request->datagram.qpn = rdma_get(segment, mellanox_datagram.qpn);
    wqe->request->datagram.qkey = rdma_get(segment, mellanox_datagram.qkey);
    return true;
}

bool mellanox_wqe_check_port(MellanoxWqe *wqe)
{
    unsigned port = wqe->qp->attributes.path.port;
    unsigned wanted = wqe->request->datagram.path.port;

    return wanted == port ||
           mellanox_wqe_reject(
               wqe, "has an address for port %u, but the QP is on port %u",
               wanted, port);
}

static RdmaSge parse_pointer(const uint8_t *segment)
{
    return (RdmaSge){
        .address = rdma_get(segment, mellanox_data.address),
        .length = rdma_get(segment, mellanox_data.byte_count),
        .key = rdma_get(segment, mellanox_data.key),
    };
}

static bool take_pointer(MellanoxWqe *wqe)
{
    RdmaSendRequest *request = wqe->request;
    RdmaSge sge = parse_pointer(wqe->next);

    if (request->sge_count == RDMA_MAX_SGES) {
        return mellanox_wqe_reject(wqe, "has more than %u data pointers",
                                   RDMA_MAX_SGES);
    }
    sge.length = sge.length ?: LONGEST_SEGMENT;
    request->sges[request->sge_count++] = sge;
    wqe->next += mellanox_data_size;
    return true;
}

static bool take_inline(MellanoxWqe *wqe)
{
    RdmaSendRequest *request = wqe->request;
    uint32_t size = rdma_get(wqe->next, mellanox_data.byte_count);
    size_t room = MIN((size_t)(wqe->end - wqe->next) - MELLANOX_INLINE_HEADER,
                      RDMA_MAX_INLINE - request->inline_size);

    if (size > room) {
        return mellanox_wqe_reject(
            wqe, "has an inline segment of %u bytes where %zu fit", size, room);
    }
    if (size && request->sge_count) {
        return mellanox_wqe_reject(
            wqe, "has %u inline bytes after a data pointer", size);
    }
    memcpy(request->inline_data + request->inline_size,
           wqe->next + MELLANOX_INLINE_HEADER, size);
    request->inline_size += size;
    wqe->next += ROUND_UP(MELLANOX_INLINE_HEADER + size, MELLANOX_SEGMENT_UNIT);
    return true;
}

bool mellanox_wqe_take_data(MellanoxWqe *wqe)
{
    bool good = true;

    while (good && wqe->next < wqe->end) {
        good = rdma_get(wqe->next, mellanox_data.is_inline) ? take_inline(wqe)
                                                            : take_pointer(wqe);
    }
    return good;
}

bool mellanox_wqe_take_packet(MellanoxWqe *wqe)
{
    const uint8_t *last = wqe->end - MELLANOX_SEGMENT_UNIT;

    if (last < wqe->next || !rdma_get(last, mellanox_data.is_inline) ||
        rdma_get(last, mellanox_data.byte_count) != IB_ICRC_SIZE) {
        return mellanox_wqe_reject(
            wqe, "does not end in %u inline bytes that stand for the ICRC",
            IB_ICRC_SIZE);
    }
    wqe->end = last;
    wqe->request->opcode = RDMA_OP_PACKET;
    return mellanox_wqe_take_data(wqe);
}

void mellanox_parse_scatter_list(const uint8_t *list, size_t size,
                                 RdmaReceiveRequest *request)
{
    size_t count = MIN(size / mellanox_data_size, RDMA_MAX_SGES);

    for (size_t i = 0; i < count; i++) {
        RdmaSge sge = parse_pointer(list + i * mellanox_data_size);

        if (sge.key == MELLANOX_END_OF_LIST) {
            break;
        }
        if (sge.length) {
            request->sges[request->sge_count++] = sge;
        }
    }
}
