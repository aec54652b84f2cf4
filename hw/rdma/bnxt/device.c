/*
 * bnxt-sim as a PCI device: its models, registers and tables of callbacks.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/pci/pcie.h"
#include "hw/rdma/bnxt/function.h"
#include "hw/rdma/bnxt/roce-commands.h"
#include "qemu/module.h"
#include "qemu/range.h"
#include "qemu/units.h"

#define TYPE_BNXT "bnxt-sim"

#define BROADCOM_VENDOR_ID 0x14e4
#define BROADCOM_OUI       0x000af7

#define REGISTER_BAR_SIZE  (64 * KiB)
#define MSIX_BAR_SIZE      (8 * KiB)
#define MSIX_PBA_OFFSET    (4 * KiB)
#define VPD_CAPABILITY     0x50
#define EXPRESS_CAPABILITY 0xac
#define MSIX_CAPABILITY    0xa0
#define BAR_TYPE (PCI_BASE_ADDRESS_MEM_TYPE_64 | PCI_BASE_ADDRESS_MEM_PREFETCH)

typedef struct BnxtDevice {
    Bnxt bnxt;
    BnxtFunction function;
} BnxtDevice;

#define COMMON_CAPABILITIES                                                    \
    (BNXT_CAP_ROCE_V1 | BNXT_CAP_ROCE_V2 | BNXT_CAP_RECOVERY)

#define NETXTREME                                                              \
    .vendor_id = BROADCOM_VENDOR_ID, .oui = BROADCOM_OUI, .max_ports = 1,      \
    .guid_count = 1, .pkey_count = 1, .max_mtu = 4096, .speed = IB_SPEED_EDR

static const RdmaModel models[] = {
    {
        NETXTREME,
        .name = "bcm57508",
        .description = "Broadcom NetXtreme-E BCM57508",
        .device_id = 0x1750,
        .revision = 0x11,
        .firmware_version = { 226, 0, 145 },
        .traits =
            &(const BnxtTraits){
                .capabilities =
                    COMMON_CAPABILITIES | BNXT_CAP_P5 | BNXT_CAP_ATOMICS,
                .express_generation = 4,
                .express_lanes = 16,
                .speeds = HWRM_SPEED_10G | HWRM_SPEED_25G | HWRM_SPEED_40G |
                          HWRM_SPEED_50G | HWRM_SPEED_100G,
                .part_number = "BCM957508",
            },
    },
    {
        NETXTREME,
        .name = "bcm57414",
        .description = "Broadcom NetXtreme-E BCM57414",
        .device_id = 0x16d7,
        .revision = 0x01,
        .firmware_version = { 226, 0, 145 },
        .traits =
            &(const BnxtTraits){
                .capabilities = COMMON_CAPABILITIES,
                .express_generation = 3,
                .express_lanes = 8,
                .speeds = HWRM_SPEED_1G | HWRM_SPEED_10G | HWRM_SPEED_25G,
                .part_number = "BCM957414",
            },
    },
    {},
};

static const RdmaNamedValue capabilities[] = {
    { "roce", BNXT_CAP_ROCE_V1 | BNXT_CAP_ROCE_V2 },
    { "atomics", BNXT_CAP_ATOMICS },
    { "recovery", BNXT_CAP_RECOVERY },
    {},
};

static const RdmaCommand *const command_tables[] = {
    bnxt_firmware_commands,
    bnxt_function_commands,
    bnxt_health_commands,
    bnxt_port_commands,
    bnxt_statistics_commands,
    bnxt_ring_commands,
    bnxt_completion_commands,
    bnxt_vnic_commands,
    bnxt_filter_commands,
    bnxt_tunnel_commands,
    bnxt_roce_firmware_commands,
    bnxt_roce_counter_commands,
    bnxt_roce_address_commands,
    bnxt_roce_memory_commands,
    bnxt_roce_queue_commands,
    bnxt_roce_qp_commands,
    NULL,
};

static const RdmaNamedValue statuses[] = {
    { "OK", HWRM_SUCCESS },
    { "FAIL", HWRM_FAIL },
    { "INVALID_PARAMS", HWRM_INVALID_PARAMS },
    { "RESOURCE_ACCESS_DENIED", HWRM_ACCESS_DENIED },
    { "RESOURCE_ALLOC_ERROR", HWRM_ALLOC_ERROR },
    { "INVALID_FLAGS", HWRM_INVALID_FLAGS },
    { "INVALID_ENABLES", HWRM_INVALID_ENABLES },
    { "NO_BUFFER", HWRM_NO_BUFFER },
    { "HOT_RESET_PROGRESS", HWRM_HOT_RESET_PROGRESS },
    { "HWRM_ERROR", HWRM_INTERNAL_ERROR },
    { "BUSY", HWRM_BUSY },
    { "CMD_NOT_SUPPORTED", HWRM_NOT_SUPPORTED },
    { "RCFW_FAIL", RCFW_FAIL },
    { "RCFW_RESOURCES", RCFW_RESOURCES },
    { "RCFW_INVALID_CMD", RCFW_INVALID_CMD },
    { "RCFW_NOT_IMPLEMENTED", RCFW_NOT_IMPLEMENTED },
    { "RCFW_INVALID_PARAMETER", RCFW_INVALID_PARAMETER },
    { "RCFW_HARDWARE_ERROR", RCFW_HARDWARE_ERROR },
    { "RCFW_INTERNAL_ERROR", RCFW_INTERNAL_ERROR },
    {},
};

static const RdmaNamedValue states[] = {
    { "ready", BNXT_READY },
    { "registered", BNXT_REGISTERED },
    { "failed", BNXT_FAILED },
    {},
};

static const RdmaFirmware firmware = {
    .tables = command_tables,
    .arguments = &bnxt_call_layout,
    .statuses = statuses,
    .states = states,
    .bad_opcode_status = HWRM_NOT_SUPPORTED,
    .bad_state_status = HWRM_ACCESS_DENIED,
    .bad_parameter_status = HWRM_INVALID_PARAMS,
    .internal_error_status = HWRM_INTERNAL_ERROR,
    .exhausted_status = HWRM_ALLOC_ERROR,
    .status_for = bnxt_status_for,
    .qp_of = bnxt_qp_of,
    .load = bnxt_load,
    .finish = bnxt_finish,
};

static uint64_t read_register(RdmaAdapter *adapter, hwaddr offset,
                              unsigned size)
{
    return bnxt_read_health(bnxt_of(adapter), offset);
}

static void write_register(RdmaAdapter *adapter, hwaddr offset, uint64_t value,
                           unsigned size)
{
    Bnxt *bnxt = bnxt_of(adapter);
    bool alive = !bnxt_has_failed(bnxt);

    if (offset + size <= HWRM_MAILBOX_SIZE) {
        stn_le_p(bnxt->function->mailbox + offset, size, value);
    } else if (alive && offset == HWRM_TRIGGER) {
        bnxt_start_command(bnxt);
    } else if (alive &&
               range_covers_byte(BNXT_RCFW_OFFSET, BNXT_RCFW_SIZE, offset)) {
        bnxt_roce_write_register(bnxt, offset - BNXT_RCFW_OFFSET, value, size);
    } else {
        bnxt_write_health(bnxt, offset, value);
    }
}

static uint64_t read_nothing(RdmaAdapter *adapter, hwaddr offset, unsigned size)
{
    return 0;
}

static void write_nothing(RdmaAdapter *adapter, hwaddr offset, uint64_t value,
                          unsigned size)
{
}

static void add_capabilities(Bnxt *bnxt)
{
    PCIDevice *device = PCI_DEVICE(bnxt);
    const BnxtTraits *traits = bnxt_traits(bnxt);

    rdma_adapter_add_express(&bnxt->adapter, EXPRESS_CAPABILITY,
                             traits->express_generation, traits->express_lanes);
    /* Linux would set this, but only below a root port that QEMU lacks. */
    if (bnxt->capabilities & BNXT_CAP_ATOMICS) {
        pci_word_test_and_set_mask(device->config + EXPRESS_CAPABILITY +
                                       PCI_EXP_DEVCTL2,
                                   PCI_EXP_DEVCTL2_ATOMIC_REQ);
    }
    pcie_dev_ser_num_init(device, PCI_CONFIG_SPACE_SIZE, bnxt->adapter.guid);
    rdma_adapter_add_vpd(&bnxt->adapter, VPD_CAPABILITY, traits->part_number);
}

