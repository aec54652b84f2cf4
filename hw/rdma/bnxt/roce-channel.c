/*
 * The queue of RoCE commands, and the responses to them.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/bnxt/roce.h"

/* A longer backlog goes on in a task, so that the guest cannot hold the lock.
 */
#define COMMANDS_AT_ONCE 32

static bool is_wrapped(const uint8_t *slot)
{
    return rdma_get(slot, rcfw_wrapper.signature) == RCFW_WRAPPER_SIGNATURE;
}

static bool read_slots(Bnxt *bnxt, unsigned skip, unsigned count)
{
    BnxtChannel *channel = &bnxt->roce->channel;

    for (size_t i = 0; i < count; i++) {
        uint64_t slot = (channel->slot + skip + i) % channel->slots;

        if (!rdma_buffer_read(
                &bnxt->adapter.engine, &channel->queue, slot * RCFW_SLOT_SIZE,
                channel->command + i * RCFW_SLOT_SIZE, RCFW_SLOT_SIZE)) {
            return false;
        }
    }
    return true;
}

/* False if it cannot tell where the next command starts. */
static bool fetch_command(Bnxt *bnxt)
{
    BnxtChannel *channel = &bnxt->roce->channel;
    uint16_t posted = channel->producer - channel->consumer;
    unsigned wrapper;
    unsigned slots;

    if (!read_slots(bnxt, 0, 1)) {
        return false;
    }
    wrapper = is_wrapped(channel->command);
    slots = rdma_get(channel->command,
                     wrapper ? rcfw_wrapper.slots : rcfw_header.slots);
    if (slots <= wrapper || slots > posted || posted > channel->slots) {
        rdma_report_rule(&bnxt->adapter.host, RDMA_RULE_QUEUE_OVERRUN,
                         RDMA_NO_QP,
                         "the RoCE command in slot %u has %u slots; %u of the "
                         "queue's %u are posted",
                         channel->slot, slots, posted, channel->slots);
        return false;
    }
    if (!read_slots(bnxt, wrapper, slots - wrapper)) {
        return false;
    }
    channel->command_size = (size_t)(slots - wrapper) * RCFW_SLOT_SIZE;
    channel->consumer += slots;
    channel->slot = (channel->slot + slots) % channel->slots;
    return true;
}

static void start_command(Bnxt *bnxt)
{
    BnxtChannel *channel = &bnxt->roce->channel;
    RdmaCall *call = &bnxt->roce->call;
    const uint8_t *header = channel->command;

    call->opcode = BNXT_RCFW_OPCODE(rdma_get(header, rcfw_header.opcode));
    rdma_set(call->arguments, bnxt_call.cmpl_ring, channel->response_ring);
    rdma_set(call->arguments, bnxt_call.sequence,
             rdma_get(header, rcfw_header.cookie));
    rdma_set(call->arguments, bnxt_call.response_address,
             rdma_get(header, rcfw_header.reply_address));
    channel->reply_room =
        rdma_get(header, rcfw_header.reply_slots) * RCFW_SLOT_SIZE;
    channel->busy = true;
    rdma_call_execute(&bnxt->adapter, call);
}

/* A command that a fault holds back stalls all that follow it. */
static void serve(Bnxt *bnxt)
{
    BnxtChannel *channel = &bnxt->roce->channel;
    unsigned count = 0;

    channel->serving = true;
    while (channel->slots && !channel->busy &&
           channel->consumer != channel->producer) {
        if (count++ == COMMANDS_AT_ONCE) {
            rdma_task_schedule(&bnxt->roce->backlog);
            break;
        }
        if (fetch_command(bnxt)) {
            start_command(bnxt);
        } else {
            channel->slots = 0;
        }
    }
    channel->serving = false;
}

void bnxt_serve_backlog(RdmaTask *task)
{
    serve(container_of(task, BnxtRoce, backlog)->bnxt);
}

static void restart(Bnxt *bnxt)
{
    BnxtChannel *channel = &bnxt->roce->channel;
    const uint8_t *registers = channel->registers;

    channel->consumer = 0;
    channel->slot = 0;
    channel->slots = rdma_get(registers, rcfw_registers.slots);
    channel->response_ring = rdma_get(registers, rcfw_registers.response_ring);
    if (!bnxt_has_nq(bnxt, channel->response_ring) ||
        !bnxt_open_pages(
            bnxt, &channel->queue, rdma_get(registers, rcfw_registers.queue),
            rdma_get(registers, rcfw_registers.levels), BNXT_PAGE_SHIFT, 0,
            (uint64_t)channel->slots * RCFW_SLOT_SIZE)) {
        channel->slots = 0;
    }
}

