/*
 * nes-sim as a PCI device: its registers, resets and tables of callbacks.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/nes/nes.h"
#include "qapi/error.h"
#include "qemu/module.h"

#define TYPE_NES "nes-sim"

#define MSI_CAPABILITY     0x40
#define EXPRESS_CAPABILITY 0x60
#define EXPRESS_GENERATION 1
#define EXPRESS_LANES      8

/* The module is in bits 12:8, and the driver counts on its not being 0. */
#define CRITICAL_ERROR_CODE 0x0101

static const RdmaModel models[] = {
    {
        .name = "ne020",
        .description = "NetEffect NE020",
        .vendor_id = NES_VENDOR_ID,
        .device_id = NES_DEVICE_ID,
        .revision = 5,
        .oui = 0x001255,
        .firmware_version = { 3, 23, 0 },
        .max_ports = 1,
        .guid_count = 1,
        .pkey_count = 1,
        .max_mtu = 4096,
        .speed = IB_SPEED_SDR,
    },
    {},
};

static const RdmaNamedValue capabilities[] = {
    { "pau", NES_CAP_PAU },
    {},
};

static const RdmaFrontOps front = {
    .fetch_send = nes_fetch_send,
    .fetch_receive = nes_fetch_receive,
    .write_completion = nes_write_completion,
    .is_implied = nes_is_implied,
    .qp_stops = nes_stop_qp,
    .count_consumed = nes_count_consumed,
    .notify = nes_notify,
    .raise_event = nes_raise_engine_event,
    .load_pages = nes_load_pages,
};

static const IwarpFrontOps iwarp_front = {
    .raise_event = nes_raise_iwarp_event,
    .divert = nes_divert,
};

static uint64_t read_register(RdmaAdapter *adapter, hwaddr offset,
                              unsigned size)
{
    Nes *nes = nes_of(adapter);
    const NesState *state = &nes->state;

    switch (offset) {
    case NES_INTERRUPT_STATUS:
        return nes_interrupt_status(nes);
    case NES_INTERRUPT_MASK:
        return state->interrupt_mask;
    case NES_INTERRUPT_PENDING:
        return nes_claim_interrupt(nes);
    case NES_INTERFACE_STATUS:
        return state->interface_status;
    case NES_INTERFACE_MASK:
        return state->interface_mask;
    case NES_TIMER_STATUS:
        return state->timer_status;
    case NES_TIMER_CONTROL:
        return state->timer_control;
    case NES_EEPROM_COMMAND:
        return state->eeprom_address;
    case NES_EEPROM_DATA:
        return nes_read_eeprom(nes, state->eeprom_address);
    case NES_RESET:
        return NES_STRAP_10G | NES_RESET_DONE;
    case NES_INDEX:
        return state->index;
    case NES_INDEXED_DATA:
        return nes_read_indexed(nes, state->index);
    default:
        return 0;
    }
}

static void write_interrupt_register(Nes *nes, hwaddr offset, uint32_t value)
{
    NesState *state = &nes->state;

    switch (offset) {
    case NES_INTERRUPT_STATUS:
        state->interrupt_status &= ~value;
        break;
    case NES_INTERRUPT_MASK:
        state->interrupt_mask = value;
        state->interrupt_held = false;
        break;
    case NES_INTERFACE_STATUS:
        state->interface_status &= ~value;
        break;
    case NES_INTERFACE_MASK:
        state->interface_mask = value;
        break;
    case NES_TIMER_STATUS:
        state->timer_status &= ~value;
        break;
    case NES_TIMER_CONTROL:
        state->timer_control = value;
        rdma_timer_stop(&nes->periodic_timer);
        break;
    default:
        return;
    }
    nes_update_interrupt(nes);
}

static void write_register(RdmaAdapter *adapter, hwaddr offset, uint64_t value,
                           unsigned size)
{
    Nes *nes = nes_of(adapter);

    if (size != sizeof(uint32_t)) {
        return;
    }
    switch (offset) {
    case NES_EEPROM_COMMAND:
        if (value & NES_EEPROM_READ) {
            nes->state.eeprom_address = (uint16_t)value;
        }
        break;
    case NES_RESET:
        /* The driver resets the port at run time too, and the queues live on.
         */
        if (value & NES_RESET_START && !(value & NES_RESET_PORT_ONLY)) {
            rdma_adapter_reset(adapter);
        }
        break;
    case NES_CQ_ACKNOWLEDGE:
        nes_acknowledge_cq(nes, value);
        break;
    case NES_WQ_DOORBELL:
        nes_ring_wq(nes, NES_ANY_PD, value);
        break;
    case NES_CQ_DOORBELL:
        nes_ring_cq(nes, NES_ANY_PD, value);
        break;
    case NES_AEQ_DOORBELL:
        nes_credit_aeq(nes, value >> NES_AEQ_CREDIT_SHIFT);
        break;
    case NES_INDEX:
        nes->state.index = value;
        break;
    case NES_INDEXED_DATA:
        nes_write_indexed(nes, nes->state.index, value);
        break;
    default:
        write_interrupt_register(nes, offset, value);
    }
}

static uint64_t read_doorbell(RdmaAdapter *adapter, hwaddr offset,
                              unsigned size)
{
    return 0;
}

/* PDs count from 1, and each has a page. */
static void write_doorbell(RdmaAdapter *adapter, hwaddr offset, uint64_t value,
                           unsigned size)
{
    uint32_t pd = offset / NES_PAGE_SIZE + 1;

    if (size != sizeof(uint32_t)) {
        return;
    }
    if (offset % NES_PAGE_SIZE == NES_PAGE_WQ_DOORBELL) {
        nes_ring_wq(nes_of(adapter), pd, value);
    } else if (offset % NES_PAGE_SIZE == NES_PAGE_CQ_DOORBELL) {
        nes_ring_cq(nes_of(adapter), pd, value);
    }
}

