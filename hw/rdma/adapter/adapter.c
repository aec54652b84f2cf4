/*
 * The life cycle that all adapters share.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/adapter/internal.h"
#include "migration/blocker.h"
#include "qapi/error.h"
#include "qemu/timer.h"
#include "trace.h"

static int64_t host_now(RdmaHost *host)
{
    return get_clock();
}

static const RdmaHostOps host_ops = {
    .now = host_now,
    .report = rdma_adapter_report,
    .dma_read = rdma_host_dma_read,
    .dma_write = rdma_host_dma_write,
};

static void describe_to_pci(RdmaAdapter *adapter)
{
    const RdmaModel *model = adapter->model;
    uint8_t *config = PCI_DEVICE(adapter)->config;

    pci_config_set_vendor_id(config, model->vendor_id);
    pci_config_set_device_id(config, model->device_id);
    pci_config_set_revision(config, model->revision);
    pci_config_set_interrupt_pin(config, 1);
}

static bool block_migration(RdmaAdapter *adapter, Error **errp)
{
    error_setg(&adapter->migration_blocker,
               "%s cannot be migrated or saved in a snapshot: its connections "
               "have state in other nodes on the fabric",
               object_get_typename(OBJECT(adapter)));
    return migrate_add_blocker(&adapter->migration_blocker, errp) == 0;
}

static void release(RdmaAdapter *adapter)
{
    rdma_adapter_stop_debugging(adapter);
    rdma_adapter_remove_capabilities(adapter);
    rdma_adapter_close_ports(adapter);
    rdma_engine_destroy(&adapter->engine);
    rdma_adapter_stop_dma(adapter);
    migrate_del_blocker(&adapter->migration_blocker);
}

static void realize(PCIDevice *device, Error **errp)
{
    RdmaAdapter *adapter = RDMA_ADAPTER(device);
    g_autoptr(GError) error = NULL;

    if (adapter->stopping) {
        error_setg(errp, "an adapter that was removed cannot be used again");
        return;
    }
    adapter->class = RDMA_ADAPTER_GET_CLASS(adapter);
    if (!rdma_adapter_apply_properties(adapter, errp)) {
        return;
    }
    if (!rdma_host_init(&adapter->host, &host_ops, &error)) {
        error_setg(errp, "%s", error->message);
        return;
    }
    describe_to_pci(adapter);
    adapter->engine = (RdmaEngine){
        .host = &adapter->host,
        .front = adapter->class->front,
        .observer = &rdma_adapter_observer,
        .key_index_mask = UINT32_MAX,
        .raw_transport = &rdma_raw_packet_ops,
    };
    rdma_engine_init(&adapter->engine);
    rdma_adapter_start_dma(adapter);

    if (block_migration(adapter, errp) &&
        rdma_adapter_open_ports(adapter, errp) &&
        rdma_adapter_start_debugging(adapter, errp) &&
        adapter->class->realize(adapter, errp)) {
        rdma_adapter_start_thread(adapter);
    } else {
        release(adapter);
        rdma_host_destroy(&adapter->host);
    }
}

void rdma_adapter_reset(RdmaAdapter *adapter)
{
    trace_rdma_reset(adapter->name);
    rdma_trace_state(adapter, "reset", json_object());
    rdma_adapter_cancel_calls(adapter);
    adapter->class->reset(adapter);
    adapter->firmware_state = 0;
    adapter->unresponsive = adapter->engine.dead = false;
    rdma_adapter_update_link_faults(adapter);
    rdma_adapter_reset_ports(adapter);
    rdma_adapter_cancel_interrupts(adapter);
}

static void reset_hold(Object *object, ResetType type)
{
    if (RDMA_ADAPTER(object)->node) {
        rdma_adapter_reset(RDMA_ADAPTER(object));
    }
}

static void unrealize(PCIDevice *device)
{
    RdmaAdapter *adapter = RDMA_ADAPTER(device);

    rdma_adapter_reset(adapter);
    if (adapter->class->unrealize) {
        adapter->class->unrealize(adapter);
    }
    release(adapter);
    rdma_adapter_stop_thread(adapter);
}

static void finalize(Object *object)
{
    g_free(RDMA_ADAPTER(object)->name);
    rdma_reasons_clear(&RDMA_ADAPTER(object)->debug.reasons);
}

static void class_init(ObjectClass *class, void *data)
{
    PCIDeviceClass *pci = PCI_DEVICE_CLASS(class);

    pci->realize = realize;
    pci->exit = unrealize;
    pci->config_write = rdma_adapter_write_config;
    RESETTABLE_CLASS(class)->phases.hold = reset_hold;
    set_bit(DEVICE_CATEGORY_NETWORK, DEVICE_CLASS(class)->categories);
    rdma_adapter_class_add_properties(DEVICE_CLASS(class));
}

static const TypeInfo types[] = { {
    .name = TYPE_RDMA_ADAPTER,
    .parent = TYPE_PCI_DEVICE,
    .abstract = true,
    .instance_size = sizeof(RdmaAdapter),
    .instance_init = rdma_adapter_add_ethernet_properties,
    .instance_finalize = finalize,
    .class_size = sizeof(RdmaAdapterClass),
    .class_init = class_init,
    .interfaces = (InterfaceInfo[]){ { INTERFACE_PCIE_DEVICE }, { NULL } },
} };

DEFINE_TYPES(types)
