/*
 * The health of the firmware: its registers, its death and its restarts.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/bnxt/function.h"

/* A window onto the chip's own addresses, where a signpost lies. */
#define WINDOW_SELECTOR    0x408
#define WINDOW             0x3000
#define SIGNPOST_PAGE      0x3100000
#define SIGNPOST           (WINDOW + 0x1f0)
#define SIGNPOST_TARGET    (SIGNPOST + 4)
#define SIGNPOST_SIGNATURE 0x48435301

/* In the low bits of a register's address. */
#define IN_REGISTER_BAR 2

/* In tenths of a second. */
#define POLLING_PERIOD 10
#define SHORT_WAIT     2
#define LONG_WAIT      300
#define TENTH          (100 * RDMA_MS)

/* The data of events. */
#define WATCH_AS_MASTER   0x3
#define RESET_REQUESTED   0x102
#define RESET_TO_ACTIVATE 0x502

uint32_t bnxt_read_health(Bnxt *bnxt, hwaddr offset)
{
    BnxtFunction *function = bnxt->function;
    bool at_signpost = function->state.window == SIGNPOST_PAGE;
    bool failed = bnxt->adapter.engine.dead;

    /* After a silent stop too, a driver that sees this frees its rings. */
    if (failed) {
        bnxt_fail(&bnxt->adapter);
    }
    switch (offset) {
    case BNXT_STATUS_REGISTER:
        return failed && !bnxt->adapter.unresponsive ? BNXT_STATUS_CRASHED
                                                     : BNXT_STATUS_HEALTHY;
    case BNXT_HEARTBEAT_REGISTER:
        /* By the read, so that no two polls can come too close together. */
        function->heartbeats += !failed;
        return function->heartbeats;
    case BNXT_RESET_COUNT_REGISTER:
        return function->restarts;
    case SIGNPOST:
        return at_signpost ? SIGNPOST_SIGNATURE : 0;
    case SIGNPOST_TARGET:
        return at_signpost ? BNXT_STATUS_REGISTER | IN_REGISTER_BAR : 0;
    default:
        return 0;
    }
}

void bnxt_write_health(Bnxt *bnxt, hwaddr offset, uint32_t value)
{
    if (offset == WINDOW_SELECTOR) {
        bnxt->function->state.window = value;
    } else if (offset == BNXT_RESET_REGISTER && value == BNXT_RESET_REQUEST &&
               bnxt->capabilities & BNXT_CAP_RECOVERY) {
        bnxt_restart_firmware(bnxt);
    }
}

void bnxt_restart_firmware(Bnxt *bnxt)
{
    rdma_adapter_reset(&bnxt->adapter);
    bnxt->function->restarts++;
    bnxt->function->state.restarted = true;
}

static void restart_unaided(RdmaTimer *timer)
{
    bnxt_restart_firmware(
        container_of(timer, BnxtFunction, restart_timer)->bnxt);
}

void bnxt_init_health(Bnxt *bnxt)
{
    rdma_timer_init(&bnxt->function->restart_timer, &bnxt->adapter.host,
                    restart_unaided);
}

/* Drivers watch only while their interface is up, and so has an event ring. */
static bool is_watched(Bnxt *bnxt)
{
    return bnxt->capabilities & BNXT_CAP_RECOVERY &&
           bnxt->function->state.driver_recovers &&
           bnxt_has_nq(bnxt, bnxt->function->state.event_ring);
}

void bnxt_appoint_watcher(Bnxt *bnxt)
{
    uint8_t entry[bnxt_event_size] = { 0 };

    if (is_watched(bnxt)) {
        rdma_set(entry, bnxt_event.data, WATCH_AS_MASTER);
        bnxt_post_event(bnxt, BNXT_EVENT_RECOVERY, entry);
    }
}

void bnxt_fail(RdmaAdapter *adapter)
{
    Bnxt *bnxt = bnxt_of(adapter);
    BnxtFunction *function = bnxt->function;

    if (bnxt_has_failed(bnxt)) {
        return;
    }
    /* A watcher gets the first chance to reset the chip. */
    if (bnxt->capabilities & BNXT_CAP_RECOVERY) {
        rdma_timer_start(&function->restart_timer,
                         (is_watched(bnxt) ? LONG_WAIT : POLLING_PERIOD) *
                             TENTH);
    }
    adapter->firmware_state = BNXT_FAILED;
    bnxt_roce_reset(bnxt);
    bnxt_destroy_all(bnxt);
}

