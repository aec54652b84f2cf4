/*
 * What the firmware says about itself, and INIT_HCA, which lays out its tables.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mthca/mthca.h"

#define LOG_RESERVED_QPS  10
#define LOG_RESERVED_SRQS 6
#define LOG_RESERVED_CQS  7
#define LOG_RESERVED_EQS  0
/* Enough to cover the key that ends a scatter list. */
#define LOG_RESERVED_TAVOR_MPTS   9
#define LOG_RESERVED_MEMFREE_MPTS 4

#define QPC_ENTRY_SIZE         256
#define EQPC_ENTRY_SIZE        32
#define SRQC_ENTRY_SIZE        32
#define UAR_SCRATCH_ENTRY_SIZE 32

#define LOG_MIN_MCG_ENTRY 6
#define LOG_MAX_MCG_ENTRY 10
#define LOG_MAX_UAR_PAGES 4
#define MAX_SGES ((MTHCA_MAX_WQE - mthca_control_size) / mellanox_data_size)

/* At the top of Tavor's DDR. */
#define FIRMWARE_SIZE (MELLANOX_FIRMWARE_PAGES * MELLANOX_PAGE_SIZE)
/* Where DDR without a BAR lies: far from any address that DMA could use. */
#define HIDDEN_DDR_START (UINT64_C(1) << 62)

#define LIMIT(name) (&mthca_limits.name)

static const struct {
    const RdmaField *field;
    uint64_t value;
} limits[] = {
    { LIMIT(log_max_qps), MTHCA_LOG_MAX_QPS },
    { LIMIT(log_max_srqs), MTHCA_LOG_MAX_SRQS },
    { LIMIT(log_max_cqs), MTHCA_LOG_MAX_CQS },
    { LIMIT(log_max_mpts), MTHCA_LOG_MAX_MPTS },
    { LIMIT(log_max_eqs), MTHCA_LOG_MAX_EQS },
    { LIMIT(log_max_groups), MTHCA_LOG_MAX_MCGS },
    { LIMIT(log_max_group_members), 7 },
    { LIMIT(log_max_pds), 24 },
    { LIMIT(log_reserved_qps), LOG_RESERVED_QPS },
    { LIMIT(log_reserved_srqs), LOG_RESERVED_SRQS },
    { LIMIT(log_reserved_cqs), LOG_RESERVED_CQS },
    { LIMIT(log_reserved_eqs), LOG_RESERVED_EQS },
    { LIMIT(log_reserved_mtts), 4 },
    { LIMIT(reserved_pds), 4 },
    { LIMIT(reserved_uars), 1 },
    { LIMIT(log_uar_megabytes), 3 },
    { LIMIT(log_max_qp_size), MTHCA_LOG_MAX_WQ_SIZE },
    { LIMIT(log_max_srq_size), MTHCA_LOG_MAX_WQ_SIZE },
    { LIMIT(log_max_cq_size), MTHCA_LOG_MAX_CQ_SIZE },
    { LIMIT(log_max_reads_out), 7 },
    { LIMIT(log_max_reads_in), 7 },
    { LIMIT(log_max_reads_total), MTHCA_LOG_MAX_QPS + 7 },
    { LIMIT(ack_delay), 15 },
    { LIMIT(widths), 3 },         /* 1X and 4X */
    { LIMIT(vls), 4 },            /* 0 to 7 */
    { LIMIT(static_rates), 0xf }, /* all four codes */
    { LIMIT(log_min_page_size), MELLANOX_PAGE_SHIFT },
    { LIMIT(max_send_wqe_size), MTHCA_MAX_WQE },
    { LIMIT(max_send_sges), MAX_SGES },
    { LIMIT(max_receive_wqe_size), MTHCA_MAX_WQE },
    { LIMIT(max_receive_sges), MAX_SGES },
    { LIMIT(qpc_entry_size), QPC_ENTRY_SIZE },
    { LIMIT(eqpc_entry_size), EQPC_ENTRY_SIZE },
    { LIMIT(eqc_entry_size), mthca_eq_context_size },
    { LIMIT(cqc_entry_size), mthca_cq_context_size },
    { LIMIT(srqc_entry_size), SRQC_ENTRY_SIZE },
    { LIMIT(uar_scratch_entry_size), UAR_SCRATCH_ENTRY_SIZE },
    { LIMIT(mpt_entry_size), mthca_mpt_size },
    { LIMIT(mtt_entry_size), mellanox_mtt_size },
    { LIMIT(max_icm_size), MELLANOX_MAX_ICM_SIZE },
    { LIMIT(rc), true },
    { LIMIT(uc), true },
    { LIMIT(ud), true },
    { LIMIT(multicast), true },
    { LIMIT(path_migration), true },
    { LIMIT(pkey_counter), true },
    { LIMIT(qkey_counter), true },
    { LIMIT(address_port_check), true },
};

