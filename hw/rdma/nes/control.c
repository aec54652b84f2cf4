/*
 * The control QP, which carries the commands, one at a time and in order.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/nes/nes.h"

/* One can copy megabytes. finish() has a task go on with a longer backlog. */
#define COMMANDS_AT_ONCE 16

static const RdmaNamedValue statuses[] = {
    { "OK", NES_OK },
    { "INTERNAL_ERROR", NES_INTERNAL_ERROR },
    { "BAD_OPCODE", NES_BAD_OPCODE },
    { "BAD_PARAMETER", NES_BAD_PARAMETER },
    { "BAD_STATE", NES_BAD_STATE },
    { "BAD_OBJECT", NES_BAD_OBJECT },
    { "IN_USE", NES_IN_USE },
    { "NO_RESOURCES", NES_NO_RESOURCES },
    {},
};

static const RdmaNamedValue states[] = {
    { "stopped", NES_STOPPED },
    { "running", NES_RUNNING },
    {},
};

static const RdmaCommand *const tables[] = {
    nes_qp_commands,   nes_connection_commands,
    nes_cq_commands,   nes_eq_commands,
    nes_stag_commands, nes_table_commands,
    nes_pau_commands,  NULL,
};

static uint32_t qp_of(const RdmaCall *call)
{
    return call->input_layout && (call->opcode <= NES_DESTROY_QP ||
                                  call->opcode == NES_FLUSH_WQES ||
                                  call->opcode == NES_MANAGE_QUAD_HASH)
               ? rdma_get(call->input, nes_qp_command.qp)
               : RDMA_NO_QP;
}

static void load(RdmaAdapter *adapter, RdmaCall *call)
{
    memcpy(call->input, nes_of(adapter)->state.command, NES_COMMAND_SIZE);
}

/*
 * The driver expects no CQE for creating the control CQ. Nor may those that
 * take the queues down have one: it leaves old cookies in their WQEs.
 */
static bool gets_cqe(const RdmaCall *call)
{
    if (call->opcode == NES_CREATE_CQ && !call->status) {
        return rdma_get(call->input, nes_cq_command.cq) != NES_CONTROL_QUEUE;
    }
    return call->opcode != NES_DESTROY_CEQ && call->opcode != NES_DESTROY_AEQ;
}

static void write_cqe(Nes *nes, NesCq *cq, const RdmaCall *call)
{
    uint8_t entry[nes_cqe_size] = { 0 };

    if (cq->base.produced - cq->consumed >= cq->base.capacity) {
        rdma_report_rule(&nes->adapter.host, RDMA_RULE_QUEUE_OVERRUN,
                         RDMA_NO_QP,
                         "the control CQ is full, and a completion is lost");
        return;
    }
    rdma_set(entry, nes_cqe.cookie,
             rdma_get(call->arguments, nes_arguments.cookie));
    if (call->status) {
        rdma_set(entry, nes_cqe.major_code, NES_COMMAND_FAILED);
        rdma_set(entry, nes_cqe.minor_code, call->status);
        rdma_set(entry, nes_cqe.error, true);
    }
    rdma_set(entry, nes_cqe.send, true);
    rdma_set(entry, nes_cqe.valid, true);
    if (nes_write_cqe(cq, entry, sizeof(entry))) {
        cq->base.produced++;
        if (cq->base.arm == RDMA_ARMED) {
            rdma_cq_arm(&cq->base, RDMA_ARMED, cq->consumed);
        }
    }
}

static void finish(RdmaAdapter *adapter, RdmaCall *call)
{
    Nes *nes = nes_of(adapter);
    NesCq *cq = nes_find_cq(nes, NES_CONTROL_QUEUE);
    const NesWorkQueue *queue = &nes->state.control;

    if (cq && gets_cqe(call)) {
        write_cqe(nes, cq, call);
    }
    nes->state.control_busy = false;
    /* A fault may have made this one late, with others behind it. */
    if (queue->fetched < queue->posted) {
        rdma_task_schedule(&nes->control_task);
    }
}

const RdmaFirmware nes_firmware = {
    .tables = tables,
    .arguments = &nes_arguments_layout,
    .statuses = statuses,
    .states = states,
    .bad_opcode_status = NES_BAD_OPCODE,
    .bad_state_status = NES_BAD_STATE,
    .bad_parameter_status = NES_BAD_PARAMETER,
    .internal_error_status = NES_INTERNAL_ERROR,
    .exhausted_status = NES_NO_RESOURCES,
    .qp_of = qp_of,
    .load = load,
    .finish = finish,
};

