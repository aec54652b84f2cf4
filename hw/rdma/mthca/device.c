/*
 * mthca-sim as a PCI device: its models, registers and tables of callbacks.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mthca/mthca.h"
#include "qemu/madvise.h"
#include "qemu/module.h"
#include "qemu/range.h"

#define TYPE_MTHCA "mthca-sim"

#define REGISTER_BAR_SIZE (1 * MiB)
#define WORD              4

#define PCIX_CAPABILITY    0x70
#define EXPRESS_CAPABILITY 0x60
#define MSIX_CAPABILITY    0x40
#define EXPRESS_GENERATION 1
#define EXPRESS_LANES      8

#define PCI_CLASS_INFINIBAND 0x0c06
#define PREFETCHABLE_64                                                        \
    (PCI_BASE_ADDRESS_MEM_TYPE_64 | PCI_BASE_ADDRESS_MEM_PREFETCH)

typedef struct MthcaTraits {
    bool memfree;
    bool express;
} MthcaTraits;

/* The first row with an opcode counts, so the family's own come first. */
#define COMMON_TABLES                                                          \
    mthca_firmware_commands, mthca_port_commands, mthca_memory_commands,       \
        mthca_eq_commands, mthca_cq_commands, mthca_qp_commands,               \
        mellanox_firmware_commands, mellanox_event_commands,                   \
        mellanox_port_commands, mellanox_multicast_commands,                   \
        mellanox_qp_commands

static const RdmaCommand *const tavor_tables[] = {
    mthca_tavor_commands,
    mthca_tavor_srq_commands,
    COMMON_TABLES,
    NULL,
};

static const RdmaCommand *const memfree_tables[] = {
    mthca_memfree_commands,
    mthca_memfree_srq_commands,
    mellanox_icm_commands,
    COMMON_TABLES,
    NULL,
};

static const RdmaFirmware tavor_firmware = { MELLANOX_FIRMWARE(tavor_tables) };
static const RdmaFirmware memfree_firmware = { MELLANOX_FIRMWARE(
    memfree_tables) };

/* The provider counts on 32 GIDs a port. */
#define INFINIHOST                                                             \
    .vendor_id = MELLANOX_VENDOR_ID, .oui = MELLANOX_OUI, .guid_count = 32,    \
    .pkey_count = 64, .max_mtu = 2048

static const RdmaModel models[] = {
    {
        INFINIHOST,
        .name = "arbel",
        .description = "MT25208 InfiniHost III Ex",
        .device_id = 0x6282,
        .revision = 0x20,
        .firmware_version = { 5, 3, 0 },
        .max_ports = 2,
        .speed = IB_SPEED_DDR,
        .traits = &(const MthcaTraits){ .memfree = true, .express = true },
    },
    {
        INFINIHOST,
        .name = "tavor",
        .description = "MT23108 InfiniHost",
        .device_id = 0x5a44,
        .revision = 0xa1,
        .firmware_version = { 3, 5, 0 },
        .max_ports = 2,
        .speed = IB_SPEED_SDR,
        .firmware = &tavor_firmware,
        .traits = &(const MthcaTraits){ .express = false },
    },
    {
        INFINIHOST,
        .name = "arbel-compat",
        .description = "MT25208 InfiniHost III Ex (Tavor mode)",
        .device_id = 0x6278,
        .revision = 0x20,
        .firmware_version = { 4, 8, 200 },
        .max_ports = 2,
        .speed = IB_SPEED_DDR,
        .firmware = &tavor_firmware,
        .traits = &(const MthcaTraits){ .express = true },
    },
    {
        INFINIHOST,
        .name = "sinai",
        .description = "MT25204 InfiniHost III Lx",
        .device_id = 0x6274,
        .revision = 0x20,
        .firmware_version = { 1, 2, 0 },
        .max_ports = 1,
        .speed = IB_SPEED_DDR,
        .traits = &(const MthcaTraits){ .memfree = true, .express = true },
    },
    {},
};

static const RdmaNamedValue capabilities[] = {
    { "srq", MTHCA_CAP_SRQ },
    { "atomics", MTHCA_CAP_ATOMICS },
    { "command-doorbells", MTHCA_CAP_COMMAND_DOORBELLS },
    { "ddr-bar", MTHCA_CAP_DDR_BAR },
    {},
};

static const RdmaFrontOps front = {
    .fetch_send = mthca_fetch_send,
    .fetch_receive = mthca_fetch_receive,
    .fetch_shared = mthca_fetch_shared,
    .count_shared = mthca_count_shared,
    .is_implied = mthca_is_implied,
    .write_completion = mthca_write_completion,
    .count_consumed = mthca_count_consumed,
    .notify = mthca_notify,
    .raise_event = mthca_raise_event,
    .read_pages = mellanox_read_pages,
    .list_group = mthca_list_group,
};

