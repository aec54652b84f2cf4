/*
 * What the tool knows of each adapter, and device specifications.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef RDMASIM_ADAPTERS_H
#define RDMASIM_ADAPTERS_H

#include <glib.h>

enum {
    ADAPTER_LIST_MAX = 12,
};

/* Part of a kernel: a module, or the option that builds it in. */
typedef struct KernelPart {
    const char *module;
    const char *kconfig;
} KernelPart;

/* Lists end with an empty entry; defaults come first. */
typedef struct Adapter {
    const char *name;
    bool is_software;   /* a driver on a virtio-net card, not a QEMU device */
    bool is_iwarp;      /* it offers "iwarp" in place of "ib-transport" */
    bool needs_link_up; /* before its RDMA device appears */
    const char *models[ADAPTER_LIST_MAX];
    const char *twins[ADAPTER_LIST_MAX]; /* models much like another one */
    const char *links[ADAPTER_LIST_MAX];
    const char *features[ADAPTER_LIST_MAX]; /* for a scenario's "needs" */
    const char *one_port_model; /* it lacks the feature "two-ports" */
    const char *prefix; /* of its RDMA devices' names and its functions */
    KernelPart driver;
    KernelPart ethernet_driver; /* if it is a separate one */
    const char *core_module;    /* to unload last */
    unsigned ib_mtu;
} Adapter;

extern const Adapter adapters[];

/* One --device on one node. */
typedef struct Device {
    const Adapter *adapter; /* NULL for any other QEMU device */
    char *spec;
    GHashTable *properties;
} Device;

Device *device_new(const char *spec);
void device_free(Device *device);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Device, device_free)

/* NULL unless the specification gives it. */
const char *device_property(const Device *device, const char *name);
const char *device_first_link(const Device *device);
bool device_has_link(const Device *device, const char *link);
/* Whether it has a port that the user has not connected elsewhere. */
bool device_needs_fabric(const Device *device);
/* Appends the KernelParts that the device cannot work without. */
void device_add_kernel_parts(const Device *device, GPtrArray *parts);

#endif
