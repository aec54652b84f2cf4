/*
 * The command queue: slots, and the chains of blocks that carry their messages.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mlx5/core.h"
#include "qemu/units.h"

/* An opcode and its modifier, or a status and its syndrome. */
#define MIN_MESSAGE 8
#define MAX_MESSAGE (8 * MiB)

/* One direction of a slot. */
typedef struct Chain {
    const char *name;
    const RdmaField *pointer;
    const RdmaField *length;
    Mlx5Delivery bad_pointer;
    Mlx5Delivery bad_length;
} Chain;

static const Chain input_chain = {
    "input",
    &mlx5_slot.input_pointer,
    &mlx5_slot.input_length,
    MLX5_BAD_INPUT_POINTER,
    MLX5_BAD_INPUT_LENGTH,
};

static const Chain output_chain = {
    "output",
    &mlx5_slot.output_pointer,
    &mlx5_slot.output_length,
    MLX5_BAD_OUTPUT_POINTER,
    MLX5_BAD_OUTPUT_LENGTH,
};

/* Moves the @size bytes that start at @offset of the message. */
typedef bool Visit(Mlx5 *mlx5, uint64_t block, void *message, size_t offset,
                   size_t size);

static G_GNUC_PRINTF(4, 5) bool undeliverable(Mlx5 *mlx5, Mlx5Slot *slot,
                                              Mlx5Delivery delivery,
                                              const char *format, ...)
{
    va_list arguments;

    rdma_set(slot->entry, mlx5_slot.delivery, delivery);
    va_start(arguments, format);
    rdma_vreport(&mlx5->adapter.host, RDMA_REPORT_REFUSED, RDMA_NO_QP, format,
                 arguments,
                 "command 0x%x in slot %td has delivery status 0x%x: ",
                 slot->call.opcode, slot - mlx5->firmware->slots, delivery);
    va_end(arguments);
    return false;
}

static bool check_length(Mlx5 *mlx5, Mlx5Slot *slot, const Chain *chain)
{
    uint32_t length = rdma_get(slot->entry, *chain->length);

    return (length >= MIN_MESSAGE && length <= MAX_MESSAGE) ||
           undeliverable(mlx5, slot, chain->bad_length,
                         "its %s has %u bytes, outside %d to %d", chain->name,
                         length, MIN_MESSAGE, (int)MAX_MESSAGE);
}

static bool check_link(Mlx5 *mlx5, Mlx5Slot *slot, const Chain *chain,
                       const uint8_t *link, uint32_t number)
{
    unsigned token = rdma_get(slot->entry, mlx5_slot.token);

    if (rdma_get(link, mlx5_link.number) != number) {
        return undeliverable(mlx5, slot, MLX5_BAD_BLOCK_NUMBER,
                             "%s block %u has the number %" PRIu64, chain->name,
                             number, rdma_get(link, mlx5_link.number));
    }
    return rdma_get(link, mlx5_link.token) == token ||
           undeliverable(mlx5, slot, MLX5_BAD_TOKEN,
                         "%s block %u has token 0x%" PRIx64 ", not 0x%x",
                         chain->name, number, rdma_get(link, mlx5_link.token),
                         token);
}

/* Without @visit it only checks the links. */
static bool walk(Mlx5 *mlx5, Mlx5Slot *slot, const Chain *chain, Visit *visit,
                 void *message)
{
    uint64_t block = rdma_get(slot->entry, *chain->pointer);
    size_t length = rdma_get(slot->entry, *chain->length);
    uint8_t link[mlx5_link_size];
    uint32_t number = 0;

    for (size_t offset = MLX5_HEADER_SIZE; offset < length;
         offset += MLX5_BLOCK_DATA, number++) {
        if (block % MLX5_BLOCK_DATA ||
            !rdma_dma_read(&mlx5->adapter, block + MLX5_BLOCK_DATA, link,
                           sizeof(link)) ||
            (visit && !visit(mlx5, block, message, offset,
                             MIN(length - offset, MLX5_BLOCK_DATA)))) {
            return undeliverable(mlx5, slot, chain->bad_pointer,
                                 "%s block %u at 0x%" PRIx64
                                 " is misaligned or out of reach",
                                 chain->name, number, block);
        }
        if (!check_link(mlx5, slot, chain, link, number)) {
            return false;
        }
        block = rdma_get(link, mlx5_link.next);
    }
    return true;
}

static bool read_block(Mlx5 *mlx5, uint64_t block, void *message, size_t offset,
                       size_t size)
{
    return rdma_dma_read(&mlx5->adapter, block, (uint8_t *)message + offset,
                         size);
}

static bool write_block(Mlx5 *mlx5, uint64_t block, void *message,
                        size_t offset, size_t size)
{
    uint8_t data[MLX5_BLOCK_DATA] = {};

    if (offset < RDMA_CALL_MAILBOX) {
        memcpy(data, (uint8_t *)message + offset,
               MIN(size, RDMA_CALL_MAILBOX - offset));
    }
    return rdma_dma_write(&mlx5->adapter, block, data, size);
}