static bool bnxt_realize(RdmaAdapter *adapter, Error **errp)
{
    Bnxt *bnxt = bnxt_of(adapter);
    BnxtFunction *function = bnxt->function;

    bnxt->capabilities =
        bnxt_traits(bnxt)->capabilities & ~adapter->capabilities_off;
    function->registers =
        (RdmaBar){ .read = read_register, .write = write_register };
    function->doorbells =
        (RdmaBar){ .read = read_nothing, .write = bnxt_write_doorbell };
    function->vectors =
        (RdmaBar){ .read = read_nothing, .write = write_nothing };
    rdma_adapter_add_bar(adapter, &function->registers, BNXT_REGISTER_BAR,
                         BAR_TYPE, "bnxt-registers", REGISTER_BAR_SIZE);
    rdma_adapter_add_bar(adapter, &function->doorbells, BNXT_DOORBELL_BAR,
                         BAR_TYPE, "bnxt-doorbells", BNXT_DOORBELL_BAR_SIZE);
    rdma_adapter_add_bar(adapter, &function->vectors, BNXT_MSIX_BAR, BAR_TYPE,
                         "bnxt-vectors", MSIX_BAR_SIZE);
    if (!rdma_adapter_add_msix(adapter, BNXT_VECTORS, &function->vectors,
                               BNXT_MSIX_BAR, 0, MSIX_PBA_OFFSET,
                               MSIX_CAPABILITY, errp)) {
        return false;
    }
    add_capabilities(bnxt);
    bnxt_init_health(bnxt);
    bnxt_reset_phy(bnxt);
    bnxt_roce_init(bnxt);
    return true;
}

