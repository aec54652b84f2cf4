/*
 * The PortInfo attribute, through which a subnet manager runs a port.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hw/rdma/wire/agent.h"

#define PORT_NUMBER_MASK 0x7fffffff /* the top bit asks for extended speeds */
#define VLS_0_TO_7       4
#define SMALLEST_MTU     256

/* PortInfo splits the speeds into two fields, the second from FDR on. */
#define BASIC_SPEEDS ((1 << IB_SPEED_FDR) - 1)

enum {
    NO_CHANGE = 0,
    ALL_WIDTHS = 0xff,
    ALL_SPEEDS = 0xf,
    NO_EXTENDED_SPEEDS = 0x1e,
    ALL_EXTENDED_SPEEDS = 0x1f,
};

static unsigned mtu_code(unsigned bytes)
{
    return g_bit_storage(bytes / SMALLEST_MTU);
}

static uint8_t supported_speeds(const IbPort *port)
{
    return ib_speeds_up_to(port->node->config.speed);
}

void ib_port_info_reset(IbPort *port)
{
    uint8_t *settings = ib_managed(port)->settings;

    rdma_set(settings, ib_port_info.down_default, IB_PHYSICAL_POLLING);
    rdma_set(settings, ib_port_info.operational_vls, VLS_0_TO_7);
}

static void get_link(IbPort *port, uint8_t *out)
{
    IbManagedPort *managed = ib_managed(port);
    uint8_t supported = supported_speeds(port);

    rdma_set(out, ib_port_info.state, port->state);
    rdma_set(out, ib_port_info.physical_state, ib_port_physical_state(port));
    rdma_set(out, ib_port_info.width_supported, IB_WIDTHS);
    rdma_set(out, ib_port_info.width_enabled, managed->widths_enabled);
    rdma_set(out, ib_port_info.width_active, managed->width);
    rdma_set(out, ib_port_info.speed_supported, supported & BASIC_SPEEDS);
    rdma_set(out, ib_port_info.speed_enabled,
             managed->speeds_enabled & BASIC_SPEEDS);
    rdma_set(out, ib_port_info.speed_active,
             1 << MIN(managed->speed, IB_SPEED_QDR));
    rdma_set(out, ib_port_info.extended_supported, supported >> IB_SPEED_FDR);
    rdma_set(out, ib_port_info.extended_enabled,
             managed->speeds_enabled >> IB_SPEED_FDR);
    rdma_set(out, ib_port_info.extended_active,
             1 << managed->speed >> IB_SPEED_FDR);
    rdma_set(out, ib_port_info.neighbor_mtu, mtu_code(port->mtu));
    rdma_set(out, ib_port_info.mtu_cap, mtu_code(port->max_mtu));
    rdma_set(out, ib_port_info.vl_cap, VLS_0_TO_7);
    rdma_set(out, ib_port_info.arbitration_high_cap, IB_ARBITRATION_ENTRIES);
    rdma_set(out, ib_port_info.arbitration_low_cap, IB_ARBITRATION_ENTRIES);
}

static void get_end_port(IbPort *port, uint8_t *out, bool hide_mkey)
{
    IbManagedPort *managed = ib_managed(port);

    rdma_set(out, ib_port_info.mkey, hide_mkey ? 0 : managed->mkey.value);
    rdma_set(out, ib_port_info.mkey_lease, managed->mkey.lease);
    rdma_set(out, ib_port_info.mkey_protection, managed->mkey.protection);
    rdma_set(out, ib_port_info.gid_prefix, port->gid_prefix);
    rdma_set(out, ib_port_info.lid, port->lid);
    rdma_set(out, ib_port_info.lmc, port->lmc);
    rdma_set(out, ib_port_info.sm_lid, port->sm_lid);
    rdma_set(out, ib_port_info.sm_sl, port->sm_sl);
    rdma_set(out, ib_port_info.capability_mask, port->capability_mask);
    rdma_set(out, ib_port_info.guid_cap, port->node->config.guid_count);
    rdma_set(out, ib_port_info.response_time, IB_RESPONSE_TIME);
    ib_set_saturated(out, ib_port_info.mkey_violations,
                     managed->mkey.violations);
    ib_set_saturated(out, ib_port_info.pkey_violations, port->pkey_violations);
    ib_set_saturated(out, ib_port_info.qkey_violations, port->qkey_violations);
}

