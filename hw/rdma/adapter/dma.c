/*
 * The one way to guest memory.
 *
 * RAM that the device sees without an IOMMU is reached through QEMU's region
 * caches, as virtio's rings are; they are dropped at any change of the memory
 * map. Everything else is translated on each access.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/adapter/internal.h"

typedef struct RdmaRamWindow {
    uint64_t start;
    uint64_t size;
    bool open;
    MemoryRegionCache cache;
} RdmaRamWindow;

static RdmaAdapter *adapter_of(MemoryListener *listener)
{
    return container_of(listener, RdmaAdapter, memory_listener);
}

static void close_window(void *pointer, void *unused)
{
    RdmaRamWindow *window = pointer;

    if (window->open) {
        address_space_cache_destroy(&window->cache);
        window->open = false;
    }
}

static void close_windows(MemoryListener *listener)
{
    RdmaAdapter *adapter = adapter_of(listener);

    adapter->last_window = NULL;
    g_slist_foreach(adapter->windows, close_window, NULL);
}

static void add_window(MemoryListener *listener, MemoryRegionSection *section)
{
    RdmaAdapter *adapter = adapter_of(listener);
    RdmaRamWindow *window;

    if (memory_region_is_ram(section->mr) && !section->readonly &&
        !memory_region_is_ram_device(section->mr)) {
        window = g_new0(RdmaRamWindow, 1);
        window->start = section->offset_within_address_space;
        window->size = int128_get64(section->size);
        adapter->windows = g_slist_prepend(adapter->windows, window);
    }
}

static RdmaRamWindow *find_window(RdmaAdapter *adapter, uint64_t address)
{
    for (GSList *link = adapter->windows; link; link = link->next) {
        RdmaRamWindow *window = link->data;

        if (address - window->start < window->size) {
            return window;
        }
    }
    return NULL;
}

static void remove_window(MemoryListener *listener,
                          MemoryRegionSection *section)
{
    RdmaAdapter *adapter = adapter_of(listener);
    RdmaRamWindow *window =
        find_window(adapter, section->offset_within_address_space);

    close_windows(listener);
    adapter->windows = g_slist_remove(adapter->windows, window);
    g_free(window);
}

void rdma_adapter_start_dma(RdmaAdapter *adapter)
{
    adapter->memory_listener = (MemoryListener){
        .name = "rdma-adapter",
        .region_add = add_window,
        .region_del = remove_window,
        .commit = close_windows,
    };
    memory_listener_register(&adapter->memory_listener,
                             pci_get_address_space(&adapter->parent_obj));
}

void rdma_adapter_stop_dma(RdmaAdapter *adapter)
{
    memory_listener_unregister(&adapter->memory_listener);
}

static bool covers(const RdmaRamWindow *window, uint64_t address, size_t size)
{
    uint64_t offset = address - window->start;

    return offset < window->cache.len && size <= window->cache.len - offset;
}

static RdmaRamWindow *open_window(RdmaAdapter *adapter, uint64_t address,
                                  size_t size)
{
    RdmaRamWindow *window = find_window(adapter, address);

    if (window && !window->open) {
        RCU_READ_LOCK_GUARD();

        address_space_cache_init(&window->cache,
                                 pci_get_address_space(&adapter->parent_obj),
                                 window->start, window->size, true);
        window->open = true;
    }
    if (!window || !window->cache.ptr || !covers(window, address, size)) {
        return NULL;
    }
    return adapter->last_window = window;
}

static bool transfer_translated(RdmaAdapter *adapter, uint64_t address,
                                void *data, size_t size, bool to_guest)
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

static inline bool transfer(RdmaAdapter *adapter, uint64_t address, void *data,
                            size_t size, bool to_guest)
{
    RdmaRamWindow *window = adapter->last_window;

    if (!window || !covers(window, address, size)) {
        window = open_window(adapter, address, size);
    }
    if (!window || !size) {
        return transfer_translated(adapter, address, data, size, to_guest);
    }
    address -= window->start;
    if (to_guest) {
        address_space_write_cached(&window->cache, address, data, size);
        address_space_cache_invalidate(&window->cache, address, size);
    } else {
        address_space_read_cached(&window->cache, address, data, size);
    }
    return true;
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
