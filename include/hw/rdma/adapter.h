/*
 * What all PCI adapter models share: properties, DMA, interrupts, the thread,
 * the engine and the ports. All of it runs under the BQL.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_ADAPTER_H
#define HW_RDMA_ADAPTER_H

#include "hw/pci/pci_device.h"
#include "hw/rdma/control.h"
#include "hw/rdma/fault.h"
#include "hw/rdma/ethernet.h"
#include "hw/rdma/switch.h"
#include "net/net.h"
#include "qemu/bitmap.h"

#define TYPE_RDMA_ADAPTER "rdma-adapter"
OBJECT_DECLARE_TYPE(RdmaAdapter, RdmaAdapterClass, RDMA_ADAPTER)

#define RDMA_MAX_VECTORS 256

typedef struct RdmaFirmwareVersion {
    uint16_t major;
    uint16_t minor;
    uint16_t patch;
} RdmaFirmwareVersion;

/* One value of model=. */
typedef struct RdmaModel {
    const char *name;
    const char *description; /* the default node description */
    uint16_t vendor_id;
    uint16_t device_id;
    uint8_t revision;
    uint32_t oui;
    RdmaFirmwareVersion firmware_version;
    uint8_t max_ports;
    uint8_t guid_count;
    uint8_t pkey_count;
    uint16_t max_mtu;
    IbSpeed speed;
    const RdmaFirmware *firmware; /* if not that of the class */
    const void *traits;           /* the front end's */
} RdmaModel;

/* A BAR of registers. Values are little-endian, as the bus carries them. */
typedef struct RdmaBar {
    uint64_t (*read)(RdmaAdapter *adapter, hwaddr offset, unsigned size);
    void (*write)(RdmaAdapter *adapter, hwaddr offset, uint64_t value,
                  unsigned size);

    /* private */
    RdmaAdapter *adapter;
    MemoryRegion region;
} RdmaBar;

struct RdmaAdapterClass {
    PCIDeviceClass parent_class;

    const RdmaModel *models; /* the default first; no name ends the list */
    /* What caps-off= can name, each with its bits. No name ends the list. */
    const RdmaNamedValue *capabilities;
    const RdmaFirmware *firmware;
    const RdmaFrontOps *front;
    /* Set for iWARP, which then takes the place of InfiniBand's transport. */
    const struct IwarpFrontOps *iwarp;

    /* A port that the driver shuts goes down without an event. */
    bool shuts_ports_quietly;
    bool ethernet_only; /* link=ib is refused */
    /* QPs and CQs below this serve the driver; faults for "any" spare them. */
    uint32_t first_ordinary_queue;

    /* The public members below are ready. Undoes its own work on failure. */
    bool (*realize)(RdmaAdapter *adapter, Error **errp);
    /* Back to power-on: removes every object from the engine. */
    void (*reset)(RdmaAdapter *adapter);
    /* Follows a reset. */
    void (*unrealize)(RdmaAdapter *adapter);
    /* @changes is a set of IbPortChange. */
    void (*port_changed)(RdmaAdapter *adapter, IbPort *port, unsigned changes);
    /* Chooses a frame's queues. NULL if the adapter has no Ethernet. */
    void (*steer_frame)(RdmaEthernetPort *port, RdmaFrame *frame,
                        RdmaFramePath path);
    /* Resumes senders that are not QPs, after a full link. Optional. */
    void (*port_writable)(RdmaEthernetPort *port);
    /* Shows an internal error as the firmware does. Traffic has stopped. */
    void (*fail)(RdmaAdapter *adapter);

    /* For inspection. Adds to @row what the engine cannot know: the rings. */
    void (*describe_qp)(RdmaQp *qp, json_t *row);
    /*
     * Calls rdma_describe_objects() for what else the driver has created and
     * must destroy, such as event queues.
     */
    void (*list_objects)(RdmaAdapter *adapter, json_t *rows);
    /* Optional. A row for each entry of its flow tables. */
    void (*list_flows)(RdmaAdapter *adapter, json_t *rows);
};

typedef struct RdmaAdapterProperties {
    char *model;
    uint8_t ports;
    char *link[IB_MAX_ADAPTER_PORTS];
    char *fabric;
    NICConf nic[IB_MAX_ADAPTER_PORTS];
    char *guid;
    char *firmware_version;
    char *capabilities_off;
    char *control;
    char *fault;
    bool strict;
} RdmaAdapterProperties;

typedef struct RdmaPortFaults {
    RdmaAdapter *adapter;
    unsigned number;
    bool down;
    RdmaTimer up_timer;
} RdmaPortFaults;

/* What tracing, inspection and faults keep. It outlasts resets. */
typedef struct RdmaDebug {
    RdmaControl control;
    Notifier exit;
    RdmaReasons reasons;
    uint64_t commands;
    bool asking; /* the adapter works for the user, not the guest */
    bool ending; /* for strict=on */

    RdmaFaultSet faults;
    GQueue held_calls;
    bool muted; /* interrupts are lost */
    GArray *doomed;
    RdmaTask doom_task;
    RdmaTimer resume_timer;
    RdmaPortFaults ports[IB_MAX_ADAPTER_PORTS];
} RdmaDebug;