static unsigned log_reserved_mpts(const Mthca *mthca)
{
    return mthca->memfree ? LOG_RESERVED_MEMFREE_MPTS : LOG_RESERVED_TAVOR_MPTS;
}

static void query_dev_lim(RdmaAdapter *adapter, RdmaCall *call)
{
    const RdmaModel *model = adapter->model;
    Mthca *mthca = mthca_of(adapter);
    uint8_t *reply = call->output;

    for (size_t i = 0; i < ARRAY_SIZE(limits); i++) {
        rdma_set(reply, *limits[i].field, limits[i].value);
    }
    rdma_set(reply, mthca_limits.log_reserved_mpts, log_reserved_mpts(mthca));
    rdma_set(reply, mthca_limits.ports, adapter->port_count);
    rdma_set(reply, mthca_limits.mtu,
             ctz32(model->max_mtu / MELLANOX_MTU_UNIT));
    rdma_set(reply, mthca_limits.log_gids, ctz32(model->guid_count));
    rdma_set(reply, mthca_limits.log_pkeys, ctz32(model->pkey_count));
    rdma_set(reply, mthca_limits.srq, mthca_has(mthca, MTHCA_CAP_SRQ));
    rdma_set(reply, mthca_limits.atomics, mthca_has(mthca, MTHCA_CAP_ATOMICS));
}

/* log_max_commands stays 0: doorbells feed the one command register too. */
static void describe_firmware(RdmaAdapter *adapter, uint8_t *reply)
{
    rdma_set(reply, mthca_firmware.major, adapter->firmware_version.major);
    rdma_set(reply, mthca_firmware.minor, adapter->firmware_version.minor);
    rdma_set(reply, mthca_firmware.patch, adapter->firmware_version.patch);
    rdma_set(reply, mthca_firmware.error_buffer_offset,
             MTHCA_ERROR_BUFFER_OFFSET);
    rdma_set(reply, mthca_firmware.error_buffer_words,
             mthca_error_buffer_size / sizeof(uint32_t));
    if (!mthca_has(mthca_of(adapter), MTHCA_CAP_COMMAND_DOORBELLS)) {
        return;
    }
    rdma_set(reply, mthca_firmware.command_doorbells, true);
    rdma_set(reply, mthca_firmware.doorbell_base, MTHCA_COMMAND_DOORBELL);
    for (size_t i = 0; i < MTHCA_COMMAND_DOORBELL_WORDS; i++) {
        stw_be_p(reply + mthca_firmware.doorbell_offsets.offset +
                     i * sizeof(uint16_t),
                 i * sizeof(uint32_t));
    }
}

static bool check_parameters(Mthca *mthca, RdmaCall *call)
{
    const struct {
        RdmaField field;
        uint64_t least;
        uint64_t most;
    } ranges[] = {
        { mthca_hca.log_qps, LOG_RESERVED_QPS, MTHCA_LOG_MAX_QPS },
        { mthca_hca.log_srqs, 0, MTHCA_LOG_MAX_SRQS },
        { mthca_hca.log_cqs, LOG_RESERVED_CQS, MTHCA_LOG_MAX_CQS },
        { mthca_hca.log_eqs, LOG_RESERVED_EQS, MTHCA_LOG_MAX_EQS },
        { mthca_hca.log_mpts, log_reserved_mpts(mthca), MTHCA_LOG_MAX_MPTS },
        { mthca_hca.log_mcgs, 0, MTHCA_LOG_MAX_MCGS },
        { mthca_hca.mcg_hash_size, 1,
          BIT(rdma_get(call->input, mthca_hca.log_mcgs)) },
        { mthca_hca.log_mcg_entry_size, LOG_MIN_MCG_ENTRY, LOG_MAX_MCG_ENTRY },
        { mthca_hca.log_uar_pages, 0, LOG_MAX_UAR_PAGES },
        /* Atomics work on little-endian words only. */
        { mthca_hca.big_endian, 0, 0 },
    };

    for (size_t i = 0; i < ARRAY_SIZE(ranges) && !call->status; i++) {
        rdma_call_check_field(&mthca->hca.adapter, call, ranges[i].field,
                              ranges[i].least, ranges[i].most);
    }
    return call->status == MELLANOX_OK;
}

