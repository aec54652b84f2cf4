/*
 * HWRM commands that describe the firmware and the card.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/bnxt/function.h"

#define CHIP_REVISION      1
#define DEFAULT_TIMEOUT_MS 500
#define MAX_TIMEOUT_S      40

static const RdmaFirmwareVersion interface_version = { 1, 10, 2 };

/* Each of its three numbers gets a third of the field. */
static void set_version(uint8_t *output, RdmaField field,
                        const RdmaFirmwareVersion *version)
{
    const uint16_t numbers[] = { version->major, version->minor,
                                 version->patch };
    size_t width = field.size / ARRAY_SIZE(numbers);

    for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
        stn_le_p(output + field.offset + i * width, width, numbers[i]);
    }
}

static void set_package(uint8_t *output, RdmaField field,
                        const RdmaFirmwareVersion *version)
{
    g_snprintf((char *)output + field.offset, field.size, "%u.%u.%u.0",
               version->major, version->minor, version->patch);
}

static void get_version(RdmaAdapter *adapter, RdmaCall *call)
{
    const RdmaFirmwareVersion *version = &adapter->firmware_version;
    uint8_t *output = call->output;

    set_version(output, hwrm_version.interface_8b, &interface_version);
    set_version(output, hwrm_version.interface, &interface_version);
    set_version(output, hwrm_version.firmware_8b, version);
    set_version(output, hwrm_version.firmware, version);
    set_version(output, hwrm_version.roce_8b, version);
    set_version(output, hwrm_version.roce, version);
    set_package(output, hwrm_version.package, version);
    rdma_set(output, hwrm_version.has_wide_versions, true);
    rdma_set(output, hwrm_version.short_supported, true);
    rdma_set(output, hwrm_version.short_required, true);
    rdma_set(output, hwrm_version.chip, adapter->model->device_id);
    rdma_set(output, hwrm_version.chip_revision, CHIP_REVISION);
    rdma_set(output, hwrm_version.max_mailbox, HWRM_MAILBOX_SIZE);
    rdma_set(output, hwrm_version.max_request, HWRM_MAX_REQUEST);
    rdma_set(output, hwrm_version.max_response, HWRM_MAX_RESPONSE);
    rdma_set(output, hwrm_version.timeout_ms, DEFAULT_TIMEOUT_MS);
    rdma_set(output, hwrm_version.max_timeout_s, MAX_TIMEOUT_S);
    rdma_set(output, hwrm_version.always_1, 1);
}

static void describe_flash(RdmaAdapter *adapter, RdmaCall *call)
{
    const RdmaFirmwareVersion *version = &adapter->firmware_version;

    rdma_set(call->output, hwrm_nvm_info.has_versions, true);
    set_package(call->output, hwrm_nvm_info.package, version);
    set_version(call->output, hwrm_nvm_info.firmware, version);
    set_version(call->output, hwrm_nvm_info.roce, version);
}

/* One lossy queue, number 0, serves all priorities. */
static void list_queues(RdmaAdapter *adapter, RdmaCall *call)
{
    rdma_set(call->output, hwrm_queues.count, 1);
}

static void run_tests(RdmaAdapter *adapter, RdmaCall *call)
{
    if (rdma_get(call->input, hwrm_run_tests.tests)) {
        rdma_call_refuse(adapter, call, HWRM_INVALID_PARAMS,
                         "the firmware lists no test of its own");
    }
}

/* The answer is all zeros, or lies in the completion that the caller names. */
static void acknowledge(RdmaAdapter *adapter, RdmaCall *call)
{
}

/* Drivers try these, and do without. */
static void decline(RdmaAdapter *adapter, RdmaCall *call)
{
    rdma_call_refuse(adapter, call, HWRM_NOT_SUPPORTED,
                     "the model lacks this optional feature");
}

const RdmaCommand bnxt_firmware_commands[] = {
    { BNXT_ROW(VER_GET), get_version, .output = &hwrm_version_layout },
    { BNXT_ROW(NVM_GET_DEV_INFO), describe_flash,
      .output = &hwrm_nvm_info_layout },
    { BNXT_ROW(FW_SET_TIME), acknowledge },
    { BNXT_ROW(QUEUE_QPORTCFG), list_queues, .output = &hwrm_queues_layout },
    { BNXT_ROW(QUEUE_PRI2COS_QCFG), acknowledge,
      .output = &hwrm_priorities_layout },
    { BNXT_ROW(PORT_LED_QCAPS), acknowledge, .output = &hwrm_leds_layout },
    { BNXT_ROW(SELFTEST_QLIST), acknowledge, .output = &hwrm_tests_layout },
    { BNXT_ROW(SELFTEST_EXEC), run_tests, .input = &hwrm_run_tests_layout },
    { BNXT_ROW(SELFTEST_IRQ), acknowledge },
    { BNXT_ROW(FUNC_BACKING_STORE_QCAPS), decline },
    { BNXT_ROW(QUEUE_DSCP_QCAPS), decline },
    { BNXT_ROW(QUEUE_PFCWD_TIMEOUT_QCAPS), decline },
    { BNXT_ROW(TEMP_MONITOR_QUERY), decline },
    { BNXT_ROW(NVM_GET_VARIABLE), decline },
    {},
};
