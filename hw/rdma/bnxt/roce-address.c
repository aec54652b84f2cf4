/*
 * Source GIDs and address handles.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/bnxt/roce.h"
#include "hw/rdma/roce.h"

/* A GID can go before its handles. They then send from the zero GID. */
void bnxt_complete_path(Bnxt *bnxt, RdmaPath *path, uint32_t qpn,
                        uint32_t remote_qpn)
{
    const BnxtGid *gid = &bnxt->roce->gids[path->gid_index];

    path->port = BNXT_PORT;
    path->ethernet.source = gid->mac;
    path->ethernet.tagged = gid->tagged;
    path->ethernet.tag = gid->vlan;
    path->ethernet.udp_source_port = (qpn ^ remote_qpn) | ROCE_DYNAMIC_PORTS;
}

static bool check_gid(Bnxt *bnxt, RdmaCall *call, unsigned index)
{
    if (index >= BNXT_GIDS || !bnxt->roce->gids[index].used) {
        rdma_call_refuse(&bnxt->adapter, call, RCFW_INVALID_PARAMETER,
                         "there is no GID at index %u", index);
        return false;
    }
    return true;
}

bool bnxt_check_path(Bnxt *bnxt, RdmaCall *call, RdmaPath *path,
                     unsigned network, unsigned gid_index)
{
    bool maps_ipv4 = roce_is_over_ipv4(
        &(IbHeaders){ .framing = IB_FRAMING_ROCE_V2, .dgid = path->dgid });

    if (!check_gid(bnxt, call, gid_index)) {
        return false;
    }
    if (network != RCFW_ROCE_V1 &&
        network != (maps_ipv4 ? RCFW_ROCE_V2_IPV4 : RCFW_ROCE_V2_IPV6)) {
        rdma_call_refuse(
            &bnxt->adapter, call, RCFW_INVALID_PARAMETER,
            "network type %u cannot reach a GID that is an %s address", network,
            maps_ipv4 ? "IPv4" : "IPv6");
        return false;
    }
    path->gid_index = gid_index;
    path->framing =
        network == RCFW_ROCE_V1 ? IB_FRAMING_ROCE_V1 : IB_FRAMING_ROCE_V2;
    return true;
}

static void store_gid(Bnxt *bnxt, RdmaCall *call, unsigned index)
{
    const uint8_t *input = call->input;
    const uint8_t *reversed = input + rcfw_gid.reversed_gid.offset;
    IbGid *gid = &bnxt_port(bnxt)->roce.gids[index];
    bool tagged = rdma_get(input, rcfw_gid.tagged);

    if (tagged &&
        !rdma_call_check_field(&bnxt->adapter, call, rcfw_gid.tag_type,
                               RCFW_TAG_CUSTOMER, RCFW_TAG_CUSTOMER)) {
        return;
    }
    for (size_t i = 0; i < sizeof(*gid); i++) {
        gid->bytes[i] = reversed[sizeof(*gid) - 1 - i];
    }
    bnxt->roce->gids[index] = (BnxtGid){
        .used = true,
        .tagged = tagged,
        .vlan = rdma_get(input, rcfw_gid.vlan),
        .mac = rdma_get(input, rcfw_gid.mac_high) << 32 |
               rdma_get(input, rcfw_gid.mac_middle) << 16 |
               rdma_get(input, rcfw_gid.mac_low),
    };
    rdma_set(call->output, rcfw_created.xid, index);
}

static void add_gid(RdmaAdapter *adapter, RdmaCall *call)
{
    Bnxt *bnxt = bnxt_of(adapter);

    for (unsigned index = 0; index < BNXT_GIDS; index++) {
        if (!bnxt->roce->gids[index].used) {
            store_gid(bnxt, call, index);
            return;
        }
    }
    rdma_call_refuse(adapter, call, RCFW_RESOURCES, "all %u GIDs are in use",
                     BNXT_GIDS);
}

static void modify_gid(RdmaAdapter *adapter, RdmaCall *call)
{
    unsigned index = rdma_get(call->input, rcfw_gid.index);

    if (check_gid(bnxt_of(adapter), call, index)) {
        store_gid(bnxt_of(adapter), call, index);
    }
}

static void delete_gid(RdmaAdapter *adapter, RdmaCall *call)
{
    Bnxt *bnxt = bnxt_of(adapter);
    unsigned index = rdma_get(call->input, rcfw_object.xid);

    if (check_gid(bnxt, call, index)) {
        bnxt->roce->gids[index].used = false;
        bnxt_port(bnxt)->roce.gids[index] = (IbGid){};
    }
}

static void create_ah(RdmaAdapter *adapter, RdmaCall *call)
{
    Bnxt *bnxt = bnxt_of(adapter);
    const uint8_t *input = call->input;
    RdmaAh ah = {
        .pd = rdma_get(input, rcfw_create_ah.pd),
        .path.hop_limit = rdma_get(input, rcfw_create_ah.hop_limit),
        .path.traffic_class = rdma_get(input, rcfw_create_ah.traffic_class),
        .path.flow_label = rdma_get(input, rcfw_create_ah.flow_label),
        .path.ethernet.destination = rdma_get(input, rcfw_create_ah.dmac),
    };

    rdma_get_bytes(input, rcfw_create_ah.dgid, &ah.path.dgid);
    if (!bnxt_check_path(bnxt, call, &ah.path,
                         rdma_get(input, rcfw_create_ah.network),
                         rdma_get(input, rcfw_create_ah.gid_index))) {
        return;
    }
    ah.number = bnxt_roce_allocate(bnxt, call);
    if (ah.number) {
        g_hash_table_insert(adapter->engine.ahs, GUINT_TO_POINTER(ah.number),
                            g_memdup2(&ah, sizeof(ah)));
    }
}

static void destroy_ah(RdmaAdapter *adapter, RdmaCall *call)
{
    Bnxt *bnxt = bnxt_of(adapter);
    RdmaAh *ah = bnxt_roce_named(bnxt, call, RDMA_RESOURCE_AH, rcfw_object.xid);

    if (ah) {
        bnxt_roce_destroy(bnxt, RDMA_RESOURCE_AH, ah);
    }
}

const RdmaCommand bnxt_roce_address_commands[] = {
    { RCFW_ROW(ADD_GID), add_gid, .input = &rcfw_gid_layout,
      .output = &rcfw_created_layout },
    { RCFW_ROW(MODIFY_GID), modify_gid, .input = &rcfw_gid_layout,
      .output = &rcfw_created_layout },
    { RCFW_ROW(DELETE_GID), delete_gid, .input = &rcfw_object_layout },
    { RCFW_ROW(CREATE_AH), create_ah, .input = &rcfw_create_ah_layout,
      .output = &rcfw_created_layout, .creates = RDMA_RESOURCE_AH },
    { RCFW_ROW(DESTROY_AH), destroy_ah, .input = &rcfw_object_layout },
    {},
};