static const MellanoxFamily family = {
    .write_event = mthca_write_event,
    .repeats_slid = true,
};

static uint64_t read_register(RdmaAdapter *adapter, hwaddr offset,
                              unsigned size)
{
    Mthca *mthca = mthca_of(adapter);

    if (range_covers_byte(MELLANOX_HCR_OFFSET, mellanox_hcr_size, offset)) {
        return mellanox_hcr_read(&mthca->hca, offset - MELLANOX_HCR_OFFSET,
                                 size);
    }
    if (range_covers_byte(MTHCA_ERROR_BUFFER_OFFSET,
                          mthca_error_buffer_size - size + 1, offset)) {
        return ldn_le_p(
            &mthca->state.error_buffer[offset - MTHCA_ERROR_BUFFER_OFFSET],
            size);
    }
    if (!mthca->memfree &&
        offset == MTHCA_EVENT_CAUSE_OFFSET + MTHCA_LOW_WORD) {
        return bswap32(mthca_event_causes(mthca));
    }
    return 0;
}

static void write_eq_register(Mthca *mthca, hwaddr offset, uint32_t word)
{
    hwaddr from_first = offset - MTHCA_EQ_CONSUMED_OFFSET;

    if (!mthca->memfree) {
        if (offset == MTHCA_CLEAR_CAUSE_OFFSET + MTHCA_LOW_WORD) {
            mthca_clear_event_causes(mthca, word);
        }
    } else if (offset == MTHCA_EQ_ARM_OFFSET + MTHCA_LOW_WORD) {
        mthca_arm_eqs(mthca, word);
    } else if (from_first < MTHCA_REGISTER_SIZE << MTHCA_LOG_MAX_EQS &&
               from_first % MTHCA_REGISTER_SIZE == 0) {
        mthca_set_eq_consumed(mthca, from_first / MTHCA_REGISTER_SIZE, word);
    }
}

static void write_register(RdmaAdapter *adapter, hwaddr offset, uint64_t value,
                           unsigned size)
{
    if (range_covers_byte(MELLANOX_HCR_OFFSET, mellanox_hcr_size, offset)) {
        mellanox_hcr_write(mellanox_hca(adapter), offset - MELLANOX_HCR_OFFSET,
                           value, size);
    } else if (range_covers_byte(MTHCA_CLEAR_INTERRUPT_OFFSET,
                                 MTHCA_REGISTER_SIZE, offset) &&
               value) {
        rdma_adapter_clear_intx(adapter);
    } else if (offset == MELLANOX_RESET_OFFSET && bswap32(value) == 1) {
        rdma_adapter_reset(adapter);
    } else if (size == WORD) {
        write_eq_register(mthca_of(adapter), offset, bswap32(value));
    }
}

static uint64_t read_uar(RdmaAdapter *adapter, hwaddr offset, unsigned size)
{
    return 0;
}

/* Anonymous memory, which the host provides only where it is touched. */
static bool add_ddr(Mthca *mthca, Error **errp)
{
    if (!memory_region_init_ram_flags_nomigrate(&mthca->ddr, OBJECT(mthca),
                                                "mthca-ddr", MTHCA_DDR_SIZE,
                                                RAM_NORESERVE, errp)) {
        return false;
    }
    mthca->hca.ddr.data = memory_region_get_ram_ptr(&mthca->ddr);
    qemu_madvise(mthca->hca.ddr.data, MTHCA_DDR_SIZE, QEMU_MADV_NOHUGEPAGE);
    if (mthca_has(mthca, MTHCA_CAP_DDR_BAR)) {
        pci_register_bar(PCI_DEVICE(mthca), MTHCA_DDR_BAR, PREFETCHABLE_64,
                         &mthca->ddr);
    }
    return true;
}

static bool add_pcix(PCIDevice *device, Error **errp)
{
    if (pci_add_capability(device, PCI_CAP_ID_PCIX, PCIX_CAPABILITY,
                           PCI_CAP_PCIX_SIZEOF_V0, errp) < 0) {
        return false;
    }
    pci_set_word(device->wmask + PCIX_CAPABILITY + PCI_X_CMD,
                 PCI_X_CMD_MAX_READ | PCI_X_CMD_MAX_SPLIT);
    pci_set_long(device->config + PCIX_CAPABILITY + PCI_X_STATUS,
                 PCI_X_STATUS_64BIT | PCI_X_STATUS_133MHZ |
                     PCI_X_STATUS_MAX_READ);
    return true;
}

