/*
 * The firmware's life, from RUN_FW to CLOSE_HCA and a reset.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mellanox.h"

const RdmaNamedValue mellanox_firmware_states[] = {
    { "stopped", MELLANOX_STOPPED },
    { "running", MELLANOX_RUNNING },
    { "open", MELLANOX_OPEN },
    {},
};

void mellanox_init(MellanoxHca *hca, const MellanoxFamily *family)
{
    hca->family = family;
    hca->icm = g_hash_table_new(NULL, NULL);
}

void mellanox_finalize(MellanoxHca *hca)
{
    g_hash_table_destroy(hca->icm);
}

void mellanox_open(MellanoxHca *hca)
{
    mellanox_open_tables(hca);
    hca->adapter.firmware_state = MELLANOX_OPEN;
}

static void drop_objects(MellanoxHca *hca)
{
    hca->mapped_events = 0;
    mellanox_close_tables(hca);
}

void mellanox_reset(MellanoxHca *hca)
{
    drop_objects(hca);
    g_hash_table_remove_all(hca->icm);
    memset(hca->hcr, 0, sizeof(hca->hcr));
    memset(hca->port_active, 0, sizeof(hca->port_active));
    hca->ddr.size = 0;
    hca->firmware_pages = 0;
    hca->auxiliary_pages = 0;
    hca->auxiliary_pages_needed = 0;
    hca->refuses_commands = false;
}

static void run_fw(RdmaAdapter *adapter, RdmaCall *call)
{
    MellanoxHca *hca = mellanox_hca(adapter);

    if (hca->firmware_pages < MELLANOX_FIRMWARE_PAGES) {
        rdma_call_refuse_misuse(
            &hca->adapter, call, MELLANOX_BAD_SYS_STATE, RDMA_RULE_WRONG_STATE,
            "MAP_FA gave %" PRIu64 " of the %u pages needed",
            hca->firmware_pages, MELLANOX_FIRMWARE_PAGES);
        return;
    }
    adapter->firmware_state = MELLANOX_RUNNING;
}

static void close_hca(RdmaAdapter *adapter, RdmaCall *call)
{
    MellanoxHca *hca = mellanox_hca(adapter);
    bool panic = mellanox_op_modifier(call);

    if (!panic) {
        mellanox_report_leaks(hca);
    }
    drop_objects(hca);
    for (unsigned port = 1; port <= adapter->port_count; port++) {
        rdma_adapter_set_port_open(adapter, port, false);
    }
    adapter->firmware_state = MELLANOX_RUNNING;
}

void mellanox_query_adapter(RdmaAdapter *adapter, RdmaCall *call)
{
    char board_id[16] = {};

    snprintf(board_id, sizeof(board_id), "SIM_%s", adapter->model->name);
    /* The firmware hands out text with each word's bytes reversed. */
    for (size_t i = 0; i < sizeof(board_id); i += sizeof(uint32_t)) {
        stl_be_p(board_id + i, ldl_le_p(board_id + i));
    }
    rdma_set_bytes(call->output, mellanox_adapter.board_id, board_id);
}

static void nop(RdmaAdapter *adapter, RdmaCall *call)
{
}

const RdmaCommand mellanox_firmware_commands[] = {
    { MELLANOX_COMMAND(RUN_FW, run_fw, MELLANOX_IF_STOPPED) },
    { MELLANOX_COMMAND(CLOSE_HCA, close_hca, MELLANOX_IF_OPEN) },
    { MELLANOX_COMMAND(QUERY_ADAPTER, mellanox_query_adapter,
                       MELLANOX_IF_STARTED),
      .output = &mellanox_adapter_layout },
    { MELLANOX_COMMAND(NOP, nop, 0) },
    {},
};