static void hand_back(Mlx5 *mlx5, Mlx5Slot *slot)
{
    RdmaAdapter *adapter = &mlx5->adapter;
    size_t reply = mlx5_slot.output.offset;
    size_t owner = mlx5_slot.owned_by_device.offset;
    uint8_t eqe[mlx5_eqe_size] = {};

    slot->busy = false;
    rdma_set(slot->entry, mlx5_slot.owned_by_device, false);
    rdma_dma_write(adapter, slot->address + reply, slot->entry + reply,
                   mlx5_slot.output.size);
    rdma_dma_write(adapter, slot->address + owner, slot->entry + owner, 1);
    if (slot->announced) {
        rdma_set(eqe, mlx5_eqe.type, MELLANOX_EVENT_COMMAND);
        rdma_set(eqe, mlx5_command_eqe.slots,
                 BIT(slot - mlx5->firmware->slots));
        mlx5_post_event(mlx5, &mlx5_command_eqe_layout, eqe);
    }
}

static void finish_call(RdmaAdapter *adapter, RdmaCall *call)
{
    Mlx5 *mlx5 = mlx5_of(adapter);
    Mlx5Slot *slot = container_of(call, Mlx5Slot, call);

    if (call->status) {
        memset(call->output, 0, sizeof(call->output));
    }
    rdma_set_bytes(slot->entry, mlx5_slot.output, call->output);
    rdma_set(slot->entry, mlx5_slot.status, call->status);
    rdma_set(slot->entry, mlx5_slot.syndrome,
             call->status ? call->syndrome : 0);
    walk(mlx5, slot, &output_chain, write_block, call->output);
    hand_back(mlx5, slot);
}

static bool is_guests(Mlx5 *mlx5, const RdmaCall *call)
{
    return mlx5->firmware->running && call == &mlx5->firmware->running->call;
}

size_t mlx5_input_size(Mlx5 *mlx5, const RdmaCall *call)
{
    return is_guests(mlx5, call) ? rdma_get(mlx5->firmware->running->entry,
                                            mlx5_slot.input_length)
                                 : sizeof(call->input);
}

size_t mlx5_output_size(Mlx5 *mlx5, const RdmaCall *call)
{
    return is_guests(mlx5, call) ? rdma_get(mlx5->firmware->running->entry,
                                            mlx5_slot.output_length)
                                 : sizeof(call->output);
}

const uint8_t *mlx5_input_at(Mlx5 *mlx5, RdmaCall *call, uint64_t offset,
                             uint64_t size)
{
    size_t length = mlx5_input_size(mlx5, call);

    if (offset > length || size > length - offset) {
        rdma_call_refuse(&mlx5->adapter, call, MLX5_BAD_INPUT_LEN,
                         "the input has %zu bytes, but needs %" PRIu64
                         " from offset 0x%" PRIx64,
                         length, size, offset);
        return NULL;
    }
    return (is_guests(mlx5, call) ? mlx5->firmware->request : call->input) +
           offset;
}

static void load_call(RdmaAdapter *adapter, RdmaCall *call)
{
    Mlx5 *mlx5 = mlx5_of(adapter);
    const RdmaLayout *input = call->input_layout;
    const RdmaLayout *output = call->output_layout;
    size_t room = mlx5_output_size(mlx5, call);

    memcpy(call->input, mlx5->firmware->request,
           MIN(mlx5_input_size(mlx5, call), sizeof(call->input)));
    /* Only DEVX makes other users. */
    if (rdma_call_check_field(adapter, call, mlx5_arguments.uid, 0, 0) &&
        mlx5_input_at(mlx5, call, 0, input ? input->size : 0) && output &&
        room < output->size) {
        rdma_call_refuse(adapter, call, MLX5_BAD_OUTPUT_LEN,
                         "the output has room for %zu bytes, but needs %zu",
                         room, output->size);
    }
}

/* False if the message did not get through. */
static bool deliver(Mlx5 *mlx5, Mlx5Slot *slot)
{
    Mlx5Firmware *firmware = mlx5->firmware;
    size_t length = rdma_get(slot->entry, mlx5_slot.input_length);
    unsigned type = rdma_get(slot->entry, mlx5_slot.type);
    g_autofree uint8_t *request = NULL;

    if (type != MLX5_PCI_COMMAND) {
        return undeliverable(mlx5, slot, MLX5_BAD_DESCRIPTOR,
                             "its type is %u, not %d", type, MLX5_PCI_COMMAND);
    }
    if (!check_length(mlx5, slot, &input_chain) ||
        !check_length(mlx5, slot, &output_chain)) {
        return false;
    }
    request = g_malloc0(MAX(length, MLX5_HEADER_SIZE));
    memcpy(request, slot->entry + mlx5_slot.input.offset,
           MIN(length, MLX5_HEADER_SIZE));
    if (!walk(mlx5, slot, &input_chain, read_block, request) ||
        !walk(mlx5, slot, &output_chain, NULL, NULL)) {
        return false;
    }
    memcpy(slot->call.arguments, request, MLX5_HEADER_SIZE);
    firmware->running = slot;
    firmware->request = request;
    rdma_call_execute(&mlx5->adapter, &slot->call);
    firmware->running = NULL;
    firmware->request = NULL;
    return true;
}

