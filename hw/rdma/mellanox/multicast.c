/*
 * The multicast table: a hash table whose chains the driver builds.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mellanox.h"
#include "qemu/crc32c.h"

static uint32_t hash_gid(MellanoxHca *hca, const uint8_t *gid)
{
    return crc32c(0, gid, sizeof(IbGid)) % hca->group_hash_size;
}

static uint32_t entry_size(MellanoxHca *hca)
{
    return hca->tables[MELLANOX_MCG].areas[0].entry_size;
}

const uint8_t *mellanox_find_group(MellanoxHca *hca, const IbGid *gid)
{
    uint32_t entries = hca->tables[MELLANOX_MCG].live;
    uint32_t index = entries ? hash_gid(hca, gid->bytes) : 0;

    /* A chain longer than the table is a loop. */
    for (uint32_t step = 0; step < entries; step++) {
        const uint8_t *group = mellanox_lookup(hca, MELLANOX_MCG, index);

        if (!group ||
            !memcmp(group + mellanox_group.gid.offset, gid, sizeof(*gid))) {
            return group;
        }
        index = rdma_get(group, mellanox_group.next_index);
        if (!index) {
            break;
        }
    }
    return NULL;
}

static bool check_index(MellanoxHca *hca, RdmaCall *call, uint32_t index)
{
    uint32_t count = hca->tables[MELLANOX_MCG].count;

    if (index >= count) {
        rdma_call_refuse(&hca->adapter, call, MELLANOX_BAD_INDEX,
                         "entry %u lies outside the table of %u", index, count);
    }
    return index < count;
}

static void read_mcg(RdmaAdapter *adapter, RdmaCall *call)
{
    MellanoxHca *hca = mellanox_hca(adapter);
    uint32_t index = mellanox_in_modifier(call);
    const uint8_t *group = mellanox_lookup(hca, MELLANOX_MCG, index);

    if (check_index(hca, call, index) && group) {
        memcpy(call->output, group, entry_size(hca));
    }
}

static void write_mcg(RdmaAdapter *adapter, RdmaCall *call)
{
    MellanoxHca *hca = mellanox_hca(adapter);
    uint32_t index = mellanox_in_modifier(call);
    uint32_t room =
        (entry_size(hca) - mellanox_group.members.offset) / sizeof(uint32_t);

    if (mellanox_op_modifier(call) && hca->family->write_default_group) {
        hca->family->write_default_group(hca, call);
        return;
    }
    if (!check_index(hca, call, index) ||
        !check_index(hca, call,
                     rdma_get(call->input, mellanox_group.next_index)) ||
        !rdma_call_check_field(&hca->adapter, call, mellanox_group.member_count,
                               0, MIN(room, RDMA_MAX_GROUP_MEMBERS))) {
        return;
    }
    mellanox_destroy(hca, MELLANOX_MCG, index);
    if (mellanox_check_vacant(hca, call, MELLANOX_MCG, index)) {
        mellanox_insert(hca, MELLANOX_MCG, index,
                        g_memdup2(call->input, entry_size(hca)));
    }
}

static void mgid_hash(RdmaAdapter *adapter, RdmaCall *call)
{
    rdma_set(call->arguments, mellanox_arguments.out_param,
             hash_gid(mellanox_hca(adapter), call->input));
}

const RdmaCommand mellanox_multicast_commands[] = {
    { MELLANOX_COMMAND(READ_MCG, read_mcg, MELLANOX_IF_OPEN),
      .output = &mellanox_group_layout },
    { MELLANOX_COMMAND(WRITE_MCG, write_mcg, MELLANOX_IF_OPEN),
      .input = &mellanox_group_layout },
    { MELLANOX_COMMAND(MGID_HASH, mgid_hash, MELLANOX_IF_OPEN),
      .input = &mellanox_mgid_layout },
    {},
};
