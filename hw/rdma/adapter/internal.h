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
/* To an adapter that has Ethernet. */
void rdma_adapter_add_ethernet_properties(Object *object);
bool rdma_adapter_apply_properties(RdmaAdapter *adapter, Error **errp);

/* pci.c */
void rdma_adapter_send_interrupts(RdmaAdapter *adapter);
void rdma_adapter_cancel_interrupts(RdmaAdapter *adapter);
void rdma_adapter_serve_vpd(RdmaAdapter *adapter, uint32_t address, int size);
void rdma_adapter_write_config(PCIDevice *device, uint32_t address,
                               uint32_t value, int size);
void rdma_adapter_remove_capabilities(RdmaAdapter *adapter);

/* ports.c */
/* Where tools find its switch, private or not. Needs fabric= or control=. */
char *rdma_adapter_fabric_path(const RdmaAdapter *adapter);
bool rdma_adapter_open_ports(RdmaAdapter *adapter, Error **errp);
void rdma_adapter_close_ports(RdmaAdapter *adapter);
void rdma_adapter_reset_ports(RdmaAdapter *adapter);
void rdma_adapter_port_changed(void *adapter, IbPort *port, unsigned changes);

/* ethernet.c */
/* Takes @link. */
RdmaEthernetPort *rdma_ethernet_new(RdmaAdapter *adapter, unsigned number,
                                    RdmaLink *link);
void rdma_ethernet_free(RdmaEthernetPort *port);
/* Shuts the port without telling the front end. */
void rdma_ethernet_reset(RdmaEthernetPort *port);
void rdma_ethernet_set_open(RdmaEthernetPort *port, bool open);

/* netdev.c */
RdmaLink *rdma_netdev_link_new(RdmaAdapter *adapter, unsigned number);

/* raw-packet.c */
extern const struct RdmaTransportOps rdma_raw_packet_ops;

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

/* @name is "reset", "port" or the like. Takes over @members. */
void rdma_trace_state(RdmaAdapter *adapter, const char *name, json_t *members);
/* @name is "msi-x", "msi" or "intx". */
void rdma_trace_interrupt(RdmaAdapter *adapter, const char *name,
                          unsigned vector);

/* command.c */
const char *rdma_call_name(const RdmaCall *call);
json_t *rdma_call_describe(RdmaAdapter *adapter, const RdmaCall *call,
                           RdmaSide side);
/* Of a prepared call. No fault applies, and the guest gets no reply. */
void rdma_call_execute_for_user(RdmaAdapter *adapter, RdmaCall *call);
/* The names of the commands that faults have delayed or hung. */
json_t *rdma_adapter_held_calls(RdmaAdapter *adapter);
void rdma_adapter_cancel_calls(RdmaAdapter *adapter);

/* ask.c */
json_t *rdma_adapter_ask(RdmaAdapter *adapter, const char *name,
                         const GPtrArray *settings, GError **error);
json_t *rdma_adapter_list_commands(RdmaAdapter *adapter, const char *pattern,
                                   GError **error);

/* control.c */
bool rdma_adapter_start_debugging(RdmaAdapter *adapter, Error **errp);
void rdma_adapter_stop_debugging(RdmaAdapter *adapter);

/* inspect.c */
/* The first page of the table, or the session's next if @table is NULL. */
json_t *rdma_adapter_inspect(RdmaAdapter *adapter, RdmaSession *session,
                             const char *table, GError **error);
json_t *rdma_describe_fault(const RdmaFault *fault);
const char *rdma_port_state_name(IbPortState state);
/* The engine's table of them. */

/* faults.c */
void rdma_adapter_init_faults(RdmaAdapter *adapter);
void rdma_adapter_destroy_faults(RdmaAdapter *adapter);
/* All of the faults in @text, or none. Returns a row for each. */
json_t *rdma_adapter_inject(RdmaAdapter *adapter, const char *text,
                            bool at_start, GError **error);
/* The sentence ends in the fault's name. */
void rdma_fault_report(RdmaAdapter *adapter, const RdmaFault *fault,
                       const char *format, ...) G_GNUC_PRINTF(3, 4);
/* For firmware-error and firmware-stop. */
void rdma_fault_kill_firmware(RdmaAdapter *adapter, const RdmaFault *fault);
void rdma_fault_pause_guest(RdmaAdapter *adapter, const RdmaFault *fault);
/* Shows a QP's, CQ's or SRQ's work to the faults that count it. */
void rdma_fault_count_work(RdmaAdapter *adapter, RdmaSite site,
                           uint32_t number);
bool rdma_fault_takes_interrupt(RdmaAdapter *adapter, unsigned vector);

/* link-faults.c */
void rdma_adapter_init_link_faults(RdmaAdapter *adapter);
void rdma_adapter_destroy_link_faults(RdmaAdapter *adapter);
/* To follow any change to the set of faults, or to engine.dead. */
void rdma_adapter_update_link_faults(RdmaAdapter *adapter);
/* @number may be RDMA_FAULT_ANY. After @duration, unless 0, it comes up. */
void rdma_adapter_force_down(RdmaAdapter *adapter, uint64_t number, bool down,
                             int64_t duration);

/* dma.c */
void rdma_adapter_start_dma(RdmaAdapter *adapter);
void rdma_adapter_stop_dma(RdmaAdapter *adapter);
bool rdma_host_dma_read(RdmaHost *host, uint64_t address, void *data,
                        size_t size);
bool rdma_host_dma_write(RdmaHost *host, uint64_t address, const void *data,
                         size_t size);

#endif
