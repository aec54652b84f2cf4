/*
 * The maximum capabilities, and the current ones that the driver chooses.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mlx5/core.h"

#define GENERAL(name) mlx5_general_caps.name

#define LOG_MIB 20

/* A field that SET_HCA_CAP changes, and the field that gives its maximum. */
static const struct {
    Mlx5CapabilityPage page;
    const RdmaField *field;
    const RdmaField *limit;
} settings[] = {
    { MLX5_PAGE_GENERAL, &GENERAL(log_max_qp), &GENERAL(log_max_qp) },
    { MLX5_PAGE_GENERAL, &GENERAL(pkey_table_size), &GENERAL(pkey_table_size) },
    { MLX5_PAGE_GENERAL, &GENERAL(cmdif_checksum), &GENERAL(cmdif_checksum) },
    { MLX5_PAGE_GENERAL, &GENERAL(log_uar_page_sz), &GENERAL(log_uar_page_sz) },
    { MLX5_PAGE_GENERAL, &GENERAL(log_max_current_uc_list),
      &GENERAL(log_max_current_uc_list) },
    { MLX5_PAGE_ATOMIC, &mlx5_atomic_caps.atomic_req_8b_endianness_mode,
      &mlx5_atomic_caps.supported_atomic_req_8b_endianness_mode_1 },
};

static void describe(Mlx5 *mlx5, Mlx5Capabilities *capabilities)
{
    uint8_t *page = capabilities->pages[MLX5_PAGE_GENERAL];

    rdma_set(page, GENERAL(log_max_qp), mlx5_log_max(MLX5_QP));
    rdma_set(page, GENERAL(log_max_cq), mlx5_log_max(MLX5_CQ));
    rdma_set(page, GENERAL(log_max_eq), mlx5_log_max(MLX5_EQ));
    rdma_set(page, GENERAL(log_max_pd), mlx5_log_max(MLX5_PD));
    rdma_set(page, GENERAL(log_max_cq_sz), MLX5_LOG_MAX_RING_SIZE);
    rdma_set(page, GENERAL(log_max_eq_sz), MLX5_LOG_MAX_RING_SIZE);
    rdma_set(page, GENERAL(log_max_msg), MLX5_LOG_MAX_MESSAGE);
    rdma_set(page, GENERAL(log_pg_sz), MELLANOX_PAGE_SHIFT);
    rdma_set(page, GENERAL(uar_sz),
             MLX5_LOG_UARS + MELLANOX_PAGE_SHIFT - LOG_MIB);
    rdma_set(page, GENERAL(log_bf_reg_size), MLX5_LOG_SEND_REGISTER);
    rdma_set(page, GENERAL(force_teardown), true);
    rdma_set(page, GENERAL(cqe_version), 1);
    rdma_set(page, GENERAL(cq_oi), true);
    rdma_set(page, GENERAL(cq_resize), !!(mlx5->features & MLX5_HAS_CQ_RESIZE));
    rdma_set(page, GENERAL(cq_period_mode_modify),
             !!(mlx5->features & MLX5_HAS_CQ_MODERATION));
    rdma_set(page, GENERAL(cq_moderation),
             !!(mlx5->features & MLX5_HAS_CQ_MODERATION));
    rdma_set(page, GENERAL(device_frequency_khz), MLX5_CLOCK_KHZ);
    rdma_set(page, GENERAL(device_frequency_mhz), MLX5_CLOCK_KHZ / 1000);
}

const Mlx5Part mlx5_core_part = { .describe = describe };

void mlx5_gather_capabilities(Mlx5 *mlx5)
{
    for (const Mlx5Part *const *part = mlx5_parts; *part; part++) {
        if ((*part)->describe) {
            (*part)->describe(mlx5, &mlx5->maximum);
        }
    }
}

/* The modifier's lowest bit chooses the current values. */
static unsigned page_of(const RdmaCall *call)
{
    return mlx5_op_mod(call) >> 1;
}

static const RdmaLayout *layout_of(const RdmaCall *call)
{
    return page_of(call) < MLX5_PAGE_COUNT
               ? mlx5_capability_layouts[page_of(call)]
               : NULL;
}

static bool check_page(RdmaAdapter *adapter, RdmaCall *call)
{
    if (!layout_of(call)) {
        rdma_call_refuse(adapter, call, MLX5_BAD_PARAM,
                         "there are no capabilities of type 0x%x",
                         page_of(call));
    }
    return layout_of(call);
}

static void choose_query_layouts(RdmaCall *call)
{
    call->output_layout = layout_of(call);
}

static void query_hca_cap(RdmaAdapter *adapter, RdmaCall *call)
{
    Mlx5 *mlx5 = mlx5_of(adapter);
    const Mlx5Capabilities *capabilities =
        mlx5_op_mod(call) & 1 ? &mlx5->current : &mlx5->maximum;

    if (check_page(adapter, call)) {
        memcpy(call->output, capabilities->pages[page_of(call)],
               sizeof(call->output));
    }
}

static void choose_set_layouts(RdmaCall *call)
{
    call->input_layout = layout_of(call);
}

/* What cannot be set is ignored: Linux passes zeros for some of it. */
static void set_hca_cap(RdmaAdapter *adapter, RdmaCall *call)
{
    Mlx5 *mlx5 = mlx5_of(adapter);
    unsigned page = page_of(call);
    uint8_t chosen[RDMA_CALL_MAILBOX];

    if (!check_page(adapter, call)) {
        return;
    }
    memcpy(chosen, mlx5->current.pages[page], sizeof(chosen));
    for (size_t i = 0; i < ARRAY_SIZE(settings); i++) {
        RdmaField field = *settings[i].field;

        if (settings[i].page != page) {
            continue;
        }
        if (!rdma_call_check_field(
                adapter, call, field, 0,
                rdma_get(mlx5->maximum.pages[page], *settings[i].limit))) {
            return;
        }
        rdma_set(chosen, field, rdma_get(call->input, field));
    }
    memcpy(mlx5->current.pages[page], chosen, sizeof(chosen));
}

const RdmaCommand mlx5_capability_commands[] = {
    { MLX5_COMMAND_IF(QUERY_HCA_CAP, query_hca_cap, MLX5_IF_STARTED),
      .choose_layouts = choose_query_layouts },
    { MLX5_COMMAND_IF(SET_HCA_CAP, set_hca_cap, MLX5_IF_ENABLED),
      .choose_layouts = choose_set_layouts },
    {},
};
