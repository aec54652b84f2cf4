/*
 * The PHY and the MAC: speeds, pause, loopback and link events.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/bnxt/function.h"

#define MODULE_NOT_APPLICABLE 0xff
#define PHY_COPPER_CABLE      1
#define MEDIUM_DIRECT_ATTACH  2
#define TRANSCEIVER_INTERNAL  1
#define FEC_NOT_SUPPORTED     1

/* From the fastest down. */
static const struct {
    uint16_t bit;
    uint16_t speed;
} speeds[] = {
    { HWRM_SPEED_100G, 1000 }, { HWRM_SPEED_50G, 500 }, { HWRM_SPEED_40G, 400 },
    { HWRM_SPEED_25G, 250 },   { HWRM_SPEED_10G, 100 }, { HWRM_SPEED_1G, 10 },
};

static uint16_t fastest(uint16_t mask)
{
    for (size_t i = 0; i < ARRAY_SIZE(speeds); i++) {
        if (mask & speeds[i].bit) {
            return speeds[i].speed;
        }
    }
    return 0;
}

static uint16_t bit_of(uint16_t speed)
{
    for (size_t i = 0; i < ARRAY_SIZE(speeds); i++) {
        if (speed == speeds[i].speed) {
            return speeds[i].bit;
        }
    }
    return 0;
}

/* The far end takes any speed. */
static uint16_t speed_of(const BnxtPhy *phy)
{
    return phy->forced_speed ?: fastest(phy->auto_speeds);
}

void bnxt_reset_phy(Bnxt *bnxt)
{
    bnxt->function->state.phy = (BnxtPhy){
        .auto_speeds = bnxt_traits(bnxt)->speeds,
        .auto_pause = HWRM_PAUSE_AUTO | HWRM_PAUSE_BOTH,
    };
}

void bnxt_port_changed(RdmaAdapter *adapter, IbPort *port, unsigned changes)
{
    Bnxt *bnxt = bnxt_of(adapter);
    bool up = bnxt_port(bnxt)->roce.up;
    uint8_t entry[bnxt_event_size] = { 0 };

    bnxt->function->state.phy.link_downs += !up;
    rdma_set(entry, bnxt_event.data, up);
    bnxt_post_event(bnxt, BNXT_EVENT_LINK, entry);
}

static void describe_phy(RdmaAdapter *adapter, RdmaCall *call)
{
    uint16_t mask = bnxt_traits(bnxt_of(adapter))->speeds;

    rdma_set(call->output, hwrm_phy_capabilities.loops_with_autoneg, true);
    rdma_set(call->output, hwrm_phy_capabilities.ports, 1);
    rdma_set(call->output, hwrm_phy_capabilities.forced_speeds, mask);
    rdma_set(call->output, hwrm_phy_capabilities.auto_speeds, mask);
}

static void query_phy(RdmaAdapter *adapter, RdmaCall *call)
{
    Bnxt *bnxt = bnxt_of(adapter);
    const BnxtPhy *phy = &bnxt->function->state.phy;
    uint8_t *output = call->output;

    rdma_set(output, hwrm_phy.speeds, bnxt_traits(bnxt)->speeds);
    rdma_set(output, hwrm_phy.forced_speed, phy->forced_speed);
    rdma_set(output, hwrm_phy.auto_mode,
             phy->forced_speed ? 0 : HWRM_AUTO_BY_MASK);
    rdma_set(output, hwrm_phy.auto_speeds, phy->auto_speeds);
    rdma_set(output, hwrm_phy.auto_pause, phy->auto_pause);
    rdma_set(output, hwrm_phy.forced_pause, phy->forced_pause);
    rdma_set(output, hwrm_phy.loopback, phy->loops);
    rdma_set(output, hwrm_phy.full_duplex, true);
    rdma_set(output, hwrm_phy.is_full_duplex, true);
    rdma_set(output, hwrm_phy.module, MODULE_NOT_APPLICABLE);
    rdma_set(output, hwrm_phy.type, PHY_COPPER_CABLE);
    rdma_set(output, hwrm_phy.medium, MEDIUM_DIRECT_ATTACH);
    rdma_set(output, hwrm_phy.transceiver, TRANSCEIVER_INTERNAL);
    rdma_set(output, hwrm_phy.fec, FEC_NOT_SUPPORTED);
    if (bnxt_port(bnxt)->roce.up) {
        rdma_set(output, hwrm_phy.link, HWRM_LINK_UP);
        rdma_set(output, hwrm_phy.speed, speed_of(phy));
        rdma_set(output, hwrm_phy.pause,
                 phy->auto_pause & HWRM_PAUSE_AUTO
                     ? phy->auto_pause & HWRM_PAUSE_BOTH
                     : phy->forced_pause);
        rdma_set(output, hwrm_phy.partner_speeds, bnxt_traits(bnxt)->speeds);
        rdma_set(output, hwrm_phy.partner_pause, HWRM_PAUSE_BOTH);
    }
}

