/*
 * mlx4-sim as a PCI device: its models, registers and tables of callbacks.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mlx4/mlx4.h"
#include "qemu/module.h"
#include "qemu/units.h"

#define TYPE_MLX4 "mlx4-sim"

#define REGISTER_BAR_SIZE (1 * MiB)
/* The upper half has the BlueFlame pages. */
#define UAR_BAR_SIZE (2 * MLX4_UARS * MELLANOX_PAGE_SIZE)

#define EXPRESS_CAPABILITY 0x60
#define MSIX_CAPABILITY    0x9c
#define EXPRESS_LANES      8

#define INTERNAL_ERROR_SYNDROME 1

typedef struct Mlx4Traits {
    unsigned capabilities;
    unsigned express_generation;
} Mlx4Traits;

#define CX2_CAPABILITIES                                                       \
    (MLX4_CAP_ROCE | MLX4_CAP_TSO | MLX4_CAP_XRC | MLX4_CAP_ATOMICS |          \
     MLX4_CAP_WINDOWS | MLX4_CAP_RAW_ETHERTYPE | MLX4_CAP_PATH_MIGRATION |     \
     MLX4_CAP_BLUEFLAME | MLX4_CAP_IPOIB_OFFLOADS |                            \
     MLX4_CAP_FAST_REGISTRATION | MLX4_CAP_RESERVED_LKEY | MLX4_CAP_COUNTERS)
#define CX3_CAPABILITIES                                                       \
    (CX2_CAPABILITIES | MLX4_CAP_FLOW_STEERING | MLX4_CAP_TYPE_2_WINDOWS |     \
     MLX4_CAP_PORT_EVENTS | MLX4_CAP_TIMESTAMPS | MLX4_CAP_CQE_64 |            \
     MLX4_CAP_EQE_64)

#define CONNECTX                                                               \
    .vendor_id = MELLANOX_VENDOR_ID, .oui = MELLANOX_OUI, .max_ports = 2,      \
    .guid_count = 128, .pkey_count = 128, .max_mtu = 4096

static const RdmaModel models[] = {
    {
        CONNECTX,
        .name = "cx3pro",
        .description = "MT4103 ConnectX-3 Pro",
        .device_id = 0x1007,
        .firmware_version = { 2, 42, 5000 },
        .speed = IB_SPEED_FDR,
        .traits =
            &(const Mlx4Traits){ CX3_CAPABILITIES | MLX4_CAP_DRIVER_CQ_INIT |
                                     MLX4_CAP_ROCE_V2,
                                 3 },
    },
    {
        CONNECTX,
        .name = "cx3",
        .description = "MT4099 ConnectX-3",
        .device_id = 0x1003,
        .revision = 0x01,
        .firmware_version = { 2, 42, 5000 },
        .speed = IB_SPEED_FDR,
        .traits = &(const Mlx4Traits){ CX3_CAPABILITIES, 3 },
    },
    {
        CONNECTX,
        .name = "cx2",
        .description = "MT26428 ConnectX-2",
        .device_id = 0x673c,
        .revision = 0xb0,
        .firmware_version = { 2, 9, 1000 },
        .speed = IB_SPEED_QDR,
        .traits = &(const Mlx4Traits){ CX2_CAPABILITIES, 2 },
    },
    {},
};

static const RdmaNamedValue capabilities[] = {
    { "xrc", MLX4_CAP_XRC },
    { "raw-ethertype", MLX4_CAP_RAW_ETHERTYPE },
    { "path-migration", MLX4_CAP_PATH_MIGRATION },
    { "blueflame", MLX4_CAP_BLUEFLAME },
    { "timestamps", MLX4_CAP_TIMESTAMPS },
    { "ipoib-offloads", MLX4_CAP_IPOIB_OFFLOADS },
    { "atomics", MLX4_CAP_ATOMICS },
    { "windows", MLX4_CAP_WINDOWS | MLX4_CAP_TYPE_2_WINDOWS },
    { "type-2-windows", MLX4_CAP_TYPE_2_WINDOWS },
    { "fast-registration", MLX4_CAP_FAST_REGISTRATION },
    { "reserved-lkey", MLX4_CAP_RESERVED_LKEY },
    { "counters", MLX4_CAP_COUNTERS },
    { "port-events", MLX4_CAP_PORT_EVENTS },
    { "cqe-64", MLX4_CAP_CQE_64 },
    { "eqe-64", MLX4_CAP_EQE_64 },
    { "driver-cq-init", MLX4_CAP_DRIVER_CQ_INIT },
    { "roce", MLX4_CAP_ROCE | MLX4_CAP_ROCE_V2 },
    { "roce-v2", MLX4_CAP_ROCE_V2 },
    { "tso", MLX4_CAP_TSO },
    { "flow-steering", MLX4_CAP_FLOW_STEERING },
    {},
};

