/*
 * Packed and unaligned FPDUs (PAU). The card wants one FPDU in each segment,
 * so it diverts any other stream to the driver, which cuts it and hands it
 * back.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/nes/nes.h"
#include "net/eth.h"

#define TCP_FLAGS (offsetof(struct tcp_header, th_offset_flags) + 1)

/* The firmware answers a request in GPR2 that it knows by clearing it. */
void nes_run_gpr_request(Nes *nes)
{
    uint32_t *request = nes_indexed(nes, NES_GPR2);

    if (!(nes->adapter.capabilities_off & NES_CAP_PAU) &&
        (*request == NES_GPR_ENABLE_PAU || *request == NES_GPR_DISABLE_PAU)) {
        iwarp_set_diverting(nes->adapter.iwarp, *request == NES_GPR_ENABLE_PAU);
        *request = 0;
    }
}

static uint32_t queue_of(const NesQp *qp)
{
    return NES_MANAGEMENT_QUEUE + qp->base.number % NES_MANAGEMENT_QUEUES;
}

void nes_divert(RdmaQp *base, uint8_t *data, size_t size, uint32_t receive_next)
{
    Nes *nes = nes_of_engine(base->engine);
    NesQp *qp = nes_qp_of(base);
    const NesCq *cq = nes_find_cq(nes, queue_of(qp));
    RdmaFrame frame;

    /* The driver has freed its record of the connection. */
    if (qp->ended) {
        return;
    }
    rdma_frame_parse(&frame, data, size);
    rdma_frame_verify(&frame);
    nes->state.diverting = qp;
    nes->state.diverted_rcv_nxt = receive_next;
    if (nes_deliver(nes, queue_of(qp), &frame)) {
        qp->diverted = true;
        qp->last_diverted = cq->base.produced;
    }
    nes->state.diverting = NULL;
}

bool nes_has_diverted_frames(Nes *nes, const NesQp *qp)
{
    const NesCq *cq = nes_find_cq(nes, queue_of(qp));

    return qp->diverted && cq &&
           qp->last_diverted - 1 - cq->consumed <
               cq->base.produced - cq->consumed;
}

/*
 * The driver first deletes a diverted connection's entry, so that the peer's
 * segments reach it through the NIC. It then adds one for its own downloads.
 */
static void manage_quad_hash(RdmaAdapter *adapter, RdmaCall *call)
{
    Nes *nes = nes_of(adapter);
    NesQp *qp =
        nes_require_qp(nes, call, rdma_get(call->input, nes_qp_command.qp));
    uint8_t context[nes_qp_context_size];

    if (!qp) {
        return;
    }
    if (rdma_get(call->input, nes_qp_command.delete_hash)) {
        iwarp_unhash(&qp->base);
    } else if (nes_read_context(nes, call, &nes_qp_context_layout, context) &&
               !iwarp_rehash(&qp->base,
                             rdma_get(context, nes_qp_context.remote_address),
                             rdma_get(context, nes_qp_context.rcv_nxt))) {
        rdma_call_refuse(adapter, call, NES_IN_USE,
                         "QP 0x%x has no connection, or another QP has that "
                         "address and those ports",
                         qp->base.number);
    }
}

/* For a reset the driver leaves lengths and addresses of freed buffers. */
static bool is_reset(const uint8_t *headers, size_t size)
{
    const uint8_t *network = headers + rdma_ethernet_size;
    size_t flags = rdma_ethernet_size + IP_HDR_GET_LEN(network) + TCP_FLAGS;

    return flags < size && headers[flags] & TH_RST;
}

/* Fragments past the total length are stale. Returns how much is there. */
static size_t gather_payload(Nes *nes, const uint8_t *command, size_t done)
{
    const RdmaField fragments[][2] = {
        { nes_download.length1, nes_download.address1 },
        { nes_download.length2, nes_download.address2 },
        { nes_download.length3, nes_download.address3 },
        { nes_download.length4, nes_download.address4 },
    };
    size_t size = rdma_get(command, nes_download.length);

    for (size_t i = 0; i < ARRAY_SIZE(fragments) && done < size; i++) {
        size_t piece = MIN(rdma_get(command, fragments[i][0]), size - done);

        if (!piece ||
            !rdma_dma_read(&nes->adapter, rdma_get(command, fragments[i][1]),
                           nes->download + done, piece)) {
            break;
        }
        done += piece;
    }
    return done;
}

static void download_segment(RdmaAdapter *adapter, RdmaCall *call)
{
    Nes *nes = nes_of(adapter);
    const uint8_t *command = call->input;
    size_t headers = rdma_get(command, nes_download.header_length);
    size_t size = rdma_get(command, nes_download.length);
    uint8_t *network = nes->download + rdma_ethernet_size;

    if (headers < rdma_ethernet_size + sizeof(struct ip_header) ||
        headers > size ||
        !rdma_dma_read(adapter, rdma_get(command, nes_download.header),
                       nes->download, headers)) {
        rdma_call_refuse(adapter, call, NES_BAD_PARAMETER,
                         "its headers, %zu bytes of %zu, cannot be read",
                         headers, size);
        return;
    }
    if (is_reset(nes->download, headers)) {
        size = headers;
        stw_be_p(network + offsetof(struct ip_header, ip_len),
                 size - rdma_ethernet_size);
    } else if (gather_payload(nes, command, headers) < size) {
        rdma_call_refuse(adapter, call, NES_BAD_PARAMETER,
                         "its fragments do not hold its %zu bytes", size);
        return;
    }
    /* As on the wire, a segment that no connection takes is only dropped. */
    iwarp_download(adapter->iwarp, nes->download, size);
}

const RdmaCommand nes_pau_commands[] = {
    { NES_COMMAND(MANAGE_QUAD_HASH, manage_quad_hash, nes_qp_command) },
    { NES_COMMAND(DOWNLOAD_SEGMENT, download_segment, nes_download) },
    {},
};
