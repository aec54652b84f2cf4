/*
 * Send offloads that reach inside IP-in-IP, GRE, VXLAN and Geneve tunnels.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_TUNNEL_H
#define HW_RDMA_TUNNEL_H

#include "hw/rdma/frame.h"

/* UDP destination ports, or 0. */
typedef struct RdmaTunnelPorts {
    uint16_t vxlan;
    uint16_t geneve;
} RdmaTunnelPorts;

/* As their namesakes in frame.h, which they are for frames with no tunnel. */
void rdma_tunnel_add_checksums(const RdmaTunnelPorts *ports, uint8_t *data,
                               size_t size, const RdmaOffloads *offloads);
bool rdma_tunnel_make_segment(const RdmaTunnelPorts *ports, uint8_t *data,
                              size_t size, const RdmaOffloads *offloads,
                              uint32_t offset, bool last);

#endif
