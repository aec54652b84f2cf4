/*
 * The one way to guest memory.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/adapter/internal.h"

static bool transfer(RdmaAdapter *adapter, uint64_t address, void *data,
                     size_t size, bool to_guest)
{
    PCIDevice *device = &adapter->parent_obj;
    /* Memory only, so that a guest cannot aim DMA at registers. */
    MemTxAttrs attributes = { .requester_id = pci_requester_id(device),
                              .memory = true };

    if (address_space_rw(pci_get_address_space(device), address, attributes,
                         data, size, to_guest) == MEMTX_OK) {
        return true;
    }
    rdma_report_rule(&adapter->host, RDMA_RULE_UNMAPPED_DMA, RDMA_NO_QP,
                     "a DMA %s of %zu bytes at 0x%" PRIx64 " failed: %s",
                     to_guest ? "write" : "read", size, address,
                     device->config[PCI_COMMAND] & PCI_COMMAND_MASTER
                         ? "no memory is mapped there"
                         : "bus mastering is off");
    return false;
}

bool rdma_dma_read(RdmaAdapter *adapter, uint64_t address, void *data,
                   size_t size)
{
    if (!transfer(adapter, address, data, size, false)) {
        memset(data, 0, size);
        return false;
    }
    /* What an ownership bit guards is read after it. */
    smp_rmb();
    return true;
}

bool rdma_dma_write(RdmaAdapter *adapter, uint64_t address, const void *data,
                    size_t size)
{
    /* A completion must not overtake its data. */
    smp_wmb();
    return transfer(adapter, address, (void *)data, size, true);
}

bool rdma_host_dma_read(RdmaHost *host, uint64_t address, void *data,
                        size_t size)
{
    return rdma_dma_read(rdma_host_adapter(host), address, data, size);
}

bool rdma_host_dma_write(RdmaHost *host, uint64_t address, const void *data,
                         size_t size)
{
    return rdma_dma_write(rdma_host_adapter(host), address, data, size);
}