/* The PHY needs no driver: the link comes up by itself after a reset. */
static void open_port(RdmaTask *task)
{
    rdma_adapter_set_port_open(&container_of(task, Nes, link_task)->adapter, 1,
                               true);
}

static bool nes_realize(RdmaAdapter *adapter, Error **errp)
{
    Nes *nes = nes_of(adapter);
    const RdmaFirmwareVersion *version = &adapter->firmware_version;

    if (version->major > UINT8_MAX || version->minor > UINT8_MAX ||
        version->patch) {
        error_setg(errp, "fw-version= is MAJOR.MINOR.0 on this card, with "
                         "numbers up to 255");
        return false;
    }
    if (!rdma_adapter_add_msi(adapter, MSI_CAPABILITY, errp)) {
        return false;
    }
    rdma_adapter_add_express(adapter, EXPRESS_CAPABILITY, EXPRESS_GENERATION,
                             EXPRESS_LANES);
    nes->registers =
        (RdmaBar){ .read = read_register, .write = write_register };
    nes->doorbells =
        (RdmaBar){ .read = read_doorbell, .write = write_doorbell };
    rdma_adapter_add_bar(adapter, &nes->registers, NES_REGISTER_BAR,
                         PCI_BASE_ADDRESS_MEM_TYPE_64, "nes-registers",
                         NES_PAGE_SIZE);
    rdma_adapter_add_bar(adapter, &nes->doorbells, NES_DOORBELL_BAR,
                         PCI_BASE_ADDRESS_MEM_TYPE_64, "nes-doorbells",
                         (uint64_t)NES_PDS * NES_PAGE_SIZE);
    adapter->engine.key_index_mask = NES_STAG_INDEX_MASK;
    adapter->engine.reserved_key = NES_PHYSICAL_KEY;
    rdma_task_init(&nes->link_task, &adapter->host, open_port);
    rdma_task_init(&nes->control_task, &adapter->host, nes_resume_commands);
    rdma_timer_init(&nes->periodic_timer, &adapter->host, nes_timer_expired);
    rdma_timer_init(&nes->first_event_timer, &adapter->host,
                    nes_repeat_first_event);
    return true;
}

static void nes_reset(RdmaAdapter *adapter)
{
    Nes *nes = nes_of(adapter);

    nes_remove_objects(nes);
    memset(&nes->state, 0, sizeof(nes->state));
    *nes_indexed(nes, NES_MAC_MASK) = UINT32_MAX;
    iwarp_set_diverting(adapter->iwarp, false);
    rdma_task_cancel(&nes->control_task);
    rdma_timer_stop(&nes->periodic_timer);
    rdma_task_schedule(&nes->link_task);
}

static void nes_unrealize(RdmaAdapter *adapter)
{
    Nes *nes = nes_of(adapter);

    rdma_task_cancel(&nes->link_task);
    rdma_timer_destroy(&nes->periodic_timer);
    rdma_timer_destroy(&nes->first_event_timer);
}

static void port_changed(RdmaAdapter *adapter, IbPort *port, unsigned changes)
{
    *nes_indexed(nes_of(adapter), NES_MAC_STATUS) |= NES_MAC_LINK_CHANGE;
    nes_update_interrupt(nes_of(adapter));
}

/* The driver only logs the error. Loading it again resets the card. */
static void nes_fail(RdmaAdapter *adapter)
{
    Nes *nes = nes_of(adapter);

    *nes_indexed(nes, NES_ERROR_STATUS) = CRITICAL_ERROR_CODE;
    nes->state.interface_status |= NES_INTERFACE_CRITICAL_ERROR;
    nes_update_interrupt(nes);
}

static void list_objects(RdmaAdapter *adapter, json_t *rows)
{
    Nes *nes = nes_of(adapter);

    rdma_describe_objects(rows, "ceq", nes_count_ceqs(nes));
    rdma_describe_objects(rows, "aeq", nes->state.aeq.ring.size != 0);
    rdma_describe_objects(
        rows, "tcp-port",
        bitmap_count_one(nes->state.accelerated_ports, NES_TCP_PORTS));
}

static void nes_class_init(ObjectClass *object_class, void *data)
{
    RdmaAdapterClass *class = RDMA_ADAPTER_CLASS(object_class);
    PCIDeviceClass *pci = PCI_DEVICE_CLASS(object_class);

    DEVICE_CLASS(object_class)->desc = "NetEffect NE020 iWARP adapter";
    pci->vendor_id = NES_VENDOR_ID;
    pci->class_id = PCI_CLASS_NETWORK_ETHERNET;
    class->models = models;
    class->capabilities = capabilities;
    class->firmware = &nes_firmware;
    class->front = &front;
    class->iwarp = &iwarp_front;
    class->ethernet_only = true;
    class->first_ordinary_queue = NES_FIRST_IWARP;
    class->realize = nes_realize;
    class->reset = nes_reset;
    class->unrealize = nes_unrealize;
    class->port_changed = port_changed;
    class->steer_frame = nes_steer_frame;
    class->fail = nes_fail;
    class->describe_qp = nes_describe_qp;
    class->list_objects = list_objects;
}

static const TypeInfo nes_types[] = {
    {
        .name = TYPE_NES,
        .parent = TYPE_RDMA_ADAPTER,
        .instance_size = sizeof(Nes),
        .class_init = nes_class_init,
    },
};

DEFINE_TYPES(nes_types)