static const RdmaCommand *const command_tables[] = {
    mellanox_firmware_commands,
    mellanox_icm_commands,
    mellanox_event_commands,
    mellanox_port_commands,
    mellanox_multicast_commands,
    mellanox_qp_commands,
    mlx4_firmware_commands,
    mlx4_port_commands,
    mlx4_ethernet_commands,
    mlx4_rule_commands,
    mlx4_counter_commands,
    mlx4_mpt_commands,
    mlx4_eq_commands,
    mlx4_cq_commands,
    mlx4_srq_commands,
    mlx4_qp_commands,
    NULL,
};

static const RdmaFirmware firmware = { MELLANOX_FIRMWARE(command_tables) };

static void raise_event(RdmaEngine *engine, RdmaEvent event, uint32_t number)
{
    Mlx4 *mlx4 = mlx4_of_engine(engine);

    if (event == RDMA_EVENT_PATH_MIGRATED) {
        Mlx4Qp *qp = mellanox_lookup(&mlx4->hca, MELLANOX_QP, number);

        mlx4_migrate_context(qp->context);
    }
    mlx4_count_event(mlx4, event);
    mellanox_raise_event(engine, event, number);
}

static const RdmaFrontOps front = {
    .fetch_send = mlx4_fetch_send,
    .fetch_receive = mlx4_fetch_receive,
    .fetch_shared = mellanox_fetch_shared,
    .count_shared = mellanox_count_shared,
    .write_completion = mlx4_write_completion,
    .count_consumed = mlx4_count_consumed,
    .notify = mlx4_notify,
    .raise_event = raise_event,
    .read_pages = mellanox_read_pages,
    .load_pages = mlx4_load_pages,
    .list_group = mlx4_list_group,
};

static const MellanoxFamily family = {
    .write_event = mlx4_write_event,
    .write_default_group = mlx4_write_default_group,
};

static bool within(hwaddr offset, hwaddr start, hwaddr size)
{
    return offset >= start && offset < start + size;
}

/* The rest reads as zero, which leaves the ownership and reset locks free. */
static uint64_t read_register(RdmaAdapter *adapter, hwaddr offset,
                              unsigned size)
{
    Mlx4 *mlx4 = mlx4_of(adapter);

    if (within(offset, MELLANOX_HCR_OFFSET, mellanox_hcr_size)) {
        return mellanox_hcr_read(&mlx4->hca, offset - MELLANOX_HCR_OFFSET,
                                 size);
    }
    if (within(offset, MLX4_CLOCK_OFFSET, mlx4_clock_size - size + 1)) {
        return mlx4_read_clock(offset - MLX4_CLOCK_OFFSET, size);
    }
    if (within(offset, MLX4_ERROR_BUFFER_OFFSET,
               mlx4_error_buffer_size - size + 1)) {
        return ldn_le_p(
            &mlx4->state.error_buffer[offset - MLX4_ERROR_BUFFER_OFFSET], size);
    }
    return 0;
}

static void write_register(RdmaAdapter *adapter, hwaddr offset, uint64_t value,
                           unsigned size)
{
    if (within(offset, MELLANOX_HCR_OFFSET, mellanox_hcr_size)) {
        mellanox_hcr_write(mellanox_hca(adapter), offset - MELLANOX_HCR_OFFSET,
                           value, size);
    } else if (within(offset, MLX4_CLEAR_INTERRUPT_OFFSET,
                      MLX4_CLEAR_INTERRUPT_SIZE) &&
               value) {
        rdma_adapter_clear_intx(adapter);
    } else if (offset == MELLANOX_RESET_OFFSET && bswap32(value) == 1) {
        rdma_adapter_reset(adapter);
    }
}

static uint64_t read_uar(RdmaAdapter *adapter, hwaddr offset, unsigned size)
{
    return 0;
}

