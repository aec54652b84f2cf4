/*
 * The host command register, and the mailboxes that it points to.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mellanox.h"

#define HCR_WORD 4

const RdmaNamedValue mellanox_statuses[] = {
    { "OK", MELLANOX_OK },
    { "INTERNAL_ERR", MELLANOX_INTERNAL_ERR },
    { "BAD_OP", MELLANOX_BAD_OP },
    { "BAD_PARAM", MELLANOX_BAD_PARAM },
    { "BAD_SYS_STATE", MELLANOX_BAD_SYS_STATE },
    { "BAD_RESOURCE", MELLANOX_BAD_RESOURCE },
    { "RESOURCE_BUSY", MELLANOX_RESOURCE_BUSY },
    { "EXCEED_LIM", MELLANOX_EXCEED_LIM },
    { "BAD_RES_STATE", MELLANOX_BAD_RES_STATE },
    { "BAD_INDEX", MELLANOX_BAD_INDEX },
    { "BAD_NVMEM", MELLANOX_BAD_NVMEM },
    { "ICM_ERROR", MELLANOX_ICM_ERROR },
    { "BAD_QP_STATE", MELLANOX_BAD_QP_STATE },
    { "BAD_SEG_PARAM", MELLANOX_BAD_SEG_PARAM },
    { "REG_BOUND", MELLANOX_REG_BOUND },
    { "LAM_NOT_PRE", MELLANOX_LAM_NOT_PRE },
    { "BAD_PKT", MELLANOX_BAD_PKT },
    { "BAD_SIZE", MELLANOX_BAD_SIZE },
    {},
};

void mellanox_load_call(RdmaAdapter *adapter, RdmaCall *call)
{
    MellanoxHca *hca = mellanox_hca(adapter);
    const RdmaLayout *layout = call->input_layout;
    uint64_t mailbox = mellanox_in_param(call);

    if (hca->refuses_commands) {
        rdma_call_refuse(adapter, call, MELLANOX_INTERNAL_ERR,
                         "the firmware has failed and needs a reset");
        return;
    }
    rdma_call_check_reserved(adapter, call, &mellanox_hcr_layout,
                             call->arguments);
    if (!layout) {
        return;
    }
    if (!rdma_dma_read(adapter, mailbox, call->input, layout->size)) {
        rdma_call_refuse(adapter, call, MELLANOX_BAD_PARAM,
                         "the input mailbox at 0x%" PRIx64 " cannot be read",
                         mailbox);
    } else {
        rdma_call_check_reserved(adapter, call, layout, call->input);
    }
}

static void post_command_event(MellanoxHca *hca)
{
    uint8_t eqe[mellanox_eqe_size] = {};

    rdma_set(eqe, mellanox_eqe.type, MELLANOX_EVENT_COMMAND);
    rdma_set(eqe, mellanox_command_eqe.token,
             rdma_get(hca->hcr, mellanox_hcr.token));
    rdma_set(eqe, mellanox_command_eqe.status,
             rdma_get(hca->hcr, mellanox_hcr.status));
    rdma_set(eqe, mellanox_command_eqe.out_param,
             rdma_get(hca->hcr, mellanox_hcr.out_param));
    mellanox_post_event(hca, &mellanox_command_eqe_layout, eqe);
}

void mellanox_finish_call(RdmaAdapter *adapter, RdmaCall *call)
{
    MellanoxHca *hca = mellanox_hca(adapter);
    uint64_t out_param = rdma_get(call->arguments, mellanox_hcr.out_param);

    if (call->status == MELLANOX_OK && call->output_layout &&
        !rdma_dma_write(adapter, out_param, call->output,
                        call->output_layout->size)) {
        rdma_call_refuse(
            adapter, call, MELLANOX_BAD_PARAM,
            "the output mailbox at 0x%" PRIx64 " cannot be written", out_param);
    }
    rdma_set(hca->hcr, mellanox_hcr.out_param, out_param);
    rdma_set(hca->hcr, mellanox_hcr.status, call->status);
    rdma_set(hca->hcr, mellanox_hcr.go, false);
    if (rdma_get(hca->hcr, mellanox_hcr.event)) {
        post_command_event(hca);
    }
}

uint64_t mellanox_hcr_read(MellanoxHca *hca, hwaddr offset, unsigned size)
{
    uint8_t bytes[sizeof(uint64_t)] = {};

    memcpy(bytes, hca->hcr + offset, MIN(size, sizeof(hca->hcr) - offset));
    return ldq_le_p(bytes);
}

void mellanox_hcr_write(MellanoxHca *hca, hwaddr offset, uint64_t value,
                        unsigned size)
{
    /* The hardware ignores anything but whole words. */
    if (size % HCR_WORD || offset % HCR_WORD ||
        offset + size > sizeof(hca->hcr)) {
        return;
    }
    if (rdma_get(hca->hcr, mellanox_hcr.go)) {
        rdma_report_rule(&hca->adapter.host, RDMA_RULE_WRONG_STATE, RDMA_NO_QP,
                         "the command register was written while command 0x%x "
                         "still had its go bit set",
                         hca->call.opcode);
        return;
    }
    stn_le_p(hca->hcr + offset, size, value);
    if (rdma_get(hca->hcr, mellanox_hcr.go)) {
        hca->call.opcode = rdma_get(hca->hcr, mellanox_hcr.opcode);
        memcpy(hca->call.arguments, hca->hcr, sizeof(hca->hcr));
        rdma_call_execute(&hca->adapter, &hca->call);
    }
}
