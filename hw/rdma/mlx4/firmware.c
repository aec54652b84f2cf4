/*
 * What the firmware says about itself, and INIT_HCA, which lays out its tables.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mlx4/mlx4.h"
#include "qemu/units.h"

#define INTERFACE_REVISION 3
#define LOG_MAX_COMMANDS   4
#define INIT_HCA_VERSION   2

#define LOG_RESERVED_QPS  6
#define LOG_RESERVED_SRQS 6
#define LOG_RESERVED_CQS  7
#define LOG_RESERVED_EQS  2
#define LOG_RESERVED_MPTS 4 /* for the list terminator and the reserved key */

#define QPC_ENTRY_SIZE    256
#define AUXC_ENTRY_SIZE   128
#define ALTC_ENTRY_SIZE   64
#define RDMARC_ENTRY_SIZE 32
#define CMPT_ENTRY_SIZE   64

#define LOG_MIN_MCG_ENTRY 6
#define LOG_MAX_UAR_PAGES 4
#define CONFIG_PORT_SHIFT 8

/* The parts of the cMPT area, in order. */
typedef enum CmptPart {
    CMPT_QP,
    CMPT_SRQ,
    CMPT_CQ,
    CMPT_EQ
} CmptPart;

#define CAP(name) (&mlx4_device_caps.name)

static const struct {
    const RdmaField *field;
    uint64_t value;
} limits[] = {
    { CAP(log_max_qps), MLX4_LOG_MAX_QPS },
    { CAP(log_max_srqs), MLX4_LOG_MAX_SRQS },
    { CAP(log_max_cqs), MLX4_LOG_MAX_CQS },
    { CAP(log_max_mpts), MLX4_LOG_MAX_MPTS },
    { CAP(log_max_eqs), MLX4_LOG_MAX_EQS },
    { CAP(log_max_groups), MLX4_LOG_MAX_MCGS },
    { CAP(log_max_group_members), 8 },
    { CAP(log_max_pds), 15 },
    { CAP(log_max_xrc_domains), 16 },
    { CAP(log_reserved_qps), LOG_RESERVED_QPS },
    { CAP(log_reserved_srqs), LOG_RESERVED_SRQS },
    { CAP(log_reserved_cqs), LOG_RESERVED_CQS },
    { CAP(log_reserved_eqs), LOG_RESERVED_EQS },
    { CAP(log_reserved_mpts), LOG_RESERVED_MPTS },
    { CAP(log_reserved_mtts), 4 },
    { CAP(reserved_pds), 4 },
    { CAP(reserved_uars), 1 },
    { CAP(log_max_qp_size), MLX4_LOG_MAX_WQ_SIZE },
    { CAP(log_max_srq_size), MLX4_LOG_MAX_WQ_SIZE },
    { CAP(log_max_cq_size), MLX4_LOG_MAX_CQ_SIZE },
    { CAP(log_max_message), MLX4_LOG_MAX_MESSAGE },
    { CAP(log_max_reads_out), 7 },
    { CAP(log_max_reads_in), 7 },
    { CAP(log_max_reads_total), MLX4_LOG_MAX_QPS + 7 },
    { CAP(ack_delay), 15 },
    { CAP(qps_per_rule), MLX4_QPS_PER_RULE },
    { CAP(log_min_page_size), MELLANOX_PAGE_SHIFT },
    { CAP(log_blueflame_size), MLX4_LOG_BLUEFLAME_REGISTER },
    { CAP(log_blueflames_per_page),
      MELLANOX_PAGE_SHIFT - MLX4_LOG_BLUEFLAME_REGISTER },
    { CAP(max_send_wqe_size), MLX4_MAX_SEND_WQE },
    { CAP(max_send_sges),
      (MLX4_MAX_SEND_WQE - mlx4_control_size) / mellanox_data_size },
    { CAP(max_receive_wqe_size), MELLANOX_MAX_RECEIVE_STRIDE },
    { CAP(max_receive_sges), MELLANOX_MAX_RECEIVE_STRIDE / mellanox_data_size },
    { CAP(qpc_entry_size), QPC_ENTRY_SIZE },
    { CAP(auxc_entry_size), AUXC_ENTRY_SIZE },
    { CAP(altc_entry_size), ALTC_ENTRY_SIZE },
    { CAP(rdmarc_entry_size), RDMARC_ENTRY_SIZE },
    { CAP(cmpt_entry_size), CMPT_ENTRY_SIZE },
    { CAP(eqc_entry_size), mlx4_eq_context_size },
    { CAP(cqc_entry_size), mlx4_cq_context_size },
    { CAP(srqc_entry_size), mlx4_srq_context_size },
    { CAP(dmpt_entry_size), mlx4_mpt_size },
    { CAP(mtt_entry_size), mellanox_mtt_size },
    { CAP(max_icm_size), MELLANOX_MAX_ICM_SIZE },
    { CAP(max_counters), MLX4_COUNTERS },
    { CAP(reserved_lkey), MLX4_RESERVED_LKEY },
    { CAP(log_max_rss), MLX4_LOG_MAX_RSS },
};

