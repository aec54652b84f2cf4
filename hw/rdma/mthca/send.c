/*
 * The send queue: from the WQEs in guest memory to work requests.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mthca/mthca.h"

static bool take_opcode(Mthca *mthca, MellanoxWqe *wqe, unsigned opcode)
{
    const uint8_t *context = mthca_qp_of(wqe->qp)->context;
    bool allowed;

    switch (opcode) {
    case MELLANOX_WQE_NOP:
    case MELLANOX_WQE_SEND:
    case MELLANOX_WQE_SEND_IMMEDIATE:
        allowed = true;
        break;
    case MELLANOX_WQE_WRITE:
    case MELLANOX_WQE_WRITE_IMMEDIATE:
        allowed = rdma_get(context, mthca_qp_context.may_write);
        break;
    case MELLANOX_WQE_READ:
        allowed = rdma_get(context, mthca_qp_context.may_read);
        break;
    case MELLANOX_WQE_COMPARE_SWAP:
    case MELLANOX_WQE_FETCH_ADD:
        allowed = rdma_get(context, mthca_qp_context.may_do_atomics) &&
                  mthca_has(mthca, MTHCA_CAP_ATOMICS);
        break;
    default:
        return mellanox_wqe_reject(wqe, "has the unknown opcode 0x%x", opcode);
    }
    if (!allowed) {
        return mellanox_wqe_reject(
            wqe, "has opcode 0x%x, which is not enabled for this QP", opcode);
    }
    return mellanox_wqe_set_opcode(wqe, opcode);
}

/* Puts the address vector where the other cards' segment has it. */
static bool load_address(MellanoxWqe *wqe)
{
    MellanoxWqe ahead = *wqe;
    uint8_t *segment =
        (uint8_t *)mellanox_wqe_take(&ahead, &mthca_tavor_datagram_layout);
    MthcaRegion region = { .pd = wqe->qp->pd };

    if (!segment) {
        return false;
    }
    region.key = rdma_get(segment, mthca_tavor_datagram.key);
    region.base = rdma_get(segment, mthca_tavor_datagram.address);
    if (!mthca_read(wqe->qp, "an address vector", &region, 0, segment,
                    mellanox_address_size)) {
        wqe->request->status = RDMA_LOCAL_PROTECTION_ERROR;
        return false;
    }
    return true;
}

static bool take_datagram(Mthca *mthca, MellanoxWqe *wqe)
{
    if ((!mthca->memfree && !load_address(wqe)) ||
        !mellanox_wqe_take_datagram(wqe) ||
        (rdma_get(mthca->state.parameters, mthca_hca.address_port_check) &&
         !mellanox_wqe_check_port(wqe))) {
        return false;
    }
    /* The index runs through the GIDs of both ports. */
    wqe->request->datagram.path.gid_index %=
        mthca->hca.adapter.model->guid_count;
    return mellanox_wqe_take_data(wqe);
}

static bool parse(Mthca *mthca, MellanoxWqe *wqe, const MthcaLink *link)
{
    const uint8_t *context = mthca_qp_of(wqe->qp)->context;
    const uint8_t *control = mellanox_wqe_take(wqe, &mthca_control_layout);
    RdmaSendRequest *request = wqe->request;
    RdmaQpType type = wqe->qp->type;

    if (!control || !take_opcode(mthca, wqe, link->opcode)) {
        return false;
    }
    request->flags |=
        rdma_flag_if(control, mthca_control.signaled, RDMA_SIGNALED) |
        rdma_flag_if(context, mthca_qp_context.signal_all, RDMA_SIGNALED) |
        rdma_flag_if(control, mthca_control.solicited, RDMA_SOLICITED) |
        (link->fence ? RDMA_FENCE : 0);
    request->immediate = rdma_get(control, mthca_control.immediate);
    if (request->opcode == RDMA_OP_NOP) {
        return true;
    }
    if (type == RDMA_QP_RC || type == RDMA_QP_UC) {
        return (request->opcode == RDMA_OP_SEND ||
                mellanox_wqe_take_remote(wqe)) &&
               mellanox_wqe_take_data(wqe);
    }
    if (request->opcode != RDMA_OP_SEND) {
        return mellanox_wqe_reject(wqe, "asks a %s QP for %s",
                                   rdma_qp_type_name(type),
                                   rdma_opcode_name(request->opcode));
    }
    if (type == RDMA_QP_UD) {
        return take_datagram(mthca, wqe);
    }
    request->flags &= RDMA_SIGNALED;
    request->flags |=
        rdma_flag_if(control, mthca_control.keep_slid, RDMA_KEEP_SLID);
    return mellanox_wqe_take_packet(wqe);
}

RdmaFetch mthca_fetch_send(RdmaQp *base, RdmaSendRequest *request)
{
    MthcaQp *qp = mthca_qp_of(base);
    uint8_t data[MTHCA_MAX_WQE];
    MellanoxWqe wqe = {
        .qp = base,
        .index = (uint16_t)qp->send.counts.fetched,
        .next = data,
        .request = request,
    };
    MthcaLink link;
    uint32_t counter;
    RdmaFetch found = mthca_take_send(qp, &link, &counter, data);

    if (found != RDMA_FETCHED) {
        return found;
    }
    request->tag = link.address | link.units |
                   (uint64_t)link.opcode << MTHCA_TAG_OPCODE_SHIFT |
                   (uint64_t)counter << MTHCA_TAG_COUNTER_SHIFT;
    wqe.end = data + (size_t)link.units * MELLANOX_SEGMENT_UNIT;
    /* What is only to be flushed may point to addresses that are gone. */
    if (base->state == RDMA_QP_RTS) {
        parse(mthca_of_engine(base->engine), &wqe, &link);
    }
    return RDMA_FETCHED;
}
