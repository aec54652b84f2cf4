/*
 * What the device advertises of QPs, keys and shared receive queues.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mlx5/rdma.h"

#define GENERAL(name) mlx5_general_caps.name
#define ATOMIC(name)  mlx5_atomic_caps.name

#define LOG_MAX_REGION 64

/* The original value reaches the requester in the host's byte order. */
#define HOST_ORDER        1
#define SWAP_AND_ADD      0x3
#define EIGHT_BYTE_ATOMIC 0x8

static const struct {
    const RdmaField *field;
    unsigned value;
} constants[] = {
    { &GENERAL(rc), true },
    { &GENERAL(uc), true },
    { &GENERAL(ud), true },
    { &GENERAL(xrc), true },
    { &GENERAL(log_max_qp_sz), MLX5_LOG_MAX_WQ_SIZE },
    { &GENERAL(log_max_srq_sz), MLX5_LOG_MAX_WQ_SIZE },
    { &GENERAL(max_wqe_sz_sq), MLX5_MAX_SEND_WQE },
    { &GENERAL(max_wqe_sz_rq), MELLANOX_MAX_RECEIVE_STRIDE },
    { &GENERAL(log_max_ra_req_qp), MLX5_LOG_MAX_READS },
    { &GENERAL(log_max_ra_res_qp), MLX5_LOG_MAX_READS },
    { &GENERAL(log_max_mrw_sz), LOG_MAX_REGION },
    { &GENERAL(log_max_klm_list_size), MLX5_LOG_MAX_PIECES },
    { &GENERAL(max_indirection), RDMA_MAX_INDIRECTION },
    { &GENERAL(umr_extended_translation_offset), true },
    { &GENERAL(log_max_mcg), MLX5_LOG_MAX_GROUPS },
    { &GENERAL(max_qp_mcg), MLX5_GROUP_MEMBERS },
    { &GENERAL(block_lb_mc), true },
    { &GENERAL(out_of_seq_cnt), true },
    { &GENERAL(retransmission_q_counters), true },
    { &GENERAL(enhanced_error_q_counters), true },
    { &GENERAL(rts2rts_qp_counters_set_id), true },
};

static void describe(Mlx5 *mlx5, Mlx5Capabilities *capabilities)
{
    uint8_t *general = capabilities->pages[MLX5_PAGE_GENERAL];
    uint8_t *atomic = capabilities->pages[MLX5_PAGE_ATOMIC];

    for (size_t i = 0; i < ARRAY_SIZE(constants); i++) {
        rdma_set(general, *constants[i].field, constants[i].value);
    }
    rdma_set(general, GENERAL(log_max_mkey), mlx5_log_max(MLX5_MKEY));
    rdma_set(general, GENERAL(log_max_srq), mlx5_log_max(MLX5_XRC_SRQ));
    rdma_set(general, GENERAL(log_max_rmp), mlx5_log_max(MLX5_RMP));
    rdma_set(general, GENERAL(log_max_xrcd), mlx5_log_max(MLX5_XRCD));
    rdma_set(general, GENERAL(max_qp_cnt),
             BIT(mlx5_log_max(MLX5_Q_COUNTER)) - 1);
    rdma_set(general, GENERAL(imaicl), !!(mlx5->features & MLX5_HAS_WINDOWS));
    rdma_set(general, GENERAL(apm), !mlx5_is_ethernet(mlx5));
    rdma_set(general, GENERAL(compact_address_vector), !mlx5_is_ethernet(mlx5));
    if (mlx5->features & MLX5_HAS_ATOMICS) {
        rdma_set(general, GENERAL(atomic), true);
        rdma_set(atomic, ATOMIC(supported_atomic_req_8b_endianness_mode_1),
                 true);
        rdma_set(atomic, ATOMIC(atomic_operations), SWAP_AND_ADD);
        rdma_set(atomic, ATOMIC(atomic_size_qp), EIGHT_BYTE_ATOMIC);
    }
}

bool mlx5_has_atomics(Mlx5 *mlx5)
{
    return rdma_get(mlx5->current.pages[MLX5_PAGE_ATOMIC],
                    ATOMIC(atomic_req_8b_endianness_mode)) == HOST_ORDER;
}

static void open_part(Mlx5 *mlx5)
{
    mlx5->adapter.engine.key_index_mask = UINT32_MAX
                                          << MELLANOX_KEY_INDEX_SHIFT;
}

static void close_part(Mlx5 *mlx5)
{
    g_clear_pointer(&mlx5->state.groups, g_hash_table_unref);
}

const Mlx5Part mlx5_rdma_part = {
    .describe = describe,
    .open = open_part,
    .close = close_part,
};