/* Each flag is set if the device has any of the capabilities, or needs none. */
static const struct {
    const RdmaField *field;
    unsigned capabilities;
} flags[] = {
    { CAP(rc), 0 },
    { CAP(uc), 0 },
    { CAP(ud), 0 },
    { CAP(srq), 0 },
    { CAP(multicast), 0 },
    { CAP(pkey_counter), 0 },
    { CAP(qkey_counter), 0 },
    { CAP(address_port_check), 0 },
    { CAP(mixed_ports), 0 },
    { CAP(port_sensing), 0 },
    { CAP(unicast_steering), 0 },
    { CAP(multicast_steering), 0 },
    { CAP(unicast_loopback), 0 },
    { CAP(keep_fcs), 0 },
    { CAP(toeplitz), 0 },
    { CAP(udp_rss), 0 },
    { CAP(roce), MLX4_CAP_ROCE },
    { CAP(roce_v2), MLX4_CAP_ROCE_V2 },
    { CAP(large_send_headers), MLX4_CAP_TSO },
    { CAP(managed_steering), MLX4_CAP_FLOW_STEERING },
    { CAP(xrc), MLX4_CAP_XRC },
    { CAP(raw_ethertype), MLX4_CAP_RAW_ETHERTYPE },
    { CAP(path_migration), MLX4_CAP_PATH_MIGRATION },
    { CAP(blueflame), MLX4_CAP_BLUEFLAME },
    { CAP(timestamps), MLX4_CAP_TIMESTAMPS },
    { CAP(clock_for_processes), MLX4_CAP_TIMESTAMPS },
    { CAP(ipoib_checksums), MLX4_CAP_IPOIB_OFFLOADS },
    { CAP(atomics), MLX4_CAP_ATOMICS },
    { CAP(windows), MLX4_CAP_WINDOWS },
    { CAP(type_2_windows), MLX4_CAP_TYPE_2_WINDOWS },
    { CAP(type_2b_windows), MLX4_CAP_TYPE_2_WINDOWS },
    { CAP(fast_registration), MLX4_CAP_FAST_REGISTRATION },
    { CAP(local_invalidation), MLX4_CAP_INVALIDATION },
    { CAP(remote_invalidation), MLX4_CAP_INVALIDATION },
    { CAP(has_reserved_lkey), MLX4_CAP_RESERVED_LKEY },
    { CAP(counters), MLX4_CAP_COUNTERS },
    { CAP(port_events), MLX4_CAP_PORT_EVENTS },
    { CAP(cqe_64), MLX4_CAP_CQE_64 },
    { CAP(eqe_64), MLX4_CAP_EQE_64 },
    { CAP(driver_cq_init), MLX4_CAP_DRIVER_CQ_INIT },
};

bool mlx4_check_capability(Mlx4 *mlx4, RdmaCall *call, unsigned capability,
                           const char *what)
{
    if (!(mlx4->capabilities & capability)) {
        rdma_call_refuse(&mlx4->hca.adapter, call, MELLANOX_BAD_PARAM,
                         "this adapter does not advertise %s", what);
    }
    return mlx4->capabilities & capability;
}

