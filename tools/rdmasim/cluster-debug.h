/*
 * A run's use of its adapters' control sockets: traces, reasons and faults.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef RDMASIM_CLUSTER_DEBUG_H
#define RDMASIM_CLUSTER_DEBUG_H

#include "node.h"

/* Appends control= and strict= to the specification of a simulated adapter. */
void node_add_control(const Node *node, const Device *device, GString *spec);
/* Every adapter's Endpoint; the nodes own them. */
GPtrArray *cluster_endpoints(const Cluster *cluster);

/* Subscribes while the guests are still held, if the options say so. */
bool cluster_start_tracing(Cluster *cluster, GError **error);
/* To follow the end of every QEMU. */
void cluster_stop_tracing(Cluster *cluster);

/* Writes reasons.log, and returns the latest job's last reasons to show. */
char *cluster_collect_reasons(Cluster *cluster);

/* fault-port.c: the StreamHandler for a guest's rdmasim-inject. */
void node_on_fault_request(GString *input, void *node);

#endif
