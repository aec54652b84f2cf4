/*
 * L2 filters, n-tuple filters and receive masks: which VNIC gets a frame.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/bnxt/function.h"
#include "net/eth.h"

#define IPV6_ADDRESS_SIZE 16
#define ANY_PROTOCOL      0xff

typedef struct Filter {
    BnxtObject object;
    uint16_t vnic; /* 0 to drop */
    RdmaFlow value;
    RdmaFlow mask;

    /* An n-tuple filter refines an L2 filter. */
    uint16_t parent;
    uint8_t addresses[2 * IPV6_ADDRESS_SIZE]; /* source, destination */
    uint8_t address_mask[2 * IPV6_ADDRESS_SIZE];
    uint8_t protocol;
} Filter;

static bool matches_ip(const Filter *filter, const RdmaFrame *frame)
{
    const uint8_t *header = frame->data + frame->network;
    size_t size = frame->ipv4 ? sizeof(uint32_t) : IPV6_ADDRESS_SIZE;
    const uint8_t *addresses =
        header + (frame->ipv4 ? offsetof(struct ip_header, ip_src)
                              : offsetof(struct ip6_header, ip6_src));
    uint8_t protocol;

    if (!frame->ipv4 && !frame->ipv6) {
        return false;
    }
    for (size_t i = 0; i < 2 * size; i++) {
        size_t own = i / size * IPV6_ADDRESS_SIZE + i % size;

        if ((addresses[i] ^ filter->addresses[own]) &
            filter->address_mask[own]) {
            return false;
        }
    }
    protocol =
        frame->flow.protocol
            ?: header[frame->ipv4 ? offsetof(struct ip_header, ip_p)
                                  : offsetof(struct ip6_header, ip6_nxt)];
    return filter->protocol == ANY_PROTOCOL || filter->protocol == protocol;
}

/* One that names a VLAN comes before one that does not. */
static const Filter *find_filter(Bnxt *bnxt, const RdmaFrame *frame)
{
    const Filter *found = NULL;
    const Filter *filter;

    BNXT_FOREACH(filter, bnxt, BNXT_L2_FILTER)
    {
        if ((!found || filter->mask.tag > found->mask.tag) &&
            rdma_flow_matches(&frame->flow, &filter->value, &filter->mask)) {
            found = filter;
        }
    }
    BNXT_FOREACH(filter, bnxt, BNXT_FLOW_FILTER)
    {
        if (found && filter->parent == found->object.id &&
            rdma_flow_matches(&frame->flow, &filter->value, &filter->mask) &&
            matches_ip(filter, frame)) {
            return filter;
        }
    }
    return found;
}

static bool mask_admits(const BnxtVnic *vnic, uint64_t mac)
{
    if (rdma_get(vnic->mask, hwrm_rx_mask.promiscuous)) {
        return true;
    }
    if (mac == RDMA_MAC_BROADCAST) {
        return rdma_get(vnic->mask, hwrm_rx_mask.broadcast);
    }
    for (unsigned i = 0; i < vnic->multicast_count; i++) {
        if (vnic->multicast[i] == mac) {
            return true;
        }
    }
    return rdma_mac_is_group(mac) &&
           rdma_get(vnic->mask, hwrm_rx_mask.all_multicast);
}

/* Frames that no filter wants are a network's noise, and go unreported. */
void bnxt_steer_frame(RdmaEthernetPort *port, RdmaFrame *frame,
                      RdmaFramePath path)
{
    Bnxt *bnxt = bnxt_of(port->adapter);
    const BnxtPhy *phy = &bnxt->function->state.phy;
    const Filter *filter = find_filter(bnxt, frame);
    const BnxtVnic *vnic;

    if (path == RDMA_FRAME_RECEIVED && (phy->loops || phy->mac_loops)) {
        return;
    }
    if (filter) {
        vnic = bnxt_find(bnxt, BNXT_VNIC, filter->vnic);
        if (vnic) {
            bnxt_vnic_receive(vnic, frame);
        }
        return;
    }
    BNXT_FOREACH(vnic, bnxt, BNXT_VNIC)
    {
        if (mask_admits(vnic, frame->flow.destination)) {
            bnxt_vnic_receive(vnic, frame);
        }
    }
}

