/*
 * What the adapter layer's files share.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_ADAPTER_INTERNAL_H
#define HW_RDMA_ADAPTER_INTERNAL_H

#include "hw/rdma/adapter.h"

static inline RdmaAdapter *rdma_host_adapter(RdmaHost *host)
{
    return container_of(host, RdmaAdapter, host);
}

/* properties.c */
void rdma_adapter_class_add_properties(DeviceClass *class);
bool rdma_adapter_apply_properties(RdmaAdapter *adapter, Error **errp);

/* pci.c */
void rdma_adapter_send_interrupts(RdmaAdapter *adapter);
void rdma_adapter_cancel_interrupts(RdmaAdapter *adapter);
void rdma_adapter_write_config(PCIDevice *device, uint32_t address,
                               uint32_t value, int size);
void rdma_adapter_remove_capabilities(RdmaAdapter *adapter);

/* ports.c */
bool rdma_adapter_open_ports(RdmaAdapter *adapter, Error **errp);
void rdma_adapter_close_ports(RdmaAdapter *adapter);

/* thread.c */
void rdma_adapter_start_thread(RdmaAdapter *adapter);
/* The thread destroys the host as it ends. */
void rdma_adapter_stop_thread(RdmaAdapter *adapter);

/* observer.c */
extern const RdmaObserver rdma_adapter_observer;
void rdma_adapter_report(RdmaHost *host, const RdmaReport *report);
/* On standard error, a limited number of times. */
void rdma_adapter_warn(RdmaAdapter *adapter, const char *format, ...)
    G_GNUC_PRINTF(2, 3);

/* dma.c */
void rdma_adapter_start_dma(RdmaAdapter *adapter);
void rdma_adapter_stop_dma(RdmaAdapter *adapter);
bool rdma_host_dma_read(RdmaHost *host, uint64_t address, void *data,
                        size_t size);
bool rdma_host_dma_write(RdmaHost *host, uint64_t address, const void *data,
                         size_t size);

#endif
