/*
 * The subnet management agent: a node's identity and its ports' tables.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hw/rdma/wire/agent.h"

#define GUIDS_PER_BLOCK 8
#define PKEYS_PER_BLOCK 32

enum {
    ARBITRATION_LOW = 1,
    ARBITRATION_HIGH = 3,
};

static IbMadStatus get_description(const IbMadCall *call)
{
    memcpy(call->out, call->node->description, IB_DESCRIPTION_SIZE);
    return IB_MAD_OK;
}

static IbMadStatus get_node_info(const IbMadCall *call)
{
    const IbNodeConfig *config = &call->node->config;
    uint8_t *out = call->out;

    rdma_set(out, ib_node_info.base_version, IB_MAD_VERSION);
    rdma_set(out, ib_node_info.class_version, IB_MAD_VERSION);
    rdma_set(out, ib_node_info.type, call->node->type);
    rdma_set(out, ib_node_info.port_count, config->port_count);
    rdma_set(out, ib_node_info.system_guid, config->guid);
    rdma_set(out, ib_node_info.node_guid, config->guid);
    rdma_set(out, ib_node_info.port_guid, ib_end_port(call->arrival)->guids[0]);
    rdma_set(out, ib_node_info.pkey_count, config->pkey_count);
    rdma_set(out, ib_node_info.device_id, config->device_id);
    rdma_set(out, ib_node_info.revision, config->revision);
    rdma_set(out, ib_node_info.local_port, call->arrival->number);
    rdma_set(out, ib_node_info.vendor_id, config->vendor_id);
    return IB_MAD_OK;
}

/* How many of a table's @total entries lie in @block. */
static unsigned entries_in(uint64_t block, unsigned per_block, unsigned total)
{
    uint64_t first = block * per_block;

    return first < total ? MIN(per_block, total - first) : 0;
}

static unsigned guids_in_block(const IbMadCall *call)
{
    return entries_in(call->modifier, GUIDS_PER_BLOCK,
                      call->node->config.guid_count);
}

static IbMadStatus get_guids(const IbMadCall *call)
{
    IbPort *port = ib_end_port(call->arrival);
    unsigned count = guids_in_block(call);

    for (unsigned i = 0; i < count; i++) {
        rdma_set(call->out, ib_table_entry(i, sizeof(uint64_t)),
                 port->guids[call->modifier * GUIDS_PER_BLOCK + i]);
    }
    return count ? IB_MAD_OK : IB_MAD_BAD_VALUE;
}

static IbMadStatus set_guids(const IbMadCall *call)
{
    IbPort *port = ib_end_port(call->arrival);
    unsigned changes = 0;

    /* The very first GUID is the manufacturer's. */
    for (unsigned i = call->modifier == 0; i < guids_in_block(call); i++) {
        uint64_t *entry = &port->guids[call->modifier * GUIDS_PER_BLOCK + i];
        uint64_t guid = rdma_get(call->in, ib_table_entry(i, sizeof(guid)));

        changes |= *entry != guid ? IB_CHANGE_GID : 0;
        *entry = guid;
    }
    ib_port_notify(port, changes);
    return IB_MAD_OK;
}

/* On a switch the upper half names a port, and only port 0 has a table. */
static uint32_t pkey_block(const IbMadCall *call)
{
    return call->node->type == IB_NODE_SWITCH ? call->modifier
                                              : (uint16_t)call->modifier;
}

static unsigned pkeys_in_block(const IbMadCall *call)
{
    return entries_in(pkey_block(call), PKEYS_PER_BLOCK,
                      call->node->config.pkey_count);
}

static IbMadStatus get_pkeys(const IbMadCall *call)
{
    IbPort *port = ib_end_port(call->arrival);
    unsigned count = pkeys_in_block(call);

    for (unsigned i = 0; i < count; i++) {
        rdma_set(call->out, ib_table_entry(i, sizeof(uint16_t)),
                 port->pkeys[pkey_block(call) * PKEYS_PER_BLOCK + i]);
    }
    return count ? IB_MAD_OK : IB_MAD_BAD_VALUE;
}