void bnxt_publish_addresses(Bnxt *bnxt)
{
    RdmaEthernetPort *port = bnxt_port(bnxt);
    const Filter *filter;

    port->address_count = 0;
    BNXT_FOREACH(filter, bnxt, BNXT_L2_FILTER)
    {
        const BnxtVnic *vnic = bnxt_find(bnxt, BNXT_VNIC, filter->vnic);

        if (vnic && vnic->takes_roce &&
            !rdma_mac_is_group(filter->value.destination)) {
            port->addresses[port->address_count++] = filter->value.destination;
        }
    }
}

/* Removes those that lead to, or refine, the object @id. */
static void remove_dependents(Bnxt *bnxt, BnxtKind kind, uint16_t id)
{
    GList *next;

    for (GList *link = bnxt->function->kinds[kind].head; link; link = next) {
        Filter *filter = link->data;

        next = link->next;
        if (filter->vnic == id || filter->parent == id) {
            bnxt_destroy(&filter->object);
        }
    }
}

/* Linux frees neither users' nor n-tuple filters as it closes (inferred). */
void bnxt_remove_filters(Bnxt *bnxt, uint16_t vnic)
{
    remove_dependents(bnxt, BNXT_L2_FILTER, vnic);
    remove_dependents(bnxt, BNXT_FLOW_FILTER, vnic);
}

static void release_l2_filter(BnxtObject *object)
{
    remove_dependents(object->bnxt, BNXT_FLOW_FILTER, object->id);
    bnxt_publish_addresses(object->bnxt);
}

static Filter *create_filter(Bnxt *bnxt, RdmaCall *call, BnxtKind kind,
                             RdmaField drops, RdmaField vnic)
{
    bool dropping = rdma_get(call->input, drops);
    Filter *filter = dropping || bnxt_named(bnxt, call, BNXT_VNIC, vnic)
                         ? bnxt_create(bnxt, call, kind, sizeof(*filter))
                         : NULL;

    if (filter && !dropping) {
        filter->vnic = rdma_get(call->input, vnic);
    }
    return filter;
}

static void allocate_l2_filter(RdmaAdapter *adapter, RdmaCall *call)
{
    const uint8_t *input = call->input;
    Filter *filter;

    if (!rdma_get(input, hwrm_l2_filter.receives) ||
        !rdma_get(input, hwrm_l2_filter.set_mac) ||
        !(rdma_get(input, hwrm_l2_filter.set_vnic) ||
          rdma_get(input, hwrm_l2_filter.drops))) {
        rdma_call_refuse(adapter, call, HWRM_INVALID_PARAMS,
                         "a filter must be for receiving, have an address, and "
                         "drop or lead to a VNIC");
        return;
    }
    filter = create_filter(bnxt_of(adapter), call, BNXT_L2_FILTER,
                           hwrm_l2_filter.drops, hwrm_l2_filter.vnic);
    if (!filter) {
        return;
    }
    filter->object.release = release_l2_filter;
    filter->value.destination = rdma_get(input, hwrm_l2_filter.mac);
    filter->mask.destination = rdma_get(input, hwrm_l2_filter.set_mac_mask)
                                   ? rdma_get(input, hwrm_l2_filter.mac_mask)
                                   : RDMA_MAC_BROADCAST;
    if (rdma_get(input, hwrm_l2_filter.set_vlan)) {
        filter->value.tag = rdma_get(input, hwrm_l2_filter.vlan);
        filter->mask.tag = rdma_get(input, hwrm_l2_filter.vlan_mask);
    }
    bnxt_publish_addresses(bnxt_of(adapter));
}

static void free_l2_filter(RdmaAdapter *adapter, RdmaCall *call)
{
    bnxt_destroy_named(bnxt_of(adapter), call, BNXT_L2_FILTER, hwrm_filter.id);
}