static void query_fw(RdmaAdapter *adapter, RdmaCall *call)
{
    uint8_t *reply = call->output;

    rdma_set(reply, mlx4_firmware.pages, MELLANOX_FIRMWARE_PAGES);
    rdma_set(reply, mlx4_firmware.major, adapter->firmware_version.major);
    rdma_set(reply, mlx4_firmware.minor, adapter->firmware_version.minor);
    rdma_set(reply, mlx4_firmware.patch, adapter->firmware_version.patch);
    rdma_set(reply, mlx4_firmware.interface_revision, INTERFACE_REVISION);
    rdma_set(reply, mlx4_firmware.log_max_commands, LOG_MAX_COMMANDS);
    rdma_set(reply, mlx4_firmware.clear_interrupt_offset,
             MLX4_CLEAR_INTERRUPT_OFFSET);
    rdma_set(reply, mlx4_firmware.clock_offset, MLX4_CLOCK_OFFSET);
    rdma_set(reply, mlx4_firmware.error_buffer_offset,
             MLX4_ERROR_BUFFER_OFFSET);
    rdma_set(reply, mlx4_firmware.error_buffer_words,
             mlx4_error_buffer_size / sizeof(uint32_t));
}

static void query_dev_cap(RdmaAdapter *adapter, RdmaCall *call)
{
    unsigned capabilities = mlx4_of(adapter)->capabilities;

    for (size_t i = 0; i < ARRAY_SIZE(limits); i++) {
        rdma_set(call->output, *limits[i].field, limits[i].value);
    }
    for (size_t i = 0; i < ARRAY_SIZE(flags); i++) {
        rdma_set(call->output, *flags[i].field,
                 !flags[i].capabilities ||
                     capabilities & flags[i].capabilities);
    }
    if (capabilities & MLX4_CAP_TSO) {
        rdma_set(call->output, mlx4_device_caps.log_max_lso, MLX4_LOG_MAX_LSO);
    }
    rdma_set(call->output, mlx4_device_caps.ports, adapter->port_count);
    rdma_set(call->output, mlx4_device_caps.log_uar_megabytes,
             ctz32(MLX4_UARS * MELLANOX_PAGE_SIZE / MiB));
}

static void choose_config_layouts(RdmaCall *call)
{
    if (mellanox_op_modifier(call) == MLX4_CONFIG_SET) {
        call->input_layout = &mlx4_config_layout;
    } else if (mellanox_op_modifier(call) == MLX4_CONFIG_QUERY) {
        call->output_layout = &mlx4_port_config_layout;
    }
}

static void query_port_config(RdmaAdapter *adapter, RdmaCall *call)
{
    uint8_t number = mellanox_in_modifier(call) >> CONFIG_PORT_SHIFT;
    IbPort *port = mellanox_require_port(mellanox_hca(adapter), call, number);

    if (port) {
        rdma_set(call->output, mlx4_port_config.guid_high,
                 port->guids[0] >> 32);
        rdma_set(call->output, mlx4_port_config.guid_low, port->guids[0]);
    }
}

static void mod_stat_cfg(RdmaAdapter *adapter, RdmaCall *call)
{
    switch (mellanox_op_modifier(call)) {
    case MLX4_CONFIG_SET:
        /* Drivers ask for ICM pages of 4 KiB, the only size here. */
        rdma_call_check_field(adapter, call, mlx4_config.log_pages, 0, 0);
        break;
    case MLX4_CONFIG_QUERY:
        query_port_config(adapter, call);
        break;
    default:
        rdma_call_refuse(adapter, call, MELLANOX_BAD_OP,
                         "operation modifier %u is not modelled",
                         mellanox_op_modifier(call));
    }
}

