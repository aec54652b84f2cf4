/*
 * The commands for ports, and the members of multicast groups.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mthca/mthca.h"

static void init_ib(RdmaAdapter *adapter, RdmaCall *call)
{
    MellanoxHca *hca = mellanox_hca(adapter);
    IbPort *port = mellanox_require_port(hca, call, mellanox_in_modifier(call));

    if (port &&
        rdma_call_check_field(&hca->adapter, call, mthca_port.set_guids, 0,
                              0) &&
        rdma_call_check_field(
            &hca->adapter, call, mthca_port.mtu, MELLANOX_MTU_256,
            ctz32(adapter->model->max_mtu / MELLANOX_MTU_UNIT))) {
        port->max_mtu = MELLANOX_MTU_UNIT
                        << rdma_get(call->input, mthca_port.mtu);
        rdma_adapter_set_port_open(adapter, port->number, true);
    }
}

static void set_ib(RdmaAdapter *adapter, RdmaCall *call)
{
    MellanoxHca *hca = mellanox_hca(adapter);
    IbPort *port = mellanox_require_port(hca, call, mellanox_in_modifier(call));

    if (!port ||
        !rdma_call_check_field(&hca->adapter, call,
                               mthca_port_settings.set_system_guid, 0, 0)) {
        return;
    }
    if (rdma_get(call->input, mthca_port_settings.reset_qkey_violations)) {
        port->qkey_violations = 0;
    }
    ib_port_set_capabilities(
        port, rdma_get(call->input, mthca_port_settings.capability_mask));
}

const RdmaCommand mthca_port_commands[] = {
    { MELLANOX_COMMAND(INIT_IB, init_ib, MELLANOX_IF_OPEN),
      .input = &mthca_port_layout },
    { MELLANOX_COMMAND(SET_IB, set_ib, MELLANOX_IF_OPEN),
      .input = &mthca_port_settings_layout },
    {},
};

/* The table serves both ports; the list ends at its first invalid member. */
unsigned mthca_list_group(RdmaEngine *engine, unsigned port, const IbGid *gid,
                          RdmaGroupMember *members)
{
    MellanoxHca *hca = &mthca_of_engine(engine)->hca;
    const uint8_t *group = mellanox_find_group(hca, gid);
    size_t end = group ? hca->tables[MELLANOX_MCG].areas[0].entry_size : 0;
    unsigned count = 0;

    for (size_t at = mellanox_group.members.offset;
         at < end && count < RDMA_MAX_GROUP_MEMBERS &&
         rdma_get(group + at, mthca_group_member.valid);
         at += mthca_group_member_size) {
        members[count++] =
            (RdmaGroupMember){ .qpn = rdma_get(group + at,
                                               mthca_group_member.qpn) };
    }
    return count;
}