struct RdmaAdapter {
    PCIDevice parent_obj;

    const RdmaModel *model;
    RdmaFirmwareVersion firmware_version;
    unsigned capabilities_off;
    unsigned port_count;
    uint64_t guid;
    RdmaHost host;
    RdmaEngine engine;
    IbNode *node;
    struct IwarpTransport *iwarp;
    unsigned firmware_state; /* the front end's; 0 after a reset */
    bool unresponsive;       /* no command is answered until a reset */

    /* private */
    const RdmaAdapterClass *class;
    const RdmaFirmware *firmware;
    RdmaAdapterProperties properties;
    char *name;
    RdmaSwitch *own_switch;
    Notifier own_switch_exit;
    RdmaLink *links[IB_MAX_ADAPTER_PORTS];
    RdmaLink *ethernet_links[IB_MAX_ADAPTER_PORTS];
    RdmaEthernetPort *ethernet[IB_MAX_ADAPTER_PORTS];
    bool starts_as_ethernet[IB_MAX_ADAPTER_PORTS];
    QEMUTimer *training[IB_MAX_ADAPTER_PORTS];
    bool shut_by_driver[IB_MAX_ADAPTER_PORTS];
    IbTransport *transport;
    Error *migration_blocker;
    unsigned warning_count;
    bool stopping;
    MemoryListener memory_listener;
    GSList *windows;
    struct RdmaRamWindow *last_window;
    uint8_t vpd_capability;
    const char *part_number;
    MemoryRegion *msix_region;
    bool interrupts_pending;
    DECLARE_BITMAP(pending_vectors, RDMA_MAX_VECTORS);
    RdmaDebug debug;
};

static inline RdmaAdapter *rdma_engine_adapter(RdmaEngine *engine)
{
    return container_of(engine, RdmaAdapter, engine);
}

/* Takes accesses of 1 to 8 bytes whole. @type is as for pci_register_bar(). */
void rdma_adapter_add_bar(RdmaAdapter *adapter, RdmaBar *bar, int number,
                          uint8_t type, const char *name, uint64_t size);
/* The adapter layer undoes this and the next two on unrealize. */
bool rdma_adapter_add_msix(RdmaAdapter *adapter, unsigned vectors, RdmaBar *bar,
                           int bar_number, uint32_t table_offset,
                           uint32_t pba_offset, uint8_t capability_offset,
                           Error **errp);
/* With one vector. */
bool rdma_adapter_add_msi(RdmaAdapter *adapter, uint8_t capability_offset,
                          Error **errp);
/* An endpoint with function reset, that looks so on any kind of bus. */
void rdma_adapter_add_express(RdmaAdapter *adapter, uint8_t capability_offset,
                              unsigned generation, unsigned lanes);
/* @part_number must outlive the adapter. The serial number is the GUID. */
void rdma_adapter_add_vpd(RdmaAdapter *adapter, uint8_t capability_offset,
                          const char *part_number);

/* Ports count from 1, and must exist. A change of type shuts the port. */
void rdma_adapter_set_port_type(RdmaAdapter *adapter, unsigned number,
                                RdmaLinkType type);
RdmaLinkType rdma_adapter_port_type(RdmaAdapter *adapter, unsigned number);
/* These two serve either type. An Ethernet port is down or active. */
void rdma_adapter_set_port_open(RdmaAdapter *adapter, unsigned number,
                                bool open);
IbPortState rdma_adapter_port_state(RdmaAdapter *adapter, unsigned number);

/* The device's own reset, which leaves PCI configuration space alone. */
void rdma_adapter_reset(RdmaAdapter *adapter);

/*
 * Sends @vector if MSI-X or MSI is on, else asserts INTx. Messages leave when
 * the current register access or batch ends, so they cannot re-enter the
 * device. False if a fault lost the interrupt.
 */
bool rdma_adapter_interrupt(RdmaAdapter *adapter, unsigned vector);
void rdma_adapter_clear_intx(RdmaAdapter *adapter);

/* The only way to guest memory. A failure is reported; a read gives zeros. */
bool rdma_dma_read(RdmaAdapter *adapter, uint64_t address, void *data,
                   size_t size);
bool rdma_dma_write(RdmaAdapter *adapter, uint64_t address, const void *data,
                    size_t size);

/* @queue is "send" or "receive" for a QP's, else a word such as "cq-arm". */
void rdma_trace_doorbell(RdmaAdapter *adapter, const char *queue,
                         uint32_t number, uint64_t value);
/* An event queue entry; decoded by @layout. */
void rdma_trace_entry(RdmaAdapter *adapter, uint32_t queue,
                      const RdmaLayout *layout, const void *entry);
/* Shows the next entry that the device will fetch; @size may be 0. */
void rdma_describe_ring(json_t *row, const char *name, uint32_t fetched,
                        uint32_t size);
/* One row for @count objects, or none for 0. */
void rdma_describe_objects(json_t *rows, const char *kind, uint64_t count);

#endif