IbPort *ib_port_info_subject(const IbMadCall *call)
{
    return ib_call_port(call, call->modifier & PORT_NUMBER_MASK);
}

IbMadStatus ib_port_info_get(const IbMadCall *call)
{
    IbPort *port = ib_port_info_subject(call);

    if (!port) {
        return IB_MAD_BAD_VALUE;
    }
    memcpy(call->out, ib_managed(port)->settings, ib_port_info_size);
    rdma_set(call->out, ib_port_info.local_port, call->arrival->number);
    get_link(port, call->out);
    if (port == ib_end_port(port)) {
        get_end_port(port, call->out, call->hide_mkey);
    }
    return IB_MAD_OK;
}

/* Applies a field that names a subset of @supported, or all of it. */
static bool choose(uint8_t *enabled, unsigned value, unsigned all,
                   uint8_t supported)
{
    if (value == all) {
        *enabled = supported;
    } else if (value != NO_CHANGE) {
        *enabled = value;
    }
    return !(*enabled & ~supported);
}

static bool choose_speeds(IbPort *port, const uint8_t *in, uint8_t *speeds)
{
    unsigned wanted = rdma_get(in, ib_port_info.extended_enabled);
    uint8_t supported = supported_speeds(port);
    uint8_t basic = *speeds & BASIC_SPEEDS;
    uint8_t extended = *speeds >> IB_SPEED_FDR;

    /* Without extended speeds, their field is reserved. */
    if (wanted == NO_EXTENDED_SPEEDS || supported <= BASIC_SPEEDS) {
        wanted = NO_CHANGE;
        extended = 0;
    }
    if (!choose(&basic, rdma_get(in, ib_port_info.speed_enabled), ALL_SPEEDS,
                supported & BASIC_SPEEDS) ||
        !choose(&extended, wanted, ALL_EXTENDED_SPEEDS,
                supported >> IB_SPEED_FDR)) {
        return false;
    }
    *speeds = basic | extended << IB_SPEED_FDR;
    return true;
}

static bool link_is_valid(const IbPort *port, const uint8_t *in)
{
    unsigned state = rdma_get(in, ib_port_info.state);
    bool advances = port->state != IB_PORT_DOWN && state <= IB_PORT_ACTIVE &&
                    state == port->state + 1;

    return (state <= IB_PORT_DOWN || state == port->state || advances) &&
           rdma_get(in, ib_port_info.physical_state) <= IB_PHYSICAL_DISABLED &&
           rdma_get(in, ib_port_info.down_default) <= IB_PHYSICAL_POLLING &&
           rdma_get(in, ib_port_info.neighbor_mtu) <= mtu_code(port->max_mtu) &&
           rdma_get(in, ib_port_info.operational_vls) <= VLS_0_TO_7;
}

static void keep(uint8_t *settings, const uint8_t *in, RdmaField field)
{
    rdma_set(settings, field, rdma_get(in, field));
}

static void keep_settings(uint8_t *settings, const uint8_t *in)
{
    keep(settings, in, ib_port_info.vl_high_limit);
    keep(settings, in, ib_port_info.vl_stall_count);
    keep(settings, in, ib_port_info.head_of_queue_life);
    keep(settings, in, ib_port_info.subnet_timeout);
    keep(settings, in, ib_port_info.error_thresholds);
    if (rdma_get(in, ib_port_info.down_default) != NO_CHANGE) {
        keep(settings, in, ib_port_info.down_default);
    }
    if (rdma_get(in, ib_port_info.operational_vls) != NO_CHANGE) {
        keep(settings, in, ib_port_info.operational_vls);
    }
}

