/*
 * HWRM commands about the function: its resources, and its driver.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/bnxt/function.h"
#include "qemu/units.h"

#define FUNCTION_ID 1

/* Where each command has a resource that can be reserved. */
typedef struct Resource {
    BnxtKind kind;
    const RdmaField *enable;
    const RdmaField *wanted;
    const RdmaField *reserved;
    const RdmaField *maximum;
} Resource;

#define RESOURCE(kind, name)                                                   \
    { kind, &hwrm_configure.set_##name, &hwrm_configure.name,                  \
      &hwrm_configuration.name, &hwrm_resources.name }

static const Resource resources[] = {
    RESOURCE(BNXT_NQ, vectors),        RESOURCE(BNXT_CQ, completion_rings),
    RESOURCE(BNXT_TX, tx_rings),       RESOURCE(BNXT_RX, rx_rings),
    RESOURCE(BNXT_GROUP, ring_groups), RESOURCE(BNXT_STATISTICS, statistics),
    RESOURCE(BNXT_VNIC, vnics),        RESOURCE(BNXT_RSS, rss_contexts),
};

#define FOREACH_RESOURCE(each)                                                 \
    for (const Resource *each = resources;                                     \
         each < resources + ARRAY_SIZE(resources); each++)

/* The 574xx's completion rings are counted as such, though they have vectors.
 */
static unsigned maximum(const Bnxt *bnxt, BnxtKind kind)
{
    return bnxt_maximum(bnxt,
                        kind == BNXT_CQ ? bnxt_completion_kind(bnxt) : kind);
}

static bool is_own(RdmaAdapter *adapter, RdmaCall *call)
{
    unsigned fid = rdma_get(call->input, hwrm_function.fid);

    if (fid != HWRM_NONE && fid != FUNCTION_ID) {
        rdma_call_refuse(adapter, call, HWRM_INVALID_PARAMS,
                         "there is no function 0x%x; fid=0xffff is the "
                         "caller's",
                         fid);
    }
    return !call->status;
}

static void query_capabilities(RdmaAdapter *adapter, RdmaCall *call)
{
    Bnxt *bnxt = bnxt_of(adapter);
    bool recovers = bnxt->capabilities & BNXT_CAP_RECOVERY;
    uint8_t *output = call->output;

    if (!is_own(adapter, call)) {
        return;
    }
    rdma_set(output, hwrm_capabilities.fid, FUNCTION_ID);
    rdma_set(output, hwrm_capabilities.mac, bnxt_port(bnxt)->mac);
    rdma_set(output, hwrm_capabilities.roce_v1,
             !!(bnxt->capabilities & BNXT_CAP_ROCE_V1));
    rdma_set(output, hwrm_capabilities.roce_v2,
             !!(bnxt->capabilities & BNXT_CAP_ROCE_V2));
    rdma_set(output, hwrm_capabilities.hot_reset, recovers);
    rdma_set(output, hwrm_capabilities.error_recovery, recovers);
    rdma_set(output, hwrm_capabilities.multicast_filters, BNXT_MAX_MULTICAST);
#define LIMIT(name, kind)                                                      \
    rdma_set(output, hwrm_capabilities.name, maximum(bnxt, kind))
    LIMIT(rss_contexts, BNXT_RSS);
    LIMIT(completion_rings, BNXT_CQ);
    LIMIT(tx_rings, BNXT_TX);
    LIMIT(rx_rings, BNXT_RX);
    LIMIT(l2_filters, BNXT_L2_FILTER);
    LIMIT(vnics, BNXT_VNIC);
    LIMIT(statistics, BNXT_STATISTICS);
    LIMIT(flows, BNXT_FLOW_FILTER);
    LIMIT(ring_groups, BNXT_GROUP);
#undef LIMIT
}

static void query_resources(RdmaAdapter *adapter, RdmaCall *call)
{
    Bnxt *bnxt = bnxt_of(adapter);

    if (!is_own(adapter, call)) {
        return;
    }
    FOREACH_RESOURCE(each)
    {
        rdma_set(call->output, *each->maximum, maximum(bnxt, each->kind));
    }
    rdma_set(call->output, hwrm_resources.l2_filters,
             maximum(bnxt, BNXT_L2_FILTER));
}

static void query_configuration(RdmaAdapter *adapter, RdmaCall *call)
{
    Bnxt *bnxt = bnxt_of(adapter);
    uint8_t *output = call->output;

    if (!is_own(adapter, call)) {
        return;
    }
    FOREACH_RESOURCE(each)
    {
        rdma_set(output, *each->reserved,
                 bnxt->function->state.reserved[each->kind]);
    }
    rdma_set(output, hwrm_configuration.fid, FUNCTION_ID);
    rdma_set(output, hwrm_configuration.mac, bnxt_port(bnxt)->mac);
    rdma_set(output, hwrm_configuration.max_mtu, BNXT_MAX_MTU);
    rdma_set(output, hwrm_configuration.doorbell_kb,
             BNXT_DOORBELL_BAR_SIZE / KiB);
    rdma_set(output, hwrm_configuration.always_1, 1);
}