static bool check_parameters(Mlx4 *mlx4, RdmaCall *call)
{
    static const struct {
        const RdmaField *field;
        unsigned least;
        unsigned most;
    } ranges[] = {
        { &mlx4_hca.version, INIT_HCA_VERSION, INIT_HCA_VERSION },
        { &mlx4_hca.log_qps, LOG_RESERVED_QPS, MLX4_LOG_MAX_QPS },
        { &mlx4_hca.log_srqs, LOG_RESERVED_SRQS, MLX4_LOG_MAX_SRQS },
        { &mlx4_hca.log_cqs, LOG_RESERVED_CQS, MLX4_LOG_MAX_CQS },
        { &mlx4_hca.log_eqs, LOG_RESERVED_EQS, MLX4_LOG_MAX_EQS },
        { &mlx4_hca.log_mpts, LOG_RESERVED_MPTS, MLX4_LOG_MAX_MPTS },
        { &mlx4_hca.log_mcgs, 0, MLX4_LOG_MAX_MCGS },
        { &mlx4_hca.log_mcg_entry_size, LOG_MIN_MCG_ENTRY,
          MELLANOX_PAGE_SHIFT },
        { &mlx4_hca.log_uar_pages, 0, LOG_MAX_UAR_PAGES },
    };
    MellanoxHca *hca = &mlx4->hca;

    for (size_t i = 0; i < ARRAY_SIZE(ranges); i++) {
        if (!rdma_call_check_field(&hca->adapter, call, *ranges[i].field,
                                   ranges[i].least, ranges[i].most)) {
            return false;
        }
    }
    return rdma_call_check_field(&hca->adapter, call,
                                 mlx4_hca.log_mcg_hash_size, 0,
                                 rdma_get(call->input, mlx4_hca.log_mcgs)) &&
           (!rdma_get(call->input, mlx4_hca.ipoib_checksums) ||
            mlx4_check_capability(mlx4, call, MLX4_CAP_IPOIB_OFFLOADS,
                                  "IPoIB offloads")) &&
           (!rdma_get(call->input, mlx4_hca.cqe_64) ||
            mlx4_check_capability(mlx4, call, MLX4_CAP_CQE_64,
                                  "64-byte CQEs")) &&
           (!rdma_get(call->input, mlx4_hca.eqe_64) ||
            mlx4_check_capability(mlx4, call, MLX4_CAP_EQE_64, "64-byte EQEs"));
}

static uint64_t base_of(const uint8_t *parameters, RdmaField base)
{
    return rdma_get(parameters, base) << base.low;
}

static MellanoxArea context_area(const uint8_t *parameters, RdmaField base,
                                 uint32_t entry_size)
{
    return (MellanoxArea){ "context", base_of(parameters, base), entry_size };
}

static MellanoxArea cmpt_area(const uint8_t *parameters, CmptPart part)
{
    return (MellanoxArea){ "cMPT",
                           rdma_get(parameters, mlx4_hca.cmpt_base) +
                               part * MLX4_CMPT_PART * CMPT_ENTRY_SIZE,
                           CMPT_ENTRY_SIZE };
}

static void describe_tables(MellanoxTable *tables, const uint8_t *in)
{
    tables[MELLANOX_QP] = (MellanoxTable){
        .count = BIT(rdma_get(in, mlx4_hca.log_qps)),
        .reserved = BIT(LOG_RESERVED_QPS),
        .areas = {
            context_area(in, mlx4_hca.qpc_base_by_256, QPC_ENTRY_SIZE),
            cmpt_area(in, CMPT_QP),
            { "AUXC", rdma_get(in, mlx4_hca.auxc_base), AUXC_ENTRY_SIZE },
            { "ALTC", rdma_get(in, mlx4_hca.altc_base), ALTC_ENTRY_SIZE },
            { "RDMARC",
              base_of(in, mlx4_hca.rdmarc_base_by_256),
              RDMARC_ENTRY_SIZE << rdma_get(in, mlx4_hca.log_reads_per_qp) },
        },
        .destroy = mlx4_destroy_qp,
    };
    tables[MELLANOX_SRQ] = (MellanoxTable){
        .count = BIT(rdma_get(in, mlx4_hca.log_srqs)),
        .reserved = BIT(LOG_RESERVED_SRQS),
        .areas = { context_area(in, mlx4_hca.srqc_base_by_256,
                                mlx4_srq_context_size),
                   cmpt_area(in, CMPT_SRQ) },
        .destroy = mellanox_destroy_srq,
    };
    tables[MELLANOX_CQ] = (MellanoxTable){
        .count = BIT(rdma_get(in, mlx4_hca.log_cqs)),
        .reserved = BIT(LOG_RESERVED_CQS),
        .areas = { context_area(in, mlx4_hca.cqc_base_by_256,
                                mlx4_cq_context_size),
                   cmpt_area(in, CMPT_CQ) },
        .destroy = mlx4_destroy_cq,
    };
    tables[MELLANOX_EQ] = (MellanoxTable){
        .count = BIT(rdma_get(in, mlx4_hca.log_eqs)),
        .reserved = BIT(LOG_RESERVED_EQS),
        .areas = { context_area(in, mlx4_hca.eqc_base_by_256,
                                mlx4_eq_context_size),
                   cmpt_area(in, CMPT_EQ) },
        .destroy = mellanox_free_object,
    };
    tables[MELLANOX_MPT] = (MellanoxTable){
        .count = BIT(rdma_get(in, mlx4_hca.log_mpts)),
        .reserved = BIT(LOG_RESERVED_MPTS),
        .areas = { context_area(in, mlx4_hca.dmpt_base, mlx4_mpt_size) },
        .destroy = mellanox_destroy_mpt,
    };
    tables[MELLANOX_MCG] = (MellanoxTable){
        .count = BIT(rdma_get(in, mlx4_hca.log_mcgs)),
        .areas = { context_area(
            in, mlx4_hca.mcg_base,
            BIT(rdma_get(in, mlx4_hca.log_mcg_entry_size))) },
        .destroy = mellanox_free_object,
    };
}