/* One for the inside of a tunnel is compared with the outside, too. */
static void allocate_flow_filter(RdmaAdapter *adapter, RdmaCall *call)
{
    Bnxt *bnxt = bnxt_of(adapter);
    const uint8_t *input = call->input;
    Filter *filter =
        bnxt_named(bnxt, call, BNXT_L2_FILTER, hwrm_flow_filter.l2_filter)
            ? create_filter(bnxt, call, BNXT_FLOW_FILTER,
                            hwrm_flow_filter.drops, hwrm_flow_filter.vnic)
            : NULL;

    if (!filter) {
        return;
    }
    filter->parent = rdma_get(input, hwrm_flow_filter.l2_filter);
    filter->protocol =
        rdma_get(input, hwrm_flow_filter.protocol) ?: ANY_PROTOCOL;
    filter->value = (RdmaFlow){
        .type = rdma_get(input, hwrm_flow_filter.type),
        .source_port = rdma_get(input, hwrm_flow_filter.source_port),
        .destination_port = rdma_get(input, hwrm_flow_filter.destination_port),
    };
    filter->mask = (RdmaFlow){
        .type = UINT16_MAX,
        .source_port = rdma_get(input, hwrm_flow_filter.source_port_mask),
        .destination_port =
            rdma_get(input, hwrm_flow_filter.destination_port_mask),
    };
    rdma_get_bytes(input, hwrm_flow_filter.source, filter->addresses);
    rdma_get_bytes(input, hwrm_flow_filter.source_mask, filter->address_mask);
    rdma_get_bytes(input, hwrm_flow_filter.destination,
                   filter->addresses + IPV6_ADDRESS_SIZE);
    rdma_get_bytes(input, hwrm_flow_filter.destination_mask,
                   filter->address_mask + IPV6_ADDRESS_SIZE);
}

static void free_flow_filter(RdmaAdapter *adapter, RdmaCall *call)
{
    bnxt_destroy_named(bnxt_of(adapter), call, BNXT_FLOW_FILTER,
                       hwrm_filter.id);
}

static void set_mask(RdmaAdapter *adapter, RdmaCall *call)
{
    Bnxt *bnxt = bnxt_of(adapter);
    const uint8_t *input = call->input;
    BnxtVnic *vnic = bnxt_named(bnxt, call, BNXT_VNIC, hwrm_rx_mask.vnic);
    size_t count = rdma_get(input, hwrm_rx_mask.multicast)
                       ? rdma_get(input, hwrm_rx_mask.count)
                       : 0;
    /* With room to read the last address as a whole word. */
    uint8_t table[BNXT_MAX_MULTICAST * ETH_ALEN + sizeof(uint16_t)] = { 0 };

    if (!vnic) {
        return;
    }
    if (rdma_get(input, hwrm_rx_mask.vlan_modes)) {
        rdma_call_refuse(adapter, call, HWRM_INVALID_FLAGS,
                         "filtering by VLAN is not implemented");
    } else if (count > BNXT_MAX_MULTICAST) {
        rdma_call_refuse(adapter, call, HWRM_ALLOC_ERROR,
                         "count is %zu, and a VNIC takes %u addresses", count,
                         BNXT_MAX_MULTICAST);
    } else if (bnxt_fetch(bnxt, call, hwrm_rx_mask.table_address, table,
                          count * ETH_ALEN)) {
        memcpy(vnic->mask, input, sizeof(vnic->mask));
        vnic->multicast_count = count;
        for (size_t i = 0; i < count; i++) {
            vnic->multicast[i] =
                rdma_get(table + i * ETH_ALEN, rdma_ethernet.destination);
        }
    }
}

const RdmaCommand bnxt_filter_commands[] = {
    { BNXT_ROW(CFA_L2_FILTER_ALLOC), allocate_l2_filter, BNXT_NEEDS_DRIVER,
      &hwrm_l2_filter_layout, &hwrm_filter_created_layout },
    { BNXT_ROW(CFA_L2_FILTER_FREE), free_l2_filter,
      .input = &hwrm_filter_layout },
    { BNXT_ROW(CFA_NTUPLE_FILTER_ALLOC), allocate_flow_filter,
      BNXT_NEEDS_DRIVER, &hwrm_flow_filter_layout,
      &hwrm_filter_created_layout },
    { BNXT_ROW(CFA_NTUPLE_FILTER_FREE), free_flow_filter,
      .input = &hwrm_filter_layout },
    { BNXT_ROW(CFA_L2_SET_RX_MASK), set_mask, .input = &hwrm_rx_mask_layout },
    {},
};