static IbMadStatus set_pkeys(const IbMadCall *call)
{
    IbPort *port = ib_end_port(call->arrival);
    unsigned changes = 0;

    for (unsigned i = 0; i < pkeys_in_block(call); i++) {
        uint16_t *entry = &port->pkeys[pkey_block(call) * PKEYS_PER_BLOCK + i];
        uint16_t pkey = rdma_get(call->in, ib_table_entry(i, sizeof(pkey)));

        changes |= *entry != pkey ? IB_CHANGE_PKEY : 0;
        *entry = pkey;
    }
    ib_port_notify(port, changes);
    return IB_MAD_OK;
}

static RdmaField vl_of(unsigned sl)
{
    return (RdmaField){ "vl", RDMA_BE64(0, 63 - 4 * sl, 60 - 4 * sl) };
}

void ib_sl_to_vl_pack(uint8_t *attribute, const uint8_t *table)
{
    for (unsigned sl = 0; sl < IB_SL_COUNT; sl++) {
        rdma_set(attribute, vl_of(sl), table[sl]);
    }
}

void ib_sl_to_vl_unpack(uint8_t *table, const uint8_t *attribute)
{
    for (unsigned sl = 0; sl < IB_SL_COUNT; sl++) {
        table[sl] = rdma_get(attribute, vl_of(sl));
    }
}

void ib_sl_to_vl_reset(uint8_t *table)
{
    for (unsigned sl = 0; sl < IB_SL_COUNT; sl++) {
        table[sl] = sl % IB_DATA_VLS;
    }
}

static IbMadStatus get_sl_to_vl(const IbMadCall *call)
{
    ib_sl_to_vl_pack(call->out, call->arrival->sl_to_vl);
    return IB_MAD_OK;
}

static IbMadStatus set_sl_to_vl(const IbMadCall *call)
{
    IbPort *port = call->arrival;
    uint8_t table[IB_SL_COUNT];

    ib_sl_to_vl_unpack(table, call->in);
    if (memcmp(table, port->sl_to_vl, sizeof(table))) {
        memcpy(port->sl_to_vl, table, sizeof(table));
        ib_port_notify(port, IB_CHANGE_SL_TO_VL);
    }
    return IB_MAD_OK;
}

static uint8_t *arbitration_table(const IbMadCall *call)
{
    unsigned block = call->modifier >> 16;
    IbPort *port = call->node->type == IB_NODE_SWITCH
                       ? ib_node_port(call->node, (uint16_t)call->modifier)
                       : call->arrival;

    if (!port || (block != ARBITRATION_LOW && block != ARBITRATION_HIGH)) {
        return NULL;
    }
    return ib_managed(port)->arbitration[block == ARBITRATION_HIGH];
}

static IbMadStatus get_arbitration(const IbMadCall *call)
{
    const uint8_t *table = arbitration_table(call);

    if (!table) {
        return IB_MAD_BAD_VALUE;
    }
    memcpy(call->out, table, IB_ARBITRATION_SIZE);
    return IB_MAD_OK;
}

static IbMadStatus set_arbitration(const IbMadCall *call)
{
    uint8_t *table = arbitration_table(call);

    if (!table) {
        return IB_MAD_BAD_VALUE;
    }
    memcpy(table, call->in, IB_ARBITRATION_SIZE);
    return IB_MAD_OK;
}

/* No port runs at FDR10, so every field is zero and must stay so. */
static IbMadStatus get_mellanox_port_info(const IbMadCall *call)
{
    return ib_call_port(call, call->modifier) ? IB_MAD_OK : IB_MAD_BAD_VALUE;
}

static IbMadStatus set_mellanox_port_info(const IbMadCall *call)
{
    return rdma_get(call->in, ib_mellanox_port_info.speed_enabled)
               ? IB_MAD_BAD_VALUE
               : IB_MAD_OK;
}

const IbAttribute ib_subnet_attributes[] = {
    { IB_SMP_NODE_DESCRIPTION, get_description, NULL },
    { IB_SMP_NODE_INFO, get_node_info, NULL },
    { IB_SMP_GUID_INFO, get_guids, set_guids },
    { IB_SMP_PORT_INFO, ib_port_info_get, ib_port_info_set },
    { IB_SMP_PKEY_TABLE, get_pkeys, set_pkeys },
    { IB_SMP_SL_TO_VL, get_sl_to_vl, set_sl_to_vl },
    { IB_SMP_VL_ARBITRATION, get_arbitration, set_arbitration },
    { IB_SMP_MELLANOX_PORT_INFO, get_mellanox_port_info,
      set_mellanox_port_info },
    { 0 },
};
