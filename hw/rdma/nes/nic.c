/*
 * The NIC: its WQEs and CQEs, address filters, and the ARP and port tables.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/nes/nes.h"
#include "hw/rdma/transport.h"
#include "net/eth.h"

/* The function's one NIC, in registers that have a bit for each. */
#define NIC_BIT 1

/* A length of 0 ends the list. Returns the sum. */
static uint32_t take_fragments(const uint8_t *wqe, RdmaField lengths,
                               RdmaField addresses, RdmaSge *sges,
                               uint32_t *count)
{
    uint32_t sum = 0;

    for (size_t i = 0; i < lengths.size / sizeof(uint16_t); i++) {
        uint32_t length =
            lduw_le_p(wqe + lengths.offset + i * sizeof(uint16_t));

        if (!length) {
            break;
        }
        sges[(*count)++] =
            (RdmaSge){ ldq_le_p(wqe + addresses.offset + i * sizeof(uint64_t)),
                       length, NES_PHYSICAL_KEY };
        sum += length;
    }
    return sum;
}

static RdmaOffloads parse_offloads(const uint8_t *wqe)
{
    bool checksums = !rdma_get(wqe, nes_nic_send.no_checksums);
    RdmaOffloads offloads = { .network_checksum = checksums,
                              .transport_checksum = checksums };

    if (rdma_get(wqe, nes_nic_send.insert_tag)) {
        offloads.tag_type = RDMA_TAG_CUSTOMER;
        offloads.tag = rdma_get(wqe, nes_nic_send.tag);
    }
    if (rdma_get(wqe, nes_nic_send.segment)) {
        offloads.segment_size = rdma_get(wqe, nes_nic_send.mss);
        offloads.header_size =
            rdma_get(wqe, nes_nic_send.tcp_offset) +
            rdma_get(wqe, nes_nic_send.tcp_words) * sizeof(uint32_t);
    }
    return offloads;
}

RdmaFetch nes_fetch_frame(RdmaQp *qp, RdmaSendRequest *request)
{
    NesWorkQueue *queue = &nes_qp_of(qp)->send;
    uint8_t wqe[NES_NIC_WQE_SIZE];
    RdmaFetch result =
        nes_fetch(nes_of_engine(qp->engine), queue, wqe, sizeof(wqe));
    uint32_t length;

    if (result != RDMA_FETCHED) {
        return result;
    }
    request->tag = (queue->fetched - 1) % queue->ring.size;
    request->opcode = RDMA_OP_PACKET;
    request->flags = rdma_flag_if(wqe, nes_nic_send.signaled, RDMA_SIGNALED) |
                     rdma_flag_if(wqe, nes_nic_send.segment, RDMA_SEGMENTED);
    request->offloads = parse_offloads(wqe);
    length = take_fragments(wqe, nes_nic_send.lengths, nes_nic_send.addresses,
                            request->sges, &request->sge_count);
    if (length != rdma_get(wqe, nes_nic_send.length)) {
        rdma_report(qp->engine->host, RDMA_REPORT_ERROR, qp->number,
                    "a frame of %u bytes has fragments of %u",
                    (unsigned)rdma_get(wqe, nes_nic_send.length), length);
        request->status = RDMA_LOCAL_LENGTH_ERROR;
    }
    return RDMA_FETCHED;
}

RdmaFetch nes_fetch_buffer(RdmaQp *qp, RdmaReceiveRequest *request)
{
    NesWorkQueue *queue = &nes_qp_of(qp)->receive;
    uint8_t wqe[NES_NIC_WQE_SIZE];
    RdmaFetch result =
        qp->state == RDMA_QP_ERROR
            ? RDMA_EMPTY
            : nes_fetch(nes_of_engine(qp->engine), queue, wqe, sizeof(wqe));

    if (result == RDMA_FETCHED) {
        request->tag = (queue->fetched - 1) % queue->ring.size;
        take_fragments(wqe, nes_nic_receive.lengths, nes_nic_receive.addresses,
                       request->sges, &request->sge_count);
    }
    return result;
}

static bool strips_tag(Nes *nes, const RdmaFrame *frame)
{
    return frame->tag_type == RDMA_TAG_CUSTOMER &&
           !(*nes_indexed(nes, NES_DIAGNOSTICS) & NES_KEEP_VLAN_TAGS);
}

/* The driver looks for IP right behind the Ethernet header that it gets. */
static NesPacketType classify(Nes *nes, const RdmaFrame *frame)
{
    const RdmaFlow *flow = &frame->flow;
    size_t network =
        frame->network - (strips_tag(nes, frame) ? RDMA_TAG_SIZE : 0);

    if (!frame->ipv4 || frame->fragment) {
        return NES_PACKET_OTHER;
    }
    if (flow->protocol == IP_PROTO_UDP) {
        return NES_PACKET_UDP;
    }
    if (flow->protocol != IP_PROTO_TCP) {
        return NES_PACKET_IPV4;
    }
    /* The connection manager verifies no checksum. */
    return network == rdma_ethernet_size && frame->network_good &&
                   frame->transport_good &&
                   test_bit(flow->destination_port,
                            nes->state.accelerated_ports)
               ? NES_PACKET_ACCELERATED
               : NES_PACKET_TCP;
}