void bnxt_roce_write_register(Bnxt *bnxt, hwaddr offset, uint64_t value,
                              unsigned size)
{
    BnxtChannel *channel = &bnxt->roce->channel;

    if (offset + size <= sizeof(channel->registers)) {
        stn_le_p(channel->registers + offset, size, value);
    }
    if (offset != RCFW_TRIGGER) {
        return;
    }
    if (rdma_get(channel->registers, rcfw_registers.restart)) {
        rdma_set(channel->registers, rcfw_registers.restart, false);
        restart(bnxt);
    }
    channel->producer = rdma_get(channel->registers, rcfw_registers.producer);
    if (!channel->slots) {
        rdma_report_rule(&bnxt->adapter.host, RDMA_RULE_DEAD_DOORBELL,
                         RDMA_NO_QP,
                         "the RoCE command queue was triggered, but has not "
                         "been started with valid pages and a response ring");
    }
    serve(bnxt);
}

static bool fits_state(const BnxtRoce *roce, unsigned opcode)
{
    switch (opcode) {
    case BNXT_RCFW_OPCODE(RCFW_QUERY_FUNC):
    case BNXT_RCFW_OPCODE(RCFW_QUERY_VERSION):
        return true;
    case BNXT_RCFW_OPCODE(RCFW_INITIALIZE_FW):
        return !roce->initialized;
    default:
        return roce->initialized;
    }
}

static bool has_side_buffer(const RdmaCall *call)
{
    return call->output_layout &&
           call->output_layout->size > rcfw_response_size;
}

void bnxt_roce_load(RdmaAdapter *adapter, RdmaCall *call)
{
    BnxtRoce *roce = bnxt_of(adapter)->roce;
    const BnxtChannel *channel = &roce->channel;
    const RdmaLayout *layout = call->input_layout;

    memcpy(call->input, channel->command, channel->command_size);
    memset(call->input, 0, rcfw_header_size);
    rdma_set(call->input, rcfw_header.flags,
             rdma_get(channel->command, rcfw_header.flags));
    if (!fits_state(roce, call->opcode)) {
        rdma_call_refuse_misuse(adapter, call, RCFW_INVALID_CMD,
                                RDMA_RULE_WRONG_STATE,
                                "the RoCE firmware is %s initialised",
                                roce->initialized ? "already" : "not");
    } else if (layout && channel->command_size < layout->size) {
        rdma_call_refuse(adapter, call, RCFW_INVALID_PARAMETER,
                         "the command has %zu bytes of the %zu it needs",
                         channel->command_size, layout->size);
    } else if (has_side_buffer(call) && !channel->reply_room) {
        rdma_call_refuse(adapter, call, RCFW_INVALID_PARAMETER,
                         "the command leaves no room for its reply");
    } else if (layout) {
        rdma_call_check_reserved(adapter, call, layout, call->input);
    }
}

/* An older driver asks for less of a reply than there is. */
static void write_reply(Bnxt *bnxt, RdmaCall *call, uint8_t *response)
{
    bool wrapped = bnxt_is_p5(bnxt) &&
                   call->opcode == BNXT_RCFW_OPCODE(RCFW_QUERY_ROCE_CC);
    size_t skip = wrapped ? rcfw_wrapper_size : 0;
    uint64_t address = rdma_get(call->arguments, bnxt_call.response_address);
    size_t room = bnxt->roce->channel.reply_room;

    if (!has_side_buffer(call)) {
        memcpy(response, call->output, rcfw_response_size);
    } else if (room > skip &&
               !rdma_dma_write(&bnxt->adapter, address + skip, call->output,
                               MIN(call->output_layout->size, room - skip))) {
        call->status = RCFW_HARDWARE_ERROR;
    }
}

void bnxt_roce_finish(RdmaAdapter *adapter, RdmaCall *call)
{
    Bnxt *bnxt = bnxt_of(adapter);
    BnxtChannel *channel = &bnxt->roce->channel;
    uint8_t response[rcfw_response_size] = { 0 };

    /* FUNC_RESET has come between a delayed command and its end. */
    if (!channel->busy) {
        return;
    }
    if (call->output_layout && !call->status) {
        write_reply(bnxt, call, response);
    }
    rdma_set(response, rcfw_response.type, RCFW_ENTRY_RESPONSE);
    rdma_set(response, rcfw_response.status, call->status);
    rdma_set(response, rcfw_response.cookie,
             rdma_get(call->arguments, bnxt_call.sequence));
    rdma_set(response, rcfw_response.opcode, call->opcode);
    bnxt_post_to_nq(bnxt, channel->response_ring, &rcfw_response_layout,
                    response);
    channel->busy = false;
    if (!channel->serving) {
        serve(bnxt);
    }
}
