/*
 * The commands that start and stop the function, and its PDs and UARs.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mlx5/core.h"

/* The interface step: only the newer commands for shared queues exist. */
#define ISSI 1

/* The state changes first, so that a port that closes raises no event. */
static void close_parts(Mlx5 *mlx5, Mlx5FirmwareState state)
{
    mlx5->adapter.firmware_state = state;
    for (const Mlx5Part *const *part = mlx5_parts; *part; part++) {
        if ((*part)->close) {
            (*part)->close(mlx5);
        }
    }
    mlx5_destroy_all(mlx5);
    memset(&mlx5->state, 0, sizeof(mlx5->state));
    mlx5->adapter.engine.counters = (RdmaEngineCounters){};
    mlx5->firmware->awaits_pages = false;
}

void mlx5_disable(Mlx5 *mlx5)
{
    close_parts(mlx5, MLX5_DISABLED);
    g_tree_unref(mlx5->firmware->pages);
    mlx5->firmware->pages = mlx5_new_page_set();
    mlx5->firmware->issi = 0;
    mlx5->current = mlx5->maximum;
}

static bool check_function(RdmaAdapter *adapter, RdmaCall *call)
{
    return rdma_call_check_range(adapter, call, "the function",
                                 mlx5_number(call), 0, 0);
}

static void enable_hca(RdmaAdapter *adapter, RdmaCall *call)
{
    if (check_function(adapter, call)) {
        adapter->firmware_state = MLX5_ENABLED;
    }
}

static void disable_hca(RdmaAdapter *adapter, RdmaCall *call)
{
    Mlx5 *mlx5 = mlx5_of(adapter);
    unsigned pages = g_tree_nnodes(mlx5->firmware->pages);

    if (!check_function(adapter, call)) {
        return;
    }
    if (pages) {
        rdma_report_rule(&adapter->host, RDMA_RULE_LEAKED_OBJECT, RDMA_NO_QP,
                         "DISABLE_HCA: the firmware still has %u pages", pages);
    }
    mlx5_disable(mlx5);
}

static void query_issi(RdmaAdapter *adapter, RdmaCall *call)
{
    rdma_set(call->output, mlx5_issi.current, mlx5_of(adapter)->firmware->issi);
    rdma_set(call->output, mlx5_issi.supported, BIT(ISSI));
}

static void set_issi(RdmaAdapter *adapter, RdmaCall *call)
{
    if (rdma_call_check_range(adapter, call, "the ISSI", mlx5_number(call),
                              ISSI, ISSI)) {
        mlx5_of(adapter)->firmware->issi = ISSI;
    }
}

static void init_hca(RdmaAdapter *adapter, RdmaCall *call)
{
    Mlx5 *mlx5 = mlx5_of(adapter);

    if (mlx5->firmware->issi != ISSI) {
        rdma_call_refuse(adapter, call, MLX5_BAD_SYS_STATE,
                         "SET_ISSI has not chosen interface step %d", ISSI);
        return;
    }
    if (!mlx5_check_pages(mlx5, call)) {
        return;
    }
    adapter->firmware_state = MLX5_OPEN;
    for (const Mlx5Part *const *part = mlx5_parts; *part; part++) {
        if ((*part)->open) {
            (*part)->open(mlx5);
        }
    }
}

/* A driver that uses force is about to vanish, and takes back nothing. */
static void teardown_hca(RdmaAdapter *adapter, RdmaCall *call)
{
    Mlx5 *mlx5 = mlx5_of(adapter);

    if (!rdma_call_check_range(adapter, call, "the profile", mlx5_number(call),
                               0, MLX5_TEARDOWN_BY_FORCE)) {
        return;
    }
    if (mlx5_number(call) == MLX5_TEARDOWN_BY_FORCE) {
        mlx5_disable(mlx5);
    } else {
        mlx5_report_leaks(mlx5);
        close_parts(mlx5, MLX5_ENABLED);
    }
    rdma_adapter_set_port_open(adapter, MLX5_PORT, false);
}

static void query_adapter(RdmaAdapter *adapter, RdmaCall *call)
{
    rdma_set(call->output, mlx5_adapter.oui, adapter->model->oui);
    rdma_set(call->output, mlx5_adapter.vendor, adapter->model->vendor_id);
    snprintf((char *)call->output + mlx5_adapter.board_id.offset,
             mlx5_adapter.board_id.size, "SIM_%s", adapter->model->name);
}

static void nop(RdmaAdapter *adapter, RdmaCall *call)
{
}

static void alloc_pd(RdmaAdapter *adapter, RdmaCall *call)
{
    mlx5_create(mlx5_of(adapter), call, MLX5_PD, sizeof(Mlx5Object));
}

static gboolean is_valid_in(void *index, void *value, void *pd)
{
    const RdmaKey *key = value;

    return !key->free && key->pd == GPOINTER_TO_UINT(pd);
}

/* Keys move between PDs, and so hold none. */
static void dealloc_pd(RdmaAdapter *adapter, RdmaCall *call)
{
    uint32_t pd = mlx5_number(call);
    const RdmaKey *key = g_hash_table_find(adapter->engine.keys, is_valid_in,
                                           GUINT_TO_POINTER(pd));

    mlx5_destroy_named(mlx5_of(adapter), call, MLX5_PD);
    if (key && !call->status) {
        rdma_report_rule(
            &adapter->host, RDMA_RULE_USE_AFTER_TEARDOWN, RDMA_NO_QP,
            "DEALLOC_PD: key 0x%x is still valid in PD 0x%x", key->value, pd);
    }
}

static void alloc_uar(RdmaAdapter *adapter, RdmaCall *call)
{
    mlx5_create(mlx5_of(adapter), call, MLX5_UAR, sizeof(Mlx5Object));
}

static void dealloc_uar(RdmaAdapter *adapter, RdmaCall *call)
{
    mlx5_destroy_named(mlx5_of(adapter), call, MLX5_UAR);
}

const RdmaCommand mlx5_firmware_commands[] = {
    { MLX5_COMMAND_IF(ENABLE_HCA, enable_hca,
                      MLX5_IF_DISABLED | MLX5_IF_ENABLED) },
    { MLX5_COMMAND_IF(DISABLE_HCA, disable_hca, MLX5_IF_ENABLED) },
    { MLX5_COMMAND_IF(QUERY_ISSI, query_issi, MLX5_IF_STARTED),
      .output = &mlx5_issi_layout },
    { MLX5_COMMAND_IF(SET_ISSI, set_issi, MLX5_IF_ENABLED) },
    { MLX5_COMMAND_IF(INIT_HCA, init_hca, MLX5_IF_ENABLED) },
    { MLX5_COMMAND(TEARDOWN_HCA, teardown_hca) },
    { MLX5_COMMAND_IF(QUERY_ADAPTER, query_adapter, MLX5_IF_STARTED),
      .output = &mlx5_adapter_layout },
    { MLX5_COMMAND_IF(NOP, nop, 0) },
    { MLX5_COMMAND(ALLOC_PD, alloc_pd), .output = &mlx5_created_layout },
    { MLX5_COMMAND(DEALLOC_PD, dealloc_pd) },
    { MLX5_COMMAND(ALLOC_UAR, alloc_uar), .output = &mlx5_created_layout },
    { MLX5_COMMAND(DEALLOC_UAR, dealloc_uar) },
    {},
};
