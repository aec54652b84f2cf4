/*
 * The InfiniBand and Ethernet switch.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_SWITCH_H
#define HW_RDMA_SWITCH_H

#include "hw/rdma/fabric.h"

typedef struct RdmaSwitch RdmaSwitch;

RdmaSwitch *rdma_switch_new(RdmaHost *host);
void rdma_switch_free(RdmaSwitch *sw);

/* Serves ports on @path, and QEMU's stream netdevs on "@path.eth". */
bool rdma_switch_listen(RdmaSwitch *sw, const char *path, GError **error);
/* Removes those sockets, and with them the stream netdevs. */
void rdma_switch_stop_listening(RdmaSwitch *sw);

/* Like rdma_fabric_join(), for a port that shares the switch's host. */
RdmaLink *rdma_switch_join(RdmaSwitch *sw, const RdmaFabricIdentity *identity,
                           GError **error);

/* The switch and all that is plugged into it; docs/fabric.md has the form. */
json_t *rdma_switch_topology(RdmaSwitch *sw);

#endif
