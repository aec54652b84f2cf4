/*
 * Injecting faults, and what those do that concern no command and no link.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/adapter/internal.h"
#include "qapi/error.h"
#include "qapi/qapi-commands-misc.h"
#include "qemu/main-loop.h"
#include "system/cpus.h"
#include "system/runstate.h"

/* An object that fails as soon as the engine is done with it. */
typedef struct Doomed {
    RdmaAction action;
    uint32_t number;
} Doomed;

void rdma_fault_report(RdmaAdapter *adapter, const RdmaFault *fault,
                       const char *format, ...)
{
    g_autofree char *effect = NULL;
    va_list arguments;

    va_start(arguments, format);
    effect = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    rdma_report(&adapter->host, RDMA_REPORT_FAULT, RDMA_NO_QP,
                "%s: fault %u is '%s'", effect, fault->id, fault->text);
}

static void continue_guest(void *unused)
{
    Error *error = NULL;

    qmp_cont(&error);
    if (error) {
        warn_report_err(error);
    }
}

/* The run state belongs to the main loop. */
static void resume_guest(RdmaTimer *timer)
{
    rdma_timer_stop(timer);
    aio_bh_schedule_oneshot(qemu_get_aio_context(), continue_guest, NULL);
}

void rdma_fault_pause_guest(RdmaAdapter *adapter, const RdmaFault *fault)
{
    qemu_system_vmstop_request_prepare();
    qemu_system_vmstop_request(RUN_STATE_PAUSED);
    /* So that gdb finds the driver at the access that started the command. */
    cpu_stop_current();
    if (fault->duration) {
        rdma_timer_start(&adapter->debug.resume_timer, fault->duration);
    } else {
        rdma_timer_stop(&adapter->debug.resume_timer);
    }
}

void rdma_fault_kill_firmware(RdmaAdapter *adapter, const RdmaFault *fault)
{
    adapter->engine.dead = true;
    rdma_adapter_update_link_faults(adapter);
    if (fault->action == RDMA_FIRMWARE_STOP) {
        adapter->unresponsive = true;
    } else {
        adapter->class->fail(adapter);
    }
}

bool rdma_fault_takes_interrupt(RdmaAdapter *adapter, unsigned vector)
{
    RdmaOccasion occasion = { .site = RDMA_SITE_INTERRUPT, .number = vector };
    const RdmaFault *fault;
    unsigned index = 0;

    if (adapter->debug.muted) {
        return true;
    }
    fault = rdma_faults_next(&adapter->debug.faults, &occasion, &index);
    if (fault) {
        rdma_fault_report(adapter, fault, "an interrupt on vector %u is lost",
                          vector);
    }
    return fault;
}

static bool fails_object(RdmaAction action)
{
    return action == RDMA_QP_FAULT || action == RDMA_CQ_FAULT ||
           action == RDMA_SRQ_FAULT;
}

static const char *object_noun(RdmaAction action)
{
    return action == RDMA_QP_FAULT   ? "QP"
           : action == RDMA_CQ_FAULT ? "CQ"
                                     : "SRQ";
}

static GHashTable *objects_for(RdmaAdapter *adapter, RdmaAction action)
{
    return action == RDMA_QP_FAULT   ? adapter->engine.qps
           : action == RDMA_CQ_FAULT ? adapter->engine.cqs
                                     : adapter->engine.srqs;
}

static void *find_object(RdmaAdapter *adapter, RdmaAction action,
                         uint32_t number)
{
    return g_hash_table_lookup(objects_for(adapter, action),
                               GUINT_TO_POINTER(number));
}

static void fail_doomed(RdmaTask *task)
{
    RdmaAdapter *adapter = container_of(task, RdmaAdapter, debug.doom_task);
    /* Failing one completes its requests, which may doom others. */
    g_autoptr(GArray) list = adapter->debug.doomed;

    adapter->debug.doomed = g_array_new(false, false, sizeof(Doomed));
    for (unsigned i = 0; i < list->len; i++) {
        Doomed doomed = g_array_index(list, Doomed, i);
        void *object = find_object(adapter, doomed.action, doomed.number);

        if (object && doomed.action == RDMA_QP_FAULT) {
            rdma_qp_fail(object, RDMA_EVENT_QP_FATAL);
        } else if (object && doomed.action == RDMA_CQ_FAULT) {
            rdma_cq_fail(object, RDMA_EVENT_CQ_ACCESS_ERROR);
        } else if (object) {
            rdma_srq_fail(object);
        }
    }
}

static void doom(RdmaAdapter *adapter, const RdmaFault *fault, uint32_t number)
{
    Doomed doomed = { fault->action, number };

    rdma_fault_report(adapter, fault, "%s 0x%x fails",
                      object_noun(fault->action), number);
    g_array_append_val(adapter->debug.doomed, doomed);
    rdma_task_schedule(&adapter->debug.doom_task);
}

/* "any" spares the queues that keep the adapter and its ports managed. */
static bool is_spared(RdmaAdapter *adapter, RdmaAction action, uint32_t number)
{
    const RdmaQp *qp =
        action == RDMA_QP_FAULT ? find_object(adapter, action, number) : NULL;

    return number < adapter->class->first_ordinary_queue ||
           (qp && qp->type >= RDMA_QP_SMI);
}

void rdma_fault_count_work(RdmaAdapter *adapter, RdmaSite site, uint32_t number)
{
    RdmaOccasion occasion = { .site = site, .number = number };
    const RdmaFault *fault;
    unsigned index = 0;

    occasion.only_by_number = is_spared(
        adapter, site == RDMA_SITE_SEND_WQE ? RDMA_QP_FAULT : RDMA_CQ_FAULT,
        number);
    fault = rdma_faults_next(&adapter->debug.faults, &occasion, &index);
    if (fault) {
        doom(adapter, fault, number);
    }
}