static void clear_if_zero(uint64_t *counter, const uint8_t *in, RdmaField field)
{
    if (rdma_get(in, field) == 0) {
        *counter = 0;
    }
}

static unsigned set_end_port(IbPort *port, const uint8_t *in)
{
    IbManagedPort *managed = ib_managed(port);
    const IbPort old = *port;
    bool reregister = rdma_get(in, ib_port_info.reregister) &&
                      port->capability_mask & IB_PORT_HAS_REREGISTER;

    managed->mkey.value = rdma_get(in, ib_port_info.mkey);
    managed->mkey.lease = rdma_get(in, ib_port_info.mkey_lease);
    managed->mkey.protection = rdma_get(in, ib_port_info.mkey_protection);
    port->gid_prefix = rdma_get(in, ib_port_info.gid_prefix);
    port->lid = rdma_get(in, ib_port_info.lid);
    port->lmc = rdma_get(in, ib_port_info.lmc);
    port->sm_lid = rdma_get(in, ib_port_info.sm_lid);
    port->sm_sl = rdma_get(in, ib_port_info.sm_sl);
    clear_if_zero(&managed->mkey.violations, in, ib_port_info.mkey_violations);
    clear_if_zero(&port->pkey_violations, in, ib_port_info.pkey_violations);
    clear_if_zero(&port->qkey_violations, in, ib_port_info.qkey_violations);

    return (port->lid != old.lid || port->lmc != old.lmc ? IB_CHANGE_LID : 0) |
           (port->sm_lid != old.sm_lid || port->sm_sl != old.sm_sl
                ? IB_CHANGE_SM
                : 0) |
           (port->gid_prefix != old.gid_prefix ? IB_CHANGE_GID : 0) |
           (reregister ? IB_CHANGE_REREGISTER : 0);
}

static void set_states(IbPort *port, const uint8_t *in, unsigned changes)
{
    unsigned state = rdma_get(in, ib_port_info.state);
    unsigned physical = rdma_get(in, ib_port_info.physical_state);

    if (port->number == 0) {
        /* A switch's own port has no link and is always active. */
        state = physical = NO_CHANGE;
    }
    if (physical != NO_CHANGE) {
        ib_managed(port)->disabled = physical == IB_PHYSICAL_DISABLED;
    } else if (state > port->state) {
        port->state = state;
        changes |= IB_CHANGE_STATE;
    }
    ib_port_notify(port, changes);
    if (physical != NO_CHANGE || state == IB_PORT_DOWN) {
        ib_port_retrain(port);
    }
}

IbMadStatus ib_port_info_set(const IbMadCall *call)
{
    IbPort *port = ib_port_info_subject(call);
    const uint8_t *in = call->in;
    unsigned mtu = rdma_get(in, ib_port_info.neighbor_mtu);
    IbManagedPort *managed;
    bool is_end_port;
    uint8_t widths;
    uint8_t speeds;

    if (!port) {
        return IB_MAD_BAD_VALUE;
    }
    managed = ib_managed(port);
    is_end_port = port == ib_end_port(port);
    widths = managed->widths_enabled;
    speeds = managed->speeds_enabled;
    if (!link_is_valid(port, in) || !choose_speeds(port, in, &speeds) ||
        !choose(&widths, rdma_get(in, ib_port_info.width_enabled), ALL_WIDTHS,
                IB_WIDTHS) ||
        (is_end_port &&
         (rdma_get(in, ib_port_info.lid) >= IB_LID_MULTICAST ||
          rdma_get(in, ib_port_info.sm_lid) >= IB_LID_MULTICAST))) {
        return IB_MAD_BAD_VALUE;
    }

    managed->widths_enabled = widths;
    managed->speeds_enabled = speeds;
    if (mtu != NO_CHANGE) {
        port->mtu = SMALLEST_MTU << (mtu - 1);
    }
    keep_settings(managed->settings, in);
    set_states(port, in, is_end_port ? set_end_port(port, in) : 0);
    return IB_MAD_OK;
}