static void describe_tables(Mthca *mthca, const uint8_t *in)
{
    const struct {
        RdmaField log_count;
        RdmaField base;
        uint32_t entry_size;
        uint32_t reserved;
        void (*destroy)(MellanoxHca *hca, void *object);
    } rows[MELLANOX_KIND_COUNT] = {
        [MELLANOX_QP] = { mthca_hca.log_qps, mthca_hca.qpc_base_by_256,
                          QPC_ENTRY_SIZE, BIT(LOG_RESERVED_QPS),
                          mthca_destroy_qp },
        [MELLANOX_SRQ] = { mthca_hca.log_srqs, mthca_hca.srqc_base_by_256,
                           SRQC_ENTRY_SIZE, BIT(LOG_RESERVED_SRQS),
                           mellanox_destroy_srq },
        [MELLANOX_CQ] = { mthca_hca.log_cqs, mthca_hca.cqc_base_by_256,
                          mthca_cq_context_size, BIT(LOG_RESERVED_CQS),
                          mthca_destroy_cq },
        [MELLANOX_MPT] = { mthca_hca.log_mpts, mthca_hca.mpt_base,
                           mthca_mpt_size, BIT(log_reserved_mpts(mthca)),
                           mellanox_destroy_mpt },
        [MELLANOX_EQ] = { mthca_hca.log_eqs, mthca_hca.eqc_base_by_256,
                          mthca_eq_context_size, BIT(LOG_RESERVED_EQS),
                          mellanox_free_object },
        [MELLANOX_MCG] = { mthca_hca.log_mcgs, mthca_hca.mcg_base,
                           BIT(rdma_get(in, mthca_hca.log_mcg_entry_size)), 0,
                           mellanox_free_object },
    };
    MellanoxTable *tables = mthca->hca.tables;

    for (MellanoxKind kind = 0; kind < MELLANOX_KIND_COUNT; kind++) {
        RdmaField base = rows[kind].base;

        tables[kind] = (MellanoxTable){
            .count = BIT(rdma_get(in, rows[kind].log_count)),
            .reserved = rows[kind].reserved,
            .areas = { { "context", rdma_get(in, base) << base.low,
                         rows[kind].entry_size } },
            .destroy = rows[kind].destroy,
        };
    }
    tables[MELLANOX_QP].areas[1] =
        (MellanoxArea){ "extended context", rdma_get(in, mthca_hca.eqpc_base),
                        EQPC_ENTRY_SIZE };
}

/* MPTs hold the whole addresses of their MTTs, so hca->mtt_base stays 0. */
static void init_hca(RdmaAdapter *adapter, RdmaCall *call)
{
    Mthca *mthca = mthca_of(adapter);
    MellanoxHca *hca = &mthca->hca;

    if (!check_parameters(mthca, call)) {
        return;
    }
    memcpy(mthca->state.parameters, call->input, mthca_hca_size);
    memset(mthca->state.special_qpns, 0, sizeof(mthca->state.special_qpns));
    describe_tables(mthca, call->input);
    hca->group_hash_size = rdma_get(call->input, mthca_hca.mcg_hash_size);
    adapter->engine.key_index_mask =
        (hca->tables[MELLANOX_MPT].count - 1)
        << (mthca->memfree ? MELLANOX_KEY_INDEX_SHIFT : 0);
    mellanox_open(hca);
}

static void query_hca(RdmaAdapter *adapter, RdmaCall *call)
{
    memcpy(call->output, mthca_of(adapter)->state.parameters, mthca_hca_size);
}

const RdmaCommand mthca_firmware_commands[] = {
    { MELLANOX_COMMAND(QUERY_DEV_LIM, query_dev_lim, MELLANOX_IF_STARTED),
      .output = &mthca_limits_layout },
    { MELLANOX_COMMAND(INIT_HCA, init_hca, MELLANOX_IF_RUNNING),
      .input = &mthca_hca_layout },
    { MELLANOX_COMMAND(QUERY_HCA, query_hca, MELLANOX_IF_STARTED),
      .output = &mthca_hca_layout },
    {},
};