static bool can_recover(Bnxt *bnxt, RdmaCall *call)
{
    if (!(bnxt->capabilities & BNXT_CAP_RECOVERY)) {
        rdma_call_refuse(&bnxt->adapter, call, HWRM_NOT_SUPPORTED,
                         "caps-off= has taken recovery away");
    }
    return !call->status;
}

static void describe_recovery(RdmaAdapter *adapter, RdmaCall *call)
{
    uint8_t *output = call->output;

    if (!can_recover(bnxt_of(adapter), call)) {
        return;
    }
    rdma_set(output, hwrm_recovery.by_host, true);
    rdma_set(output, hwrm_recovery.polling_period, POLLING_PERIOD);
    rdma_set(output, hwrm_recovery.master_wait, SHORT_WAIT);
    rdma_set(output, hwrm_recovery.others_wait, LONG_WAIT);
    rdma_set(output, hwrm_recovery.wait_after_reset, SHORT_WAIT);
    rdma_set(output, hwrm_recovery.bailout, LONG_WAIT);
    rdma_set(output, hwrm_recovery.status_register,
             BNXT_STATUS_REGISTER | IN_REGISTER_BAR);
    rdma_set(output, hwrm_recovery.heartbeat_register,
             BNXT_HEARTBEAT_REGISTER | IN_REGISTER_BAR);
    rdma_set(output, hwrm_recovery.reset_count_register,
             BNXT_RESET_COUNT_REGISTER | IN_REGISTER_BAR);
    rdma_set(output, hwrm_recovery.resetting_register,
             BNXT_RESETTING_REGISTER | IN_REGISTER_BAR);
    rdma_set(output, hwrm_recovery.resetting_mask, 1);
    rdma_set(output, hwrm_recovery.reset_steps, 1);
    rdma_set(output, hwrm_recovery.reset_register,
             BNXT_RESET_REGISTER | IN_REGISTER_BAR);
    rdma_set(output, hwrm_recovery.reset_value, BNXT_RESET_REQUEST);
}

static bool announce_restart(Bnxt *bnxt, bool activates)
{
    uint8_t entry[bnxt_event_size] = { 0 };

    rdma_set(entry, bnxt_event.status, BNXT_STATUS_HEALTHY);
    rdma_set(entry, bnxt_event.least_wait, SHORT_WAIT);
    rdma_set(entry, bnxt_event.most_wait, LONG_WAIT);
    rdma_set(entry, bnxt_event.data,
             activates ? RESET_TO_ACTIVATE : RESET_REQUESTED);
    return bnxt->function->state.driver_follows_resets &&
           bnxt_post_event(bnxt, BNXT_EVENT_RESET, entry);
}

/* A driver that is told gets time to unregister. */
static void reset_firmware(RdmaAdapter *adapter, RdmaCall *call)
{
    Bnxt *bnxt = bnxt_of(adapter);
    const uint8_t *input = call->input;

    if (!can_recover(bnxt, call)) {
        return;
    }
    if (rdma_get(input, hwrm_reset.processor) != HWRM_PROCESSOR_CHIP) {
        rdma_call_refuse(adapter, call, HWRM_NOT_SUPPORTED,
                         "only the whole chip, processor %u, can be reset",
                         HWRM_PROCESSOR_CHIP);
        return;
    }
    rdma_set(call->output, hwrm_reset_reply.when,
             rdma_get(input, hwrm_reset.when));
    if (rdma_get(input, hwrm_reset.graceful) &&
        announce_restart(bnxt, rdma_get(input, hwrm_reset.activate))) {
        bnxt->function->state.restart_announced = true;
        rdma_timer_start(&bnxt->function->restart_timer, LONG_WAIT * TENTH);
    } else {
        bnxt_restart_firmware(bnxt);
    }
}

const RdmaCommand bnxt_health_commands[] = {
    { BNXT_ROW(ERROR_RECOVERY_QCFG), describe_recovery,
      .output = &hwrm_recovery_layout },
    { BNXT_ROW(FW_RESET), reset_firmware, .input = &hwrm_reset_layout,
      .output = &hwrm_reset_reply_layout },
    {},
};
