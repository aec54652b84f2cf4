/*
 * mlx5-sim as a PCI device: its model, BAR and life cycle.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mlx5/core.h"
#include "qemu/module.h"

#define TYPE_MLX5 "mlx5-sim"

#define BAR_SIZE (MELLANOX_PAGE_SIZE << MLX5_LOG_UARS)

#define EXPRESS_CAPABILITY 0x60
#define MSIX_CAPABILITY    0x9c
#define EXPRESS_GENERATION 3
#define EXPRESS_LANES      16

#define PCI_CLASS_INFINIBAND 0x0207

static const RdmaModel models[] = {
    {
        .name = "cx4",
        .description = "MT4115 ConnectX-4",
        .vendor_id = MELLANOX_VENDOR_ID,
        .device_id = 0x1013,
        .oui = MELLANOX_OUI,
        .firmware_version = { 12, 28, 2006 },
        .max_ports = 1,
        .guid_count = 8,
        .pkey_count = 128,
        .max_mtu = 4096,
        .speed = IB_SPEED_EDR,
    },
    {},
};

static const RdmaNamedValue features[] = {
    { "atomics", MLX5_HAS_ATOMICS },
    { "windows", MLX5_HAS_WINDOWS },
    { "cq-resize", MLX5_HAS_CQ_RESIZE },
    { "cq-moderation", MLX5_HAS_CQ_MODERATION },
    { "roce", MLX5_HAS_ROCE | MLX5_HAS_ROCE_V2 },
    { "roce-v2", MLX5_HAS_ROCE_V2 },
    { "checksum", MLX5_HAS_CHECKSUMS },
    { "tso", MLX5_HAS_TSO },
    {},
};

static uint64_t read_bar(RdmaAdapter *adapter, hwaddr offset, unsigned size)
{
    return offset + size <= mlx5_segment_size
               ? mlx5_read_segment(mlx5_of(adapter), offset, size)
               : 0;
}

static void write_bar(RdmaAdapter *adapter, hwaddr offset, uint64_t value,
                      unsigned size)
{
    if (offset >= (hwaddr)MLX5_FIRST_UAR * MELLANOX_PAGE_SIZE) {
        mlx5_write_uar(mlx5_of(adapter), offset, value, size);
    } else if (offset + size <= mlx5_segment_size) {
        mlx5_write_segment(mlx5_of(adapter), offset, value, size);
    }
}

static void write_config(PCIDevice *device, uint32_t address, uint32_t value,
                         int size)
{
    ObjectClass *parent = object_class_by_name(TYPE_RDMA_ADAPTER);

    if (!mlx5_write_gateway(mlx5_of(RDMA_ADAPTER(device)), address, value,
                            size)) {
        PCI_DEVICE_CLASS(parent)->config_write(device, address, value, size);
    }
}

static void mlx5_reset(RdmaAdapter *adapter)
{
    Mlx5 *mlx5 = mlx5_of(adapter);

    mlx5_disable(mlx5);
    mlx5_reset_segment(mlx5);
    mlx5_reset_gateway(mlx5);
    for (unsigned i = 0; i < MLX5_COMMAND_SLOTS; i++) {
        mlx5->firmware->slots[i].busy = false;
    }
}

static bool mlx5_realize(RdmaAdapter *adapter, Error **errp)
{
    Mlx5 *mlx5 = mlx5_of(adapter);

    mlx5->features = ~adapter->capabilities_off;
    mlx5->bar = (RdmaBar){ .read = read_bar, .write = write_bar };
    rdma_adapter_add_bar(adapter, &mlx5->bar, 0,
                         PCI_BASE_ADDRESS_MEM_TYPE_64 |
                             PCI_BASE_ADDRESS_MEM_PREFETCH,
                         "mlx5-registers", BAR_SIZE);
    if (!rdma_adapter_add_msix(adapter, MLX5_VECTORS, &mlx5->bar, 0,
                               MLX5_MSIX_TABLE_OFFSET, MLX5_MSIX_PBA_OFFSET,
                               MSIX_CAPABILITY, errp)) {
        return false;
    }
    rdma_adapter_add_express(adapter, EXPRESS_CAPABILITY, EXPRESS_GENERATION,
                             EXPRESS_LANES);
    if (!mlx5_is_ethernet(mlx5)) {
        pci_config_set_class(PCI_DEVICE(adapter)->config, PCI_CLASS_INFINIBAND);
    }
    mlx5->firmware = g_new0(Mlx5Firmware, 1);
    mlx5->firmware->pages = mlx5_new_page_set();
    /* mlx5_ib discards the traps that it is given. */
    ib_transport_send_traps(adapter->transport);
    mlx5_add_gateway(mlx5);
    mlx5_init_tables(mlx5);
    mlx5_gather_capabilities(mlx5);
    mlx5_reset(adapter);
    return true;
}

static void mlx5_unrealize(RdmaAdapter *adapter)
{
    Mlx5 *mlx5 = mlx5_of(adapter);

    mlx5_free_tables(mlx5);
    g_tree_unref(mlx5->firmware->pages);
    g_clear_pointer(&mlx5->firmware, g_free);
}

static void describe_qp(RdmaQp *qp, json_t *row)
{
    Mlx5Queue *queue = mlx5_queue_of(qp);

    if (queue->ops->describe) {
        queue->ops->describe(queue, row);
    }
}

static void mlx5_class_init(ObjectClass *object_class, void *data)
{
    RdmaAdapterClass *class = RDMA_ADAPTER_CLASS(object_class);
    PCIDeviceClass *pci = PCI_DEVICE_CLASS(object_class);

    DEVICE_CLASS(object_class)->desc = "Mellanox ConnectX-4";
    pci->vendor_id = MELLANOX_VENDOR_ID;
    pci->class_id = PCI_CLASS_NETWORK_ETHERNET;
    pci->config_write = write_config;
    class->models = models;
    class->capabilities = features;
    class->firmware = &mlx5_firmware;
    class->realize = mlx5_realize;
    class->reset = mlx5_reset;
    class->unrealize = mlx5_unrealize;
    class->port_changed = mlx5_port_changed;
    class->fail = mlx5_fail;
    class->describe_qp = describe_qp;
    class->list_objects = mlx5_list_objects;
    mlx5_set_class_hooks(class);
}

static const TypeInfo mlx5_types[] = {
    {
        .name = TYPE_MLX5,
        .parent = TYPE_RDMA_ADAPTER,
        .instance_size = sizeof(Mlx5),
        .class_init = mlx5_class_init,
    },
};

DEFINE_TYPES(mlx5_types)