static void bnxt_reset(RdmaAdapter *adapter)
{
    Bnxt *bnxt = bnxt_of(adapter);
    BnxtFunction *function = bnxt->function;

    bnxt_roce_reset(bnxt);
    bnxt_destroy_all(bnxt);
    rdma_timer_stop(&function->restart_timer);
    memset(&function->state, 0, sizeof(function->state));
    bnxt_reset_phy(bnxt);
    adapter->engine.counters = (RdmaEngineCounters){};
}

static void bnxt_unrealize(RdmaAdapter *adapter)
{
    Bnxt *bnxt = bnxt_of(adapter);

    bnxt_roce_finalize(bnxt);
    rdma_timer_destroy(&bnxt->function->restart_timer);
}

static void bnxt_instance_init(Object *object)
{
    BnxtDevice *device = OBJECT_CHECK(BnxtDevice, object, TYPE_BNXT);

    device->bnxt.function = &device->function;
    device->function.bnxt = &device->bnxt;
}

static void bnxt_class_init(ObjectClass *object_class, void *data)
{
    RdmaAdapterClass *class = RDMA_ADAPTER_CLASS(object_class);
    PCIDeviceClass *pci = PCI_DEVICE_CLASS(object_class);

    DEVICE_CLASS(object_class)->desc = "Broadcom NetXtreme-E";
    pci->vendor_id = BROADCOM_VENDOR_ID;
    pci->class_id = PCI_CLASS_NETWORK_ETHERNET;
    class->models = models;
    class->capabilities = capabilities;
    class->firmware = &firmware;
    class->front = &bnxt_roce_front;
    class->ethernet_only = true;
    class->realize = bnxt_realize;
    class->reset = bnxt_reset;
    class->unrealize = bnxt_unrealize;
    class->port_changed = bnxt_port_changed;
    class->steer_frame = bnxt_steer_frame;
    class->port_writable = bnxt_port_writable;
    class->fail = bnxt_fail;
    class->describe_qp = bnxt_roce_describe_qp;
    class->list_objects = bnxt_list_objects;
}

static const TypeInfo bnxt_types[] = {
    {
        .name = TYPE_BNXT,
        .parent = TYPE_RDMA_ADAPTER,
        .instance_size = sizeof(BnxtDevice),
        .instance_init = bnxt_instance_init,
        .class_init = bnxt_class_init,
    },
};

DEFINE_TYPES(bnxt_types)
