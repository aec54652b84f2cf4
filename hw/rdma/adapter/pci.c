/*
 * BARs, PCI capabilities and interrupts.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/pci/msi.h"
#include "hw/pci/msix.h"
#include "hw/pci/pcie.h"
#include "hw/rdma/adapter/internal.h"
#include "qapi/error.h"
#include "trace.h"

static uint64_t bar_read(void *opaque, hwaddr offset, unsigned size)
{
    RdmaBar *bar = opaque;
    uint64_t value;

    /* A vCPU may have been waiting for the BQL during an unplug. */
    if (bar->adapter->stopping) {
        return UINT64_MAX;
    }
    value = bar->read(bar->adapter, offset, size);
    rdma_adapter_send_interrupts(bar->adapter);
    return value;
}

static void bar_write(void *opaque, hwaddr offset, uint64_t value,
                      unsigned size)
{
    RdmaBar *bar = opaque;

    if (!bar->adapter->stopping) {
        bar->write(bar->adapter, offset, value, size);
        rdma_adapter_send_interrupts(bar->adapter);
    }
}

static const MemoryRegionOps bar_ops = {
    .read = bar_read,
    .write = bar_write,
    .endianness = DEVICE_LITTLE_ENDIAN,
    .valid = { .min_access_size = 1, .max_access_size = 8 },
    .impl = { .min_access_size = 1, .max_access_size = 8 },
};

void rdma_adapter_add_bar(RdmaAdapter *adapter, RdmaBar *bar, int number,
                          uint8_t type, const char *name, uint64_t size)
{
    bar->adapter = adapter;
    memory_region_init_io(&bar->region, OBJECT(adapter), &bar_ops, bar, name,
                          size);
    pci_register_bar(PCI_DEVICE(adapter), number, type, &bar->region);
}

bool rdma_adapter_add_msix(RdmaAdapter *adapter, unsigned vectors, RdmaBar *bar,
                           int bar_number, uint32_t table_offset,
                           uint32_t pba_offset, uint8_t capability_offset,
                           Error **errp)
{
    PCIDevice *device = PCI_DEVICE(adapter);

    assert(vectors <= RDMA_MAX_VECTORS);
    if (msix_init(device, vectors, &bar->region, bar_number, table_offset,
                  &bar->region, bar_number, pba_offset, capability_offset,
                  errp) < 0) {
        return false;
    }
    for (unsigned vector = 0; vector < vectors; vector++) {
        msix_vector_use(device, vector);
    }
    adapter->msix_region = &bar->region;
    return true;
}

bool rdma_adapter_add_msi(RdmaAdapter *adapter, uint8_t capability_offset,
                          Error **errp)
{
    return msi_init(PCI_DEVICE(adapter), capability_offset, 1, true, false,
                    errp) >= 0;
}

void rdma_adapter_add_express(RdmaAdapter *adapter, uint8_t capability_offset,
                              unsigned generation, unsigned lanes)
{
    PCIDevice *device = PCI_DEVICE(adapter);

    pcie_cap_init(device, capability_offset, PCI_EXP_TYPE_ENDPOINT, 0,
                  &error_abort);
    pcie_cap_fill_link_ep_usp(device, lanes, generation);
    pcie_cap_deverr_init(device);
    pcie_cap_flr_init(device);
}

void rdma_adapter_remove_capabilities(RdmaAdapter *adapter)
{
    PCIDevice *device = PCI_DEVICE(adapter);
    MemoryRegion *region = g_steal_pointer(&adapter->msix_region);

    if (region) {
        msix_uninit(device, region, region);
    }
    msi_uninit(device);
    if (device->exp.exp_cap) {
        pcie_cap_exit(device);
    }
}

void rdma_adapter_write_config(PCIDevice *device, uint32_t address,
                               uint32_t value, int size)
{
    pci_default_write_config(device, address, value, size);
    rdma_adapter_serve_vpd(RDMA_ADAPTER(device), address, size);
    if (device->exp.exp_cap) {
        pcie_cap_flr_write_config(device, address, value, size);
    }
}

bool rdma_adapter_interrupt(RdmaAdapter *adapter, unsigned vector)
{
    PCIDevice *device = PCI_DEVICE(adapter);

    if (unlikely(adapter->debug.faults.count || adapter->debug.muted) &&
        rdma_fault_takes_interrupt(adapter, vector)) {
        return false;
    }
    if (msi_enabled(device)) {
        set_bit(0, adapter->pending_vectors);
        adapter->interrupts_pending = true;
    } else if (!msix_enabled(device)) {
        trace_rdma_interrupt_intx(adapter->name, true);
        rdma_trace_interrupt(adapter, "intx", vector);
        pci_irq_assert(device);
    } else if (vector < msix_nr_vectors_allocated(device)) {
        set_bit(vector, adapter->pending_vectors);
        adapter->interrupts_pending = true;
    }
    return true;
}

void rdma_adapter_clear_intx(RdmaAdapter *adapter)
{
    trace_rdma_interrupt_intx(adapter->name, false);
    pci_irq_deassert(PCI_DEVICE(adapter));
}

void rdma_adapter_send_interrupts(RdmaAdapter *adapter)
{
    DECLARE_BITMAP(vectors, RDMA_MAX_VECTORS);

    if (!adapter->interrupts_pending) {
        return;
    }
    /* A message aimed at a register can raise more, or reset the device. */
    bitmap_copy(vectors, adapter->pending_vectors, RDMA_MAX_VECTORS);
    bitmap_zero(adapter->pending_vectors, RDMA_MAX_VECTORS);
    adapter->interrupts_pending = false;
    if (msi_enabled(PCI_DEVICE(adapter)) && test_and_clear_bit(0, vectors)) {
        rdma_trace_interrupt(adapter, "msi", 0);
        msi_notify(PCI_DEVICE(adapter), 0);
    }
    for (unsigned vector = find_first_bit(vectors, RDMA_MAX_VECTORS);
         vector < RDMA_MAX_VECTORS && adapter->msix_region;
         vector = find_next_bit(vectors, RDMA_MAX_VECTORS, vector + 1)) {
        trace_rdma_interrupt_msix(adapter->name, vector);
        rdma_trace_interrupt(adapter, "msi-x", vector);
        msix_notify(PCI_DEVICE(adapter), vector);
    }
}

void rdma_adapter_cancel_interrupts(RdmaAdapter *adapter)
{
    bitmap_zero(adapter->pending_vectors, RDMA_MAX_VECTORS);
    pci_irq_deassert(PCI_DEVICE(adapter));
}