static void init_hca(RdmaAdapter *adapter, RdmaCall *call)
{
    Mlx4 *mlx4 = mlx4_of(adapter);
    MellanoxHca *hca = &mlx4->hca;

    if (!mlx4_adopt_rule_table(mlx4, call) || !check_parameters(mlx4, call)) {
        return;
    }
    mlx4_clear_rules(mlx4);
    memcpy(mlx4->state.parameters, call->input, mlx4_hca_size);
    mlx4->state.special_qpn = 0;
    describe_tables(hca->tables, call->input);
    hca->mtt_base = rdma_get(call->input, mlx4_hca.mtt_base);
    hca->group_hash_size =
        BIT(rdma_get(call->input, mlx4_hca.log_mcg_hash_size));
    adapter->engine.key_index_mask = (hca->tables[MELLANOX_MPT].count - 1)
                                     << MELLANOX_KEY_INDEX_SHIFT;
    adapter->engine.reserved_key =
        mlx4->capabilities & MLX4_CAP_RESERVED_LKEY ? MLX4_RESERVED_LKEY : 0;
    adapter->engine.datagram_offloads =
        rdma_get(call->input, mlx4_hca.ipoib_checksums) ? &rdma_ipoib_offloads
                                                        : NULL;
    mellanox_open(hca);
}

static void query_hca(RdmaAdapter *adapter, RdmaCall *call)
{
    memcpy(call->output, mlx4_of(adapter)->state.parameters, mlx4_hca_size);
    /* Programs take a frequency as the promise of timestamps. */
    if (mlx4_of(adapter)->capabilities & MLX4_CAP_TIMESTAMPS) {
        rdma_set(call->output, mlx4_hca.clock_mhz, MLX4_CLOCK_MHZ);
    }
}

const RdmaCommand mlx4_firmware_commands[] = {
    { MELLANOX_COMMAND(QUERY_FW, query_fw, 0),
      .output = &mlx4_firmware_layout },
    { MELLANOX_COMMAND(QUERY_DEV_CAP, query_dev_cap, MELLANOX_IF_STARTED),
      .output = &mlx4_device_caps_layout },
    { MELLANOX_COMMAND(MOD_STAT_CFG, mod_stat_cfg, MELLANOX_IF_STARTED),
      .choose_layouts = choose_config_layouts },
    { MELLANOX_COMMAND(INIT_HCA, init_hca, MELLANOX_IF_RUNNING),
      .input = &mlx4_hca_layout },
    { MELLANOX_COMMAND(QUERY_HCA, query_hca, MELLANOX_IF_STARTED),
      .output = &mlx4_hca_layout },
    {},
};