static void run_slot(Mlx5 *mlx5, uint64_t queue, unsigned index)
{
    RdmaHost *host = &mlx5->adapter.host;
    Mlx5Slot *slot = &mlx5->firmware->slots[index];

    if (slot->busy) {
        rdma_report_rule(host, RDMA_RULE_WRONG_STATE, RDMA_NO_QP,
                         "command slot %u was rung while command 0x%x is still "
                         "in it",
                         index, slot->call.opcode);
        return;
    }
    slot->address = queue + (uint64_t)index * mlx5_slot_size;
    if (!rdma_dma_read(&mlx5->adapter, slot->address, slot->entry,
                       sizeof(slot->entry))) {
        return;
    }
    if (!rdma_get(slot->entry, mlx5_slot.owned_by_device)) {
        rdma_report_rule(host, RDMA_RULE_DEAD_DOORBELL, RDMA_NO_QP,
                         "command slot %u was rung, but the driver still owns "
                         "it",
                         index);
        return;
    }
    slot->busy = true;
    slot->announced = mlx5_subscriber(mlx5, MELLANOX_EVENT_COMMAND);
    slot->call.opcode = rdma_get(slot->entry, mlx5_slot.opcode);
    rdma_set(slot->entry, mlx5_slot.delivery, MLX5_DELIVERED);
    if (!deliver(mlx5, slot) && !mlx5->adapter.unresponsive) {
        hand_back(mlx5, slot);
    }
}

void mlx5_ring_commands(Mlx5 *mlx5, uint64_t queue, uint32_t slots)
{
    for (; slots; slots &= slots - 1) {
        run_slot(mlx5, queue, ctz32(slots));
    }
    mlx5_balance_pages(mlx5);
}

bool mlx5_check_feature(Mlx5 *mlx5, RdmaCall *call, Mlx5Feature feature,
                        const char *what)
{
    if (!(mlx5->features & feature)) {
        rdma_call_refuse(&mlx5->adapter, call, MLX5_BAD_PARAM,
                         "the device lacks %s", what);
    }
    return mlx5->features & feature;
}

static uint32_t qp_of(const RdmaCall *call)
{
    const char *name = call->command->name;

    if (!g_str_has_suffix(name, "_QP") && !g_str_has_suffix(name, "_SQ") &&
        !g_str_has_suffix(name, "_RQ")) {
        return RDMA_NO_QP;
    }
    return g_str_has_prefix(name, "CREATE_")
               ? rdma_get(call->output, mlx5_created.created) ?: RDMA_NO_QP
               : mlx5_number(call);
}

static const RdmaNamedValue statuses[] = {
    { "OK", MLX5_OK },
    { "INTERNAL_ERR", MLX5_INTERNAL_ERR },
    { "BAD_OP", MLX5_BAD_OP },
    { "BAD_PARAM", MLX5_BAD_PARAM },
    { "BAD_SYS_STATE", MLX5_BAD_SYS_STATE },
    { "BAD_RESOURCE", MLX5_BAD_RESOURCE },
    { "RESOURCE_BUSY", MLX5_RESOURCE_BUSY },
    { "EXCEED_LIM", MLX5_EXCEED_LIM },
    { "BAD_RES_STATE", MLX5_BAD_RES_STATE },
    { "BAD_INDEX", MLX5_BAD_INDEX },
    { "NO_RESOURCES", MLX5_NO_RESOURCES },
    { "BAD_QP_STATE", MLX5_BAD_QP_STATE },
    { "BAD_PKT", MLX5_BAD_PKT },
    { "BAD_SIZE", MLX5_BAD_SIZE },
    { "BAD_INPUT_LEN", MLX5_BAD_INPUT_LEN },
    { "BAD_OUTPUT_LEN", MLX5_BAD_OUTPUT_LEN },
    {},
};

static const RdmaNamedValue states[] = {
    { "disabled", MLX5_DISABLED },
    { "enabled", MLX5_ENABLED },
    { "open", MLX5_OPEN },
    {},
};

const RdmaFirmware mlx5_firmware = {
    .tables = mlx5_command_tables,
    .arguments = &mlx5_arguments_layout,
    .statuses = statuses,
    .states = states,
    .bad_opcode_status = MLX5_BAD_OP,
    .bad_state_status = MLX5_BAD_SYS_STATE,
    .bad_parameter_status = MLX5_BAD_PARAM,
    .has_syndromes = true,
    .internal_error_status = MLX5_INTERNAL_ERR,
    .exhausted_status = MLX5_EXCEED_LIM,
    .qp_of = qp_of,
    .load = load_call,
    .finish = finish_call,
};

bool mlx5_check_changes(Mlx5 *mlx5, RdmaCall *call, uint64_t selected,
                        uint64_t known)
{
    if (selected & ~known) {
        rdma_call_refuse(&mlx5->adapter, call, MLX5_BAD_PARAM,
                         "the fields that mask 0x%" PRIx64
                         " selects cannot be changed",
                         selected & ~known);
    }
    return !(selected & ~known);
}