/* Returns how many. */
static unsigned fail_objects(RdmaAdapter *adapter, const RdmaFault *fault)
{
    unsigned count = 0;
    GHashTableIter each;
    void *number;

    g_hash_table_iter_init(&each, objects_for(adapter, fault->action));
    while (g_hash_table_iter_next(&each, &number, NULL)) {
        bool spared =
            is_spared(adapter, fault->action, GPOINTER_TO_UINT(number));

        if (fault->number == GPOINTER_TO_UINT(number) ||
            (fault->number == RDMA_FAULT_ANY && !spared)) {
            doom(adapter, fault, GPOINTER_TO_UINT(number));
            count++;
        }
    }
    fail_doomed(&adapter->debug.doom_task);
    return count;
}

static void act_now(RdmaAdapter *adapter, RdmaFault *fault)
{
    fault->matched = fault->fired = 1;
    switch (fault->action) {
    case RDMA_PAUSE_GUEST:
        rdma_fault_report(adapter, fault, "the guest pauses");
        rdma_fault_pause_guest(adapter, fault);
        break;
    case RDMA_RESUME_GUEST:
        resume_guest(&adapter->debug.resume_timer);
        break;
    case RDMA_FIRMWARE_ERROR:
        rdma_fault_report(adapter, fault, "the firmware has a fatal error");
        rdma_fault_kill_firmware(adapter, fault);
        break;
    case RDMA_FIRMWARE_STOP:
        rdma_fault_report(adapter, fault, "the firmware stops");
        rdma_fault_kill_firmware(adapter, fault);
        break;
    case RDMA_LINK_DOWN:
        rdma_fault_report(adapter, fault, "the link goes down");
        rdma_adapter_force_down(adapter, fault->port, true, fault->duration);
        break;
    case RDMA_LINK_UP:
        rdma_adapter_force_down(adapter, fault->port, false, 0);
        break;
    default:
        fault->matched = fault->fired = fail_objects(adapter, fault);
    }
}

static bool can_act_now(RdmaAdapter *adapter, const RdmaFault *fault,
                        bool at_start, GError **error)
{
    bool on_object = fails_object(fault->action);

    if (at_start && fault->action != RDMA_LINK_DOWN) {
        return rdma_reject(error,
                           "'%s' would act before the guest starts; %suse "
                           "'rdmasim inject'",
                           fault->text,
                           on_object ? "add a trigger such as nth=1, or "
                           : fault->action == RDMA_PAUSE_GUEST ||
                                   fault->action == RDMA_FIRMWARE_ERROR ||
                                   fault->action == RDMA_FIRMWARE_STOP
                               ? "name a command, or "
                               : "");
    }
    if (on_object && fault->number != RDMA_FAULT_ANY &&
        !find_object(adapter, fault->action, fault->number)) {
        return rdma_reject(error, "'%s': there is no %s 0x%" PRIx64,
                           fault->text, object_noun(fault->action),
                           fault->number);
    }
    return true;
}

static bool can_inject(RdmaAdapter *adapter, const GPtrArray *faults,
                       bool at_start, GError **error)
{
    unsigned count = adapter->debug.faults.count;

    for (unsigned i = 0; i < faults->len; i++) {
        const RdmaFault *fault = faults->pdata[i];

        if (fault->site == RDMA_SITE_FPDU && !adapter->class->iwarp) {
            return rdma_reject(error, "'%s' needs an iWARP adapter",
                               fault->text);
        }
        if (fault->site != RDMA_SITE_NOW) {
            count++;
        } else if (!can_act_now(adapter, fault, at_start, error)) {
            return false;
        }
    }
    return count <= RDMA_MAX_FAULTS ||
           rdma_reject(error,
                       "an adapter holds at most %d faults; --clear removes "
                       "them",
                       RDMA_MAX_FAULTS);
}

json_t *rdma_adapter_inject(RdmaAdapter *adapter, const char *text,
                            bool at_start, GError **error)
{
    RdmaFaultSet *set = &adapter->debug.faults;
    g_autoptr(GPtrArray) faults =
        rdma_faults_parse(text, adapter->firmware, adapter->port_count, error);
    json_t *rows;

    if (!faults || !can_inject(adapter, faults, at_start, error)) {
        return NULL;
    }
    rows = json_array();
    for (unsigned i = 0; i < faults->len; i++) {
        RdmaFault *fault = faults->pdata[i];

        if (fault->site == RDMA_SITE_NOW) {
            fault->id = ++set->last_id;
            act_now(adapter, fault);
        } else {
            rdma_faults_add(set, g_steal_pointer(&faults->pdata[i]));
        }
        json_array_append_new(rows, rdma_describe_fault(fault));
    }
    rdma_adapter_update_link_faults(adapter);
    return rows;
}

void rdma_adapter_init_faults(RdmaAdapter *adapter)
{
    RdmaDebug *debug = &adapter->debug;

    debug->doomed = g_array_new(false, false, sizeof(Doomed));
    rdma_task_init(&debug->doom_task, &adapter->host, fail_doomed);
    rdma_timer_init(&debug->resume_timer, &adapter->host, resume_guest);
    rdma_adapter_init_link_faults(adapter);
}

void rdma_adapter_destroy_faults(RdmaAdapter *adapter)
{
    RdmaDebug *debug = &adapter->debug;

    rdma_faults_clear(&debug->faults);
    rdma_adapter_destroy_link_faults(adapter);
    rdma_task_cancel(&debug->doom_task);
    rdma_timer_destroy(&debug->resume_timer);
    g_clear_pointer(&debug->doomed, g_array_unref);
}
