/*
 * RoCE commands that describe, start and stop the firmware.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/bnxt/roce.h"

#define MAX_REGION_SIZE (UINT64_C(1) << 39)
#define MAX_PDS         0x10000

static void query_version(RdmaAdapter *adapter, RdmaCall *call)
{
    const RdmaFirmwareVersion *version = &adapter->firmware_version;

    rdma_set(call->output, rcfw_version.major, version->major);
    rdma_set(call->output, rcfw_version.minor, version->minor);
    rdma_set(call->output, rcfw_version.build, version->patch);
}

static void query_function(RdmaAdapter *adapter, RdmaCall *call)
{
#define SET(field, value) rdma_set(call->output, rcfw_function.field, value)
    SET(max_region_size, MAX_REGION_SIZE);
    /* QP 1 comes on top. */
    SET(max_qps, bnxt_roce_maximum(RDMA_RESOURCE_QP) - 1);
    SET(max_cqs, bnxt_roce_maximum(RDMA_RESOURCE_CQ));
    SET(max_srqs, bnxt_roce_maximum(RDMA_RESOURCE_SRQ));
    SET(max_regions, bnxt_roce_maximum(RDMA_RESOURCE_KEY));
    SET(max_windows, bnxt_roce_maximum(RDMA_RESOURCE_KEY));
    SET(max_ahs, bnxt_roce_maximum(RDMA_RESOURCE_AH));
    SET(max_pds, MAX_PDS);
    SET(max_wqes, BNXT_MAX_WQES);
    SET(max_srq_wqes, BNXT_MAX_WQES);
    SET(max_cqes, BNXT_MAX_CQES - 1);
    SET(max_sges, BNXT_MAX_SGES);
    SET(max_srq_sges, BNXT_MAX_SGES);
    SET(max_inline, BNXT_MAX_INLINE);
    SET(max_reads_in, BNXT_MAX_READS);
    SET(max_reads_out, BNXT_MAX_READS);
    SET(max_pkeys, 1);
    SET(max_gids, BNXT_GIDS);
    SET(last_ethernet_page, BNXT_NARROW_DOORBELLS_SIZE / BNXT_PAGE_SIZE - 1);
    SET(max_doorbell_pages, BNXT_DOORBELL_PAGES);
#undef SET
}

/* @fields has one for each resource before the address handles. 0 is all. */
static void set_limits(Bnxt *bnxt, RdmaCall *call, const RdmaField *fields)
{
    for (RdmaResource resource = RDMA_RESOURCE_QP;
         resource < RDMA_RESOURCE_COUNT; resource++) {
        uint32_t most = bnxt_roce_maximum(resource);
        uint32_t asked = resource == RDMA_RESOURCE_AH
                             ? 0
                             : rdma_get(call->input, fields[resource]);

        bnxt->roce->limits[resource] = asked ? MIN(asked, most) : most;
    }
}

#define LIMIT_FIELDS(layout)                                                   \
    (const RdmaField[])                                                        \
    {                                                                          \
        [RDMA_RESOURCE_QP] = (layout).qps, [RDMA_RESOURCE_CQ] = (layout).cqs,  \
        [RDMA_RESOURCE_SRQ] = (layout).srqs,                                   \
        [RDMA_RESOURCE_KEY] = (layout).keys                                    \
    }

static void initialize(RdmaAdapter *adapter, RdmaCall *call)
{
    Bnxt *bnxt = bnxt_of(adapter);
    uint32_t context = rdma_get(call->input, rcfw_initialize.statistics);

    if (!(bnxt->capabilities & (BNXT_CAP_ROCE_V1 | BNXT_CAP_ROCE_V2))) {
        rdma_call_refuse(adapter, call, RCFW_NOT_IMPLEMENTED,
                         "RoCE is turned off");
    } else if (!bnxt_has_statistics(bnxt, context)) {
        rdma_call_refuse(adapter, call, RCFW_INVALID_PARAMETER,
                         "statistics context 0x%x does not exist", context);
    } else if (rdma_call_check_field(
                   adapter, call, rcfw_initialize.doorbell_page_order, 0, 0)) {
        set_limits(bnxt, call, LIMIT_FIELDS(rcfw_initialize));
        bnxt->roce->statistics_context = context;
        bnxt->roce->initialized = true;
        bnxt_port(bnxt)->roce.takes_v2 = bnxt->capabilities & BNXT_CAP_ROCE_V2;
    }
}

static void set_resources(RdmaAdapter *adapter, RdmaCall *call)
{
    set_limits(bnxt_of(adapter), call, LIMIT_FIELDS(rcfw_resources));
}

static void deinitialize(RdmaAdapter *adapter, RdmaCall *call)
{
    bnxt_roce_report_leaks(bnxt_of(adapter));
    bnxt_roce_destroy_all(bnxt_of(adapter));
}

/* No switch marks a packet, so no setting has an effect. */
static void set_congestion_control(RdmaAdapter *adapter, RdmaCall *call)
{
#define SETTING(name)                                                          \
    {                                                                          \
        rcfw_congestion.name, rcfw_congestion_state.name                       \
    }
    /* In the order of the mask's bits. */
    const struct {
        RdmaField given;
        RdmaField kept;
    } settings[] = {
        SETTING(enable),      SETTING(gain),
        SETTING(phases),      SETTING(current_rate),
        SETTING(target_rate), SETTING(ecn),
        SETTING(dscp),        SETTING(other_priority),
        SETTING(other_dscp),  SETTING(round_trip),
        SETTING(mode),        SETTING(tcp_probability),
        SETTING(tx_queue),    SETTING(inactivity),
        SETTING(phase_time),  SETTING(phase_packets),
    };
#undef SETTING

    for (size_t i = 0; i < ARRAY_SIZE(settings); i++) {
        if (rdma_get(call->input, rcfw_congestion.mask) & BIT(i)) {
            rdma_set(bnxt_of(adapter)->roce->congestion, settings[i].kept,
                     rdma_get(call->input, settings[i].given));
        }
    }
}

static void query_congestion_control(RdmaAdapter *adapter, RdmaCall *call)
{
    memcpy(call->output, bnxt_of(adapter)->roce->congestion,
           rcfw_congestion_state_size);
}

const RdmaCommand bnxt_roce_firmware_commands[] = {
    { RCFW_ROW(QUERY_VERSION), query_version, .output = &rcfw_version_layout },
    { RCFW_ROW(QUERY_FUNC), query_function, .output = &rcfw_function_layout },
    { RCFW_ROW(INITIALIZE_FW), initialize, .input = &rcfw_initialize_layout },
    { RCFW_ROW(SET_FUNC_RESOURCES), set_resources,
      .input = &rcfw_resources_layout },
    { RCFW_ROW(DEINITIALIZE_FW), deinitialize },
    { RCFW_ROW(MODIFY_ROCE_CC), set_congestion_control,
      .input = &rcfw_congestion_layout },
    { RCFW_ROW(QUERY_ROCE_CC), query_congestion_control,
      .output = &rcfw_congestion_state_layout },
    {},
};