/*
 * A physical key reaches both host memory and the DDR. The DDR takes its BAR's
 * address, which no host memory can have.
 */
static void sys_en(RdmaAdapter *adapter, RdmaCall *call)
{
    Mthca *mthca = mthca_of(adapter);
    pcibus_t bar = mthca_has(mthca, MTHCA_CAP_DDR_BAR)
                       ? pci_get_bar_addr(PCI_DEVICE(adapter), MTHCA_DDR_BAR)
                       : PCI_BAR_UNMAPPED;

    mthca->hca.ddr.start = bar == PCI_BAR_UNMAPPED ? HIDDEN_DDR_START : bar;
    mthca->hca.ddr.size = MTHCA_DDR_SIZE - FIRMWARE_SIZE;
    adapter->firmware_state = MELLANOX_RUNNING;
}

static void sys_dis(RdmaAdapter *adapter, RdmaCall *call)
{
    adapter->firmware_state = MELLANOX_STOPPED;
}

static void query_tavor_fw(RdmaAdapter *adapter, RdmaCall *call)
{
    const MellanoxDdr *ddr = &mellanox_hca(adapter)->ddr;

    describe_firmware(adapter, call->output);
    rdma_set(call->output, mthca_tavor_firmware.start, ddr->start + ddr->size);
    rdma_set(call->output, mthca_tavor_firmware.end,
             ddr->start + MTHCA_DDR_SIZE - 1);
}

static void query_ddr(RdmaAdapter *adapter, RdmaCall *call)
{
    Mthca *mthca = mthca_of(adapter);
    uint64_t start = mthca->hca.ddr.start;

    rdma_set(call->output, mthca_ddr.start, start);
    rdma_set(call->output, mthca_ddr.end, start + MTHCA_DDR_SIZE - 1);
    rdma_set(call->output, mthca_ddr.hidden,
             !mthca_has(mthca, MTHCA_CAP_DDR_BAR));
}

static void query_tavor_adapter(RdmaAdapter *adapter, RdmaCall *call)
{
    mellanox_query_adapter(adapter, call);
    rdma_set(call->output, mthca_adapter.vendor_id, adapter->model->oui);
    rdma_set(call->output, mthca_adapter.device_id, adapter->model->device_id);
    rdma_set(call->output, mthca_adapter.revision, adapter->model->revision);
}

const RdmaCommand mthca_tavor_commands[] = {
    { MELLANOX_COMMAND(SYS_EN, sys_en, MELLANOX_IF_STOPPED) },
    { MELLANOX_COMMAND(SYS_DIS, sys_dis, MELLANOX_IF_RUNNING) },
    { MELLANOX_COMMAND(QUERY_FW, query_tavor_fw, MELLANOX_IF_STARTED),
      .output = &mthca_tavor_firmware_layout },
    { MELLANOX_COMMAND(QUERY_DDR, query_ddr, MELLANOX_IF_STARTED),
      .output = &mthca_ddr_layout },
    { MELLANOX_COMMAND(QUERY_ADAPTER, query_tavor_adapter, MELLANOX_IF_STARTED),
      .output = &mthca_adapter_layout },
    {},
};

static void query_memfree_fw(RdmaAdapter *adapter, RdmaCall *call)
{
    uint8_t *reply = call->output;

    describe_firmware(adapter, reply);
    rdma_set(reply, mthca_memfree_firmware.pages, MELLANOX_FIRMWARE_PAGES);
    rdma_set(reply, mthca_memfree_firmware.clear_interrupt_offset,
             MTHCA_CLEAR_INTERRUPT_OFFSET);
    rdma_set(reply, mthca_memfree_firmware.eq_arm_offset, MTHCA_EQ_ARM_OFFSET);
    rdma_set(reply, mthca_memfree_firmware.eq_consumed_offset,
             MTHCA_EQ_CONSUMED_OFFSET);
}

static void enable_lam(RdmaAdapter *adapter, RdmaCall *call)
{
    rdma_call_refuse(adapter, call, MELLANOX_LAM_NOT_PRE,
                     "the card has no memory of its own, which drivers expect");
}

const RdmaCommand mthca_memfree_commands[] = {
    { MELLANOX_COMMAND(QUERY_FW, query_memfree_fw, 0),
      .output = &mthca_memfree_firmware_layout },
    { MELLANOX_COMMAND(ENABLE_LAM, enable_lam, MELLANOX_IF_STOPPED) },
    {},
};