/*
 * The driver frees a QP when DESTROY_QP completes, and crashes on an event or a
 * diverted frame that it finds for that QP afterwards.
 */
static bool must_wait(Nes *nes, const uint8_t *command)
{
    const NesQp *qp;

    if (rdma_get(command, nes_command.opcode) != NES_DESTROY_QP) {
        return false;
    }
    qp = nes_find_qp(nes, rdma_get(command, nes_qp_command.qp));
    return qp && (qp->last_event > nes->state.aeq.consumed ||
                  nes_has_diverted_frames(nes, qp));
}

void nes_run_commands(Nes *nes)
{
    NesState *state = &nes->state;
    RdmaCall *call = &nes->call;
    unsigned count = 0;

    while (!state->control_busy && count++ < COMMANDS_AT_ONCE &&
           nes_fetch(nes, &state->control, state->command, NES_COMMAND_SIZE) ==
               RDMA_FETCHED) {
        if (must_wait(nes, state->command)) {
            state->control.fetched--;
            return;
        }
        call->opcode = rdma_get(state->command, nes_command.opcode);
        rdma_set(call->arguments, nes_arguments.cookie,
                 call->opcode == NES_DOWNLOAD_SEGMENT
                     ? rdma_get(state->command, nes_command.download_cookie)
                     : rdma_get(state->command, nes_command.cookie));
        state->control_busy = true;
        rdma_call_execute(&nes->adapter, call);
    }
}

void nes_resume_commands(RdmaTask *task)
{
    nes_run_commands(container_of(task, Nes, control_task));
}

void nes_create_control_qp(Nes *nes, uint64_t address)
{
    uint8_t context[nes_control_context_size];

    if (nes->state.control.ring.size) {
        rdma_report_rule(&nes->adapter.host, RDMA_RULE_WRONG_STATE, RDMA_NO_QP,
                         "the control QP was created while it exists");
    } else if (rdma_dma_read(&nes->adapter, address, context,
                             sizeof(context))) {
        nes_ring_set_contiguous(
            &nes->state.control.ring, rdma_get(context, nes_control_context.sq),
            nes_ring_size(rdma_get(context, nes_control_context.sq_size)));
        nes->adapter.firmware_state = NES_RUNNING;
    }
}

static void report_leak(Nes *nes, const char *kind, unsigned count)
{
    if (count) {
        rdma_report_rule(&nes->adapter.host, RDMA_RULE_LEAKED_OBJECT,
                         RDMA_NO_QP,
                         "the control QP was destroyed with %u %s%s alive",
                         count, kind, count == 1 ? "" : "s");
    }
}

/* The driver never frees an STag that is for fast registration. */
static void count_stag(void *index, void *key, void *count)
{
    *(unsigned *)count += !((const RdmaKey *)key)->registrable;
}

void nes_destroy_control_qp(Nes *nes)
{
    RdmaEngine *engine = &nes->adapter.engine;
    unsigned stags = 0;

    g_hash_table_foreach(engine->keys, count_stag, &stags);
    report_leak(nes, "QP", g_hash_table_size(engine->qps));
    report_leak(nes, "CQ", g_hash_table_size(engine->cqs));
    report_leak(nes, "STag", stags);
    report_leak(nes, "event queue",
                nes_count_ceqs(nes) + !!nes->state.aeq.ring.size);
    nes_remove_objects(nes);
    nes->adapter.firmware_state = NES_STOPPED;
}

void nes_remove_objects(Nes *nes)
{
    RdmaEngine *engine = &nes->adapter.engine;
    NesState *state = &nes->state;
    g_autoptr(GList) qps = g_hash_table_get_values(engine->qps);
    g_autoptr(GList) cqs = g_hash_table_get_values(engine->cqs);
    g_autoptr(GList) keys = g_hash_table_get_values(engine->keys);

    for (const GList *item = qps; item; item = item->next) {
        nes_remove_qp(nes, item->data);
    }
    for (const GList *item = cqs; item; item = item->next) {
        nes_remove_cq(nes, item->data);
    }
    for (const GList *item = keys; item; item = item->next) {
        nes_remove_stag(nes, item->data);
    }
    for (unsigned i = 0; i < NES_CEQS; i++) {
        nes_release_eq(nes, &state->ceqs[i]);
    }
    nes_release_eq(nes, &state->aeq);
    nes_ring_release(nes, &state->control.ring);
    state->control = (NesWorkQueue){ 0 };
    state->interrupt_status = 0;
    memset(state->arp, 0, sizeof(state->arp));
    bitmap_zero(state->accelerated_ports, NES_TCP_PORTS);
}