static bool can_configure(Bnxt *bnxt, RdmaCall *call)
{
    uint8_t others[hwrm_configure_size];

    memcpy(others, call->input, sizeof(others));
    rdma_set(others, hwrm_configure.set_event_ring, false);
    rdma_set(others, hwrm_configure.set_cache_line, false);
    FOREACH_RESOURCE(each)
    {
        unsigned wanted = rdma_get(call->input, *each->wanted);

        rdma_set(others, *each->enable, false);
        if (rdma_get(call->input, *each->enable) &&
            wanted > maximum(bnxt, each->kind)) {
            rdma_call_refuse(&bnxt->adapter, call, HWRM_ALLOC_ERROR,
                             "%s is %u, and the function has %u",
                             each->wanted->name, wanted,
                             maximum(bnxt, each->kind));
            return false;
        }
    }
    if (rdma_get(others, hwrm_configure.enables)) {
        rdma_call_refuse(&bnxt->adapter, call, HWRM_INVALID_ENABLES,
                         "the settings 0x%" PRIx64 " are not implemented",
                         rdma_get(others, hwrm_configure.enables));
        return false;
    }
    return !rdma_get(call->input, hwrm_configure.set_event_ring) ||
           bnxt_named(bnxt, call, BNXT_NQ, hwrm_configure.event_ring);
}

static void configure(RdmaAdapter *adapter, RdmaCall *call)
{
    Bnxt *bnxt = bnxt_of(adapter);
    BnxtFunction *function = bnxt->function;
    const uint8_t *input = call->input;

    if (!is_own(adapter, call) || !can_configure(bnxt, call) ||
        rdma_get(input, hwrm_configure.tests) ||
        rdma_get(input, hwrm_configure.tests_vectors)) {
        return;
    }
    FOREACH_RESOURCE(each)
    {
        if (rdma_get(input, *each->enable)) {
            function->state.reserved[each->kind] =
                rdma_get(input, *each->wanted);
        }
    }
    if (rdma_get(input, hwrm_configure.set_event_ring)) {
        function->state.event_ring = rdma_get(input, hwrm_configure.event_ring);
        bnxt_appoint_watcher(bnxt);
    }
}

static void reset_function(RdmaAdapter *adapter, RdmaCall *call)
{
    rdma_adapter_reset(adapter);
}

static void register_driver(RdmaAdapter *adapter, RdmaCall *call)
{
    BnxtFunction *function = bnxt_of(adapter)->function;
    const uint8_t *input = call->input;

    /* Later calls only add events, for the RoCE driver. */
    if (rdma_get(input, hwrm_register.set_os)) {
        function->state.driver_recovers =
            rdma_get(input, hwrm_register.error_recovery);
        function->state.driver_follows_resets =
            rdma_get(input, hwrm_register.hot_reset);
    }
    if (rdma_get(input, hwrm_register.set_events)) {
        function->state.wanted_events = rdma_get(input, hwrm_register.events);
    }
    adapter->firmware_state = BNXT_REGISTERED;
    rdma_set(call->output, hwrm_registered.if_change, true);
}

static void unregister_driver(RdmaAdapter *adapter, RdmaCall *call)
{
    Bnxt *bnxt = bnxt_of(adapter);

    if (bnxt->function->state.restart_announced) {
        bnxt_restart_firmware(bnxt);
        return;
    }
    bnxt_report_leaks(bnxt);
    bnxt->function->state.wanted_events = 0;
    adapter->firmware_state = BNXT_READY;
}

static void change_interface(RdmaAdapter *adapter, RdmaCall *call)
{
    BnxtFunction *function = bnxt_of(adapter)->function;

    if (rdma_get(call->input, hwrm_if_change.up)) {
        rdma_set(call->output, hwrm_if_changed.reset_done,
                 function->state.restarted);
        function->state.restarted = false;
    }
}

#define ALIVE .states = 1 << BNXT_READY | 1 << BNXT_REGISTERED

const RdmaCommand bnxt_function_commands[] = {
    { BNXT_ROW(FUNC_RESET), reset_function, ALIVE },
    { BNXT_ROW(FUNC_QCAPS), query_capabilities, .input = &hwrm_function_layout,
      .output = &hwrm_capabilities_layout },
    { BNXT_ROW(FUNC_RESOURCE_QCAPS), query_resources,
      .input = &hwrm_function_layout, .output = &hwrm_resources_layout },
    { BNXT_ROW(FUNC_QCFG), query_configuration, .input = &hwrm_function_layout,
      .output = &hwrm_configuration_layout },
    { BNXT_ROW(FUNC_CFG), configure, .input = &hwrm_configure_layout },
    { BNXT_ROW(FUNC_DRV_RGTR), register_driver, ALIVE,
      .input = &hwrm_register_layout, .output = &hwrm_registered_layout },
    { BNXT_ROW(FUNC_DRV_UNRGTR), unregister_driver, ALIVE },
    { BNXT_ROW(FUNC_DRV_IF_CHANGE), change_interface,
      .input = &hwrm_if_change_layout, .output = &hwrm_if_changed_layout },
    {},
};