static bool mlx4_realize(RdmaAdapter *adapter, Error **errp)
{
    Mlx4 *mlx4 = mlx4_of(adapter);
    const Mlx4Traits *traits = adapter->model->traits;

    mlx4->capabilities = traits->capabilities & ~adapter->capabilities_off;
    mlx4->registers =
        (RdmaBar){ .read = read_register, .write = write_register };
    mlx4->uars = (RdmaBar){ .read = read_uar, .write = mlx4_write_uar };
    rdma_adapter_add_bar(adapter, &mlx4->registers, MLX4_REGISTER_BAR,
                         PCI_BASE_ADDRESS_MEM_TYPE_64, "mlx4-registers",
                         REGISTER_BAR_SIZE);
    rdma_adapter_add_bar(adapter, &mlx4->uars, MLX4_UAR_BAR,
                         PCI_BASE_ADDRESS_MEM_TYPE_64 |
                             PCI_BASE_ADDRESS_MEM_PREFETCH,
                         "mlx4-uars", UAR_BAR_SIZE);
    if (!rdma_adapter_add_msix(adapter, MLX4_VECTORS, &mlx4->registers,
                               MLX4_REGISTER_BAR, MLX4_MSIX_TABLE_OFFSET,
                               MLX4_MSIX_PBA_OFFSET, MSIX_CAPABILITY, errp)) {
        return false;
    }
    rdma_adapter_add_express(adapter, EXPRESS_CAPABILITY,
                             traits->express_generation, EXPRESS_LANES);
    mellanox_init(&mlx4->hca, &family);
    return true;
}

static void mlx4_reset(RdmaAdapter *adapter)
{
    Mlx4 *mlx4 = mlx4_of(adapter);

    mellanox_reset(&mlx4->hca);
    mlx4_clear_rules(mlx4);
    memset(&mlx4->state, 0, sizeof(mlx4->state));
    adapter->engine.counters = (RdmaEngineCounters){};
}

static void mlx4_unrealize(RdmaAdapter *adapter)
{
    mellanox_finalize(mellanox_hca(adapter));
}

static void mlx4_fail(RdmaAdapter *adapter)
{
    Mlx4 *mlx4 = mlx4_of(adapter);
    uint8_t *buffer = mlx4->state.error_buffer;

    rdma_set(buffer, mlx4_error_buffer.syndrome, INTERNAL_ERROR_SYNDROME);
    rdma_set(buffer, mlx4_error_buffer.major, adapter->firmware_version.major);
    rdma_set(buffer, mlx4_error_buffer.minor, adapter->firmware_version.minor);
    rdma_set(buffer, mlx4_error_buffer.patch, adapter->firmware_version.patch);
    mlx4->hca.refuses_commands = true;
}

static void mlx4_describe_qp(RdmaQp *base, json_t *row)
{
    const Mlx4Qp *qp = container_of(base, Mlx4Qp, base);

    rdma_describe_ring(row, "sq", qp->send.fetched, qp->send.size);
    rdma_describe_ring(row, "rq", qp->receive.fetched, qp->receive.size);
}

static void mlx4_class_init(ObjectClass *object_class, void *data)
{
    RdmaAdapterClass *class = RDMA_ADAPTER_CLASS(object_class);
    PCIDeviceClass *pci = PCI_DEVICE_CLASS(object_class);

    DEVICE_CLASS(object_class)->desc = "Mellanox ConnectX-2 or ConnectX-3";
    pci->vendor_id = MELLANOX_VENDOR_ID;
    pci->class_id = PCI_CLASS_NETWORK_OTHER;
    class->models = models;
    class->capabilities = capabilities;
    class->firmware = &firmware;
    class->front = &front;
    class->realize = mlx4_realize;
    class->reset = mlx4_reset;
    class->unrealize = mlx4_unrealize;
    class->port_changed = mlx4_port_changed;
    class->steer_frame = mlx4_steer_frame;
    class->fail = mlx4_fail;
    class->describe_qp = mlx4_describe_qp;
    class->list_objects = mellanox_list_objects;
}

static const TypeInfo mlx4_types[] = {
    {
        .name = TYPE_MLX4,
        .parent = TYPE_RDMA_ADAPTER,
        .instance_size = sizeof(Mlx4),
        .class_init = mlx4_class_init,
    },
};

DEFINE_TYPES(mlx4_types)