static bool mthca_realize(RdmaAdapter *adapter, Error **errp)
{
    Mthca *mthca = mthca_of(adapter);
    const MthcaTraits *traits = adapter->model->traits;

    mthca->memfree = traits->memfree;
    mthca->registers =
        (RdmaBar){ .read = read_register, .write = write_register };
    mthca->uars = (RdmaBar){ .read = read_uar, .write = mthca_write_uar };
    rdma_adapter_add_bar(adapter, &mthca->registers, MTHCA_REGISTER_BAR,
                         PCI_BASE_ADDRESS_MEM_TYPE_64, "mthca-registers",
                         REGISTER_BAR_SIZE);
    rdma_adapter_add_bar(adapter, &mthca->uars, MTHCA_UAR_BAR, PREFETCHABLE_64,
                         "mthca-uars", MTHCA_UARS * MELLANOX_PAGE_SIZE);
    if ((!mthca->memfree && !add_ddr(mthca, errp)) ||
        (!traits->express && !add_pcix(PCI_DEVICE(adapter), errp)) ||
        !rdma_adapter_add_msix(adapter, MTHCA_VECTORS, &mthca->registers,
                               MTHCA_REGISTER_BAR, MTHCA_MSIX_TABLE_OFFSET,
                               MTHCA_MSIX_PBA_OFFSET, MSIX_CAPABILITY, errp)) {
        return false;
    }
    if (traits->express) {
        rdma_adapter_add_express(adapter, EXPRESS_CAPABILITY,
                                 EXPRESS_GENERATION, EXPRESS_LANES);
    }
    mellanox_init(&mthca->hca, &family);
    return true;
}

static void mthca_reset(RdmaAdapter *adapter)
{
    Mthca *mthca = mthca_of(adapter);

    mellanox_reset(&mthca->hca);
    memset(&mthca->state, 0, sizeof(mthca->state));
}

static void mthca_unrealize(RdmaAdapter *adapter)
{
    mellanox_finalize(mellanox_hca(adapter));
}

static void port_changed(RdmaAdapter *adapter, IbPort *port, unsigned changes)
{
    mellanox_announce_port_state(mellanox_hca(adapter), port);
}

/* Commands still work: the driver tears everything down before it resets. */
static void mthca_fail(RdmaAdapter *adapter)
{
    uint8_t *buffer = mthca_of(adapter)->state.error_buffer;

    rdma_set(buffer, mthca_error_buffer.type, MTHCA_INTERNAL_ERROR);
    rdma_set(buffer, mthca_error_buffer.valid, true);
}

static void mthca_describe_qp(RdmaQp *base, json_t *row)
{
    const MellanoxWorkQueue *send = &mthca_qp_of(base)->send.counts;
    const MellanoxWorkQueue *receive = &mthca_qp_of(base)->receive.counts;

    if (mthca_of_engine(base->engine)->memfree) {
        rdma_describe_ring(row, "sq", send->fetched, send->size);
        rdma_describe_ring(row, "rq", receive->fetched, receive->size);
    } else {
        /* Tavor is not told the sizes. */
        json_object_set_new(row, "sq", json_sprintf("%u/?", send->fetched));
        json_object_set_new(row, "rq", json_sprintf("%u/?", receive->fetched));
    }
}

static void mthca_class_init(ObjectClass *object_class, void *data)
{
    RdmaAdapterClass *class = RDMA_ADAPTER_CLASS(object_class);
    PCIDeviceClass *pci = PCI_DEVICE_CLASS(object_class);

    DEVICE_CLASS(object_class)->desc = "Mellanox InfiniHost or InfiniHost III";
    pci->vendor_id = MELLANOX_VENDOR_ID;
    pci->class_id = PCI_CLASS_INFINIBAND;
    class->models = models;
    class->capabilities = capabilities;
    class->firmware = &memfree_firmware;
    class->front = &front;
    class->realize = mthca_realize;
    class->reset = mthca_reset;
    class->unrealize = mthca_unrealize;
    class->port_changed = port_changed;
    class->fail = mthca_fail;
    /* The driver would act on the event after freeing its mailboxes. */
    class->shuts_ports_quietly = true;
    class->describe_qp = mthca_describe_qp;
    class->list_objects = mellanox_list_objects;
}

static const TypeInfo mthca_types[] = {
    {
        .name = TYPE_MTHCA,
        .parent = TYPE_RDMA_ADAPTER,
        .instance_size = sizeof(Mthca),
        .class_init = mthca_class_init,
    },
};

DEFINE_TYPES(mthca_types)