static bool choose_loopback(RdmaAdapter *adapter, RdmaCall *call,
                            RdmaField enable, RdmaField field, bool *loops)
{
    unsigned mode = rdma_get(call->input, field);

    if (rdma_get(call->input, enable) && mode > HWRM_LOOPBACK_LOCAL) {
        rdma_call_refuse(adapter, call, HWRM_INVALID_PARAMS,
                         "loopback is %u; only the local one works", mode);
    } else if (rdma_get(call->input, enable)) {
        *loops = mode;
    }
    return !call->status;
}

static bool choose_speed(Bnxt *bnxt, RdmaCall *call, BnxtPhy *phy)
{
    const uint8_t *input = call->input;
    uint16_t offered = bnxt_traits(bnxt)->speeds;
    uint16_t wanted = phy->auto_speeds;

    if (rdma_get(input, hwrm_set_phy.force)) {
        phy->forced_speed = rdma_get(input, hwrm_set_phy.forced_speed);
        wanted = bit_of(phy->forced_speed);
    } else if (rdma_get(input, hwrm_set_phy.set_auto_mode)) {
        phy->forced_speed = 0;
        wanted = phy->auto_speeds =
            rdma_get(input, hwrm_set_phy.set_auto_speeds)
                ? rdma_get(input, hwrm_set_phy.auto_speeds)
                : offered;
    }
    if (!wanted || wanted & ~offered) {
        rdma_call_refuse(&bnxt->adapter, call, HWRM_INVALID_PARAMS,
                         "the speeds 0x%x are not among the port's, 0x%x",
                         wanted, offered);
    }
    return !call->status;
}

static void configure_phy(RdmaAdapter *adapter, RdmaCall *call)
{
    Bnxt *bnxt = bnxt_of(adapter);
    const uint8_t *input = call->input;
    BnxtPhy *current = &bnxt->function->state.phy;
    BnxtPhy phy = *current;
    bool down = rdma_get(input, hwrm_set_phy.force_down);
    bool retrains;

    if (!choose_speed(bnxt, call, &phy) ||
        !choose_loopback(adapter, call, hwrm_set_phy.set_loopback,
                         hwrm_set_phy.loopback, &phy.loops)) {
        return;
    }
    if (rdma_get(input, hwrm_set_phy.set_auto_pause)) {
        phy.auto_pause = rdma_get(input, hwrm_set_phy.auto_pause);
    }
    if (rdma_get(input, hwrm_set_phy.set_forced_pause)) {
        phy.forced_pause = rdma_get(input, hwrm_set_phy.forced_pause);
    }
    retrains = speed_of(&phy) != speed_of(current) ||
               (phy.auto_pause & HWRM_PAUSE_AUTO &&
                phy.auto_pause != current->auto_pause);
    *current = phy;
    if (down || retrains) {
        rdma_adapter_set_port_open(adapter, BNXT_PORT, false);
    }
    if (!down) {
        bnxt_port(bnxt)->max_frame = BNXT_MAX_FRAME;
        rdma_adapter_set_port_open(adapter, BNXT_PORT, true);
    }
}

static void configure_mac(RdmaAdapter *adapter, RdmaCall *call)
{
    uint8_t others[hwrm_set_mac_size];

    memcpy(others, call->input, sizeof(others));
    rdma_set(others, hwrm_set_mac.set_loopback, false);
    if (rdma_get(others, hwrm_set_mac.enables) ||
        rdma_get(others, hwrm_set_mac.flags)) {
        rdma_call_refuse(adapter, call, HWRM_INVALID_ENABLES,
                         "only loopback can be set");
        return;
    }
    choose_loopback(adapter, call, hwrm_set_mac.set_loopback,
                    hwrm_set_mac.loopback,
                    &bnxt_of(adapter)->function->state.phy.mac_loops);
}

const RdmaCommand bnxt_port_commands[] = {
    { BNXT_ROW(PORT_PHY_QCAPS), describe_phy,
      .output = &hwrm_phy_capabilities_layout },
    { BNXT_ROW(PORT_PHY_QCFG), query_phy, .output = &hwrm_phy_layout },
    { BNXT_ROW(PORT_PHY_CFG), configure_phy, BNXT_NEEDS_DRIVER,
      &hwrm_set_phy_layout },
    { BNXT_ROW(PORT_MAC_CFG), configure_mac, .input = &hwrm_set_mac_layout },
    {},
};