static void describe_frame(Nes *nes, uint8_t *entry, const RdmaFrame *frame)
{
    rdma_set(entry, nes_nic_cqe.type, classify(nes, frame));
    rdma_set(entry, nes_nic_cqe.bad_ip_checksum,
             frame->ipv4 && !frame->network_good);
    rdma_set(entry, nes_nic_cqe.bad_checksum,
             frame->ipv4 && frame->flow.protocol && !frame->transport_good);
    if (strips_tag(nes, frame)) {
        rdma_set(entry, nes_nic_cqe.has_tag, true);
        rdma_set(entry, nes_nic_cqe.tag, frame->flow.tag);
    }
    if (nes->state.diverting) {
        rdma_set(entry, nes_nic_cqe.has_qp, true);
        rdma_set(entry, nes_nic_cqe.qp, nes->state.diverting->base.number);
        rdma_set(entry, nes_nic_cqe.rcv_nxt, nes->state.diverted_rcv_nxt);
    }
}

bool nes_write_nic_completion(NesCq *cq, const RdmaCompletion *completion)
{
    uint8_t entry[nes_nic_cqe_size] = { 0 };

    if (!(completion->flags & RDMA_RECEIVE)) {
        rdma_set(entry, nes_nic_cqe.send, true);
    } else if (!completion->status) {
        rdma_set(entry, nes_nic_cqe.length, completion->byte_count);
        describe_frame(nes_of_engine(cq->base.engine), entry,
                       completion->frame);
    }
    rdma_set(entry, nes_nic_cqe.bad_wqe, completion->status != RDMA_SUCCESS);
    rdma_set(entry, nes_nic_cqe.valid, true);
    return nes_write_cqe(cq, entry, sizeof(entry));
}

uint64_t nes_filter_address(Nes *nes, unsigned filter)
{
    const uint32_t *words =
        nes_indexed(nes, NES_FILTERS + filter * NES_FILTER_SIZE);

    return filter < NES_FILTER_COUNT && words[1] & NES_FILTER_VALID
               ? deposit64(words[0], 32, 16, words[1])
               : 0;
}

static bool is_on(Nes *nes, NesIndex index)
{
    return *nes_indexed(nes, index) & NIC_BIT;
}

static bool accepts(Nes *nes, uint64_t destination)
{
    bool group = rdma_mac_is_group(destination);

    if (destination == RDMA_MAC_BROADCAST) {
        return is_on(nes, NES_BROADCAST_ON);
    }
    if (is_on(nes, group ? NES_ALL_MULTICAST : NES_ALL_UNICAST)) {
        return true;
    }
    if (!destination || (group && !is_on(nes, NES_MULTICAST_ON))) {
        return false;
    }
    for (unsigned filter = 0; filter < NES_FILTER_COUNT; filter++) {
        if (nes_filter_address(nes, filter) == destination) {
            return true;
        }
    }
    return false;
}

/* The driver frees the buffers once the NIC is inactive, before the QPs. */
bool nes_deliver(Nes *nes, uint32_t queue, const RdmaFrame *frame)
{
    NesQp *qp = nes_find_qp(nes, queue);
    bool strip = strips_tag(nes, frame);
    size_t size = frame->size - (strip ? RDMA_TAG_SIZE : 0);
    RdmaQp *base;

    if (!qp || !is_on(nes, NES_NIC_ACTIVE)) {
        return false;
    }
    base = &qp->base;
    if (rdma_qp_can_receive(base) && rdma_receive_hold(base, NULL) &&
        size > MIN(base->queues->receive.length, UINT16_MAX)) {
        nes->state.oversized++;
        rdma_report(&nes->adapter.host, RDMA_REPORT_DROP, queue,
                    "a frame of %zu bytes was dropped: the buffer has %" PRIu64,
                    size, base->queues->receive.length);
        return false;
    }
    rdma_ethernet_deliver(nes_port(nes), base, frame, strip);
    return true;
}

void nes_steer_frame(RdmaEthernetPort *port, RdmaFrame *frame,
                     RdmaFramePath path)
{
    Nes *nes = nes_of(port->adapter);

    if (!accepts(nes, frame->flow.destination) ||
        !nes_deliver(nes, NES_NIC_QUEUE, frame)) {
        nes->state.filtered_frames++;
        nes->state.filtered_bytes += frame->size;
    }
}

static void manage_arp_cache(RdmaAdapter *adapter, RdmaCall *call)
{
    NesState *state = &nes_of(adapter)->state;
    uint32_t index = rdma_get(call->input, nes_arp.index);

    if (!rdma_call_check_field(adapter, call, nes_arp.index, 0,
                               ARRAY_SIZE(state->arp) - 1)) {
        return;
    }
    state->arp[index] = rdma_get(call->input, nes_arp.valid)
                            ? rdma_get(call->input, nes_arp.mac)
                            : 0;
}

static void manage_apbvt(RdmaAdapter *adapter, RdmaCall *call)
{
    unsigned long *ports = nes_of(adapter)->state.accelerated_ports;
    unsigned port = rdma_get(call->input, nes_apbvt.port);

    if (rdma_get(call->input, nes_apbvt.add)) {
        set_bit(port, ports);
    } else {
        clear_bit(port, ports);
    }
}

const RdmaCommand nes_table_commands[] = {
    { NES_COMMAND(MANAGE_ARP_CACHE, manage_arp_cache, nes_arp) },
    { NES_COMMAND(MANAGE_APBVT, manage_apbvt, nes_apbvt) },
    {},
};
