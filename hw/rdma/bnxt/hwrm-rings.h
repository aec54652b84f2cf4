/*
 * HWRM's requests and responses about rings, VNICs and filters. A request's
 * layout ends with the last field that the model reads.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_BNXT_HWRM_RINGS_H
#define HW_RDMA_BNXT_HWRM_RINGS_H

#include "hw/rdma/bnxt/hwrm.h"

/* The response to any allocation, and the request to free by identifier. */
#define HWRM_CREATED_FIELDS(F) F(id, BNXT_U32(8))
RDMA_LAYOUT(hwrm_created, 16, HWRM_CREATED_FIELDS);

#define HWRM_OBJECT_FIELDS(F) F(id, BNXT_U32(16))
RDMA_LAYOUT(hwrm_object, 20, HWRM_OBJECT_FIELDS);

#define HWRM_FILTER_CREATED_FIELDS(F) F(id, BNXT_U64(8))
RDMA_LAYOUT(hwrm_filter_created, 24, HWRM_FILTER_CREATED_FIELDS);

#define HWRM_FILTER_FIELDS(F) F(id, BNXT_U64(16))
RDMA_LAYOUT(hwrm_filter, 24, HWRM_FILTER_FIELDS);

typedef enum HwrmRingType {
    HWRM_RING_COMPLETION,
    HWRM_RING_TX,
    HWRM_RING_RX,
    HWRM_RING_ROCE_COMPLETION,
    HWRM_RING_AGGREGATION,
    HWRM_RING_NOTIFICATION,
} HwrmRingType;

#define HWRM_INTERRUPT_MSIX 2

#define HWRM_RING_FIELDS(F)                                                    \
    F(type, BNXT_U8(20))                                                       \
    F(address, BNXT_U64(24))                                                   \
    F(first_byte, BNXT_U32(32))                                                \
    F(page_shift, BNXT_U8(36))                                                 \
    F(levels, BNXT_U8(37))                                                     \
    F(length, BNXT_U32(40))                                                    \
    F(logical_id, BNXT_U16(44))                                                \
    F(completion_ring, BNXT_U16(46))                                           \
    F(queue, BNXT_U16(48))                                                     \
    F(rx_ring, BNXT_U16(52))                                                   \
    F(nq, BNXT_U16(54))                                                        \
    F(statistics, BNXT_U32(64))                                                \
    F(interrupt_mode, BNXT_U8(76))                                             \
    F(handle, BNXT_U64(80))
RDMA_LAYOUT(hwrm_ring, 88, HWRM_RING_FIELDS);

/* For RING_RESET too, which has this type besides. */
#define HWRM_RING_GROUP 6
#define HWRM_FREE_RING_FIELDS(F)                                               \
    F(type, BNXT_U8(16))                                                       \
    F(id, BNXT_U16(18))
RDMA_LAYOUT(hwrm_free_ring, 20, HWRM_FREE_RING_FIELDS);

#define HWRM_RING_GROUP_FIELDS(F)                                              \
    F(completion_ring, BNXT_U16(16))                                           \
    F(rx_ring, BNXT_U16(18))                                                   \
    F(aggregation_ring, BNXT_U16(20))                                          \
    F(statistics, BNXT_U16(22))
RDMA_LAYOUT(hwrm_ring_group, 24, HWRM_RING_GROUP_FIELDS);

#define HWRM_MODERATION_LIMITS_FIELDS(F)                                       \
    F(has_period, BNXT_BIT(8, 1))                                              \
    F(has_count, BNXT_BIT(8, 8))                                               \
    F(max_dma_count, BNXT_U16(18))                                             \
    F(max_busy_dma_count, BNXT_U16(22))                                        \
    F(max_dma_period, BNXT_U16(26))                                            \
    F(max_busy_dma_period, BNXT_U16(30))                                       \
    F(max_least_period, BNXT_U16(34))                                          \
    F(max_period, BNXT_U16(38))                                                \
    F(max_count, BNXT_U16(42))                                                 \
    F(unit_ns, BNXT_U16(44))
RDMA_LAYOUT(hwrm_moderation_limits, 48, HWRM_MODERATION_LIMITS_FIELDS);

#define HWRM_MODERATION_FIELDS(F)                                              \
    F(ring, BNXT_U16(16))                                                      \
    F(period, BNXT_U16(30))                                                    \
    F(count, BNXT_U16(32))
RDMA_LAYOUT(hwrm_moderation, 34, HWRM_MODERATION_FIELDS);

#define HWRM_STATISTICS_FIELDS(F)                                              \
    F(address, BNXT_U64(16))                                                   \
    F(period_ms, BNXT_U32(24))                                                 \
    F(size, BNXT_U16(30))
RDMA_LAYOUT(hwrm_statistics, 32, HWRM_STATISTICS_FIELDS);

#define BNXT_COUNTERS_FIELDS(F)                                                \
    F(rx_packets, RDMA_BYTES(0, 24))                                           \
    F(rx_discards, BNXT_U64(24))                                               \
    F(rx_errors, BNXT_U64(32))                                                 \
    F(rx_bytes, RDMA_BYTES(40, 24))                                            \
    F(tx_packets, RDMA_BYTES(64, 24))                                          \
    F(tx_errors, BNXT_U64(88))                                                 \
    F(tx_discards, BNXT_U64(96))                                               \
    F(tx_bytes, RDMA_BYTES(104, 24))
RDMA_LAYOUT(bnxt_counters, 128, BNXT_COUNTERS_FIELDS);

#define HWRM_VNIC_CAPABILITIES_FIELDS(F)                                       \
    F(mru, BNXT_U16(8))                                                        \
    F(strips_tags, BNXT_BIT(12, 1))                                            \
    F(roce_too, BNXT_BIT(12, 3))
RDMA_LAYOUT(hwrm_vnic_capabilities, 24, HWRM_VNIC_CAPABILITIES_FIELDS);

#define HWRM_VNIC_FIELDS(F)                                                    \
    F(strips_tags, BNXT_BIT(16, 1))                                            \
    F(roce, BNXT_BIT(16, 3))                                                   \
    F(set_ring_group, BNXT_BIT(20, 0))                                         \
    F(set_rss, BNXT_BIT(20, 1))                                                \
    F(set_rx_ring, BNXT_BIT(20, 5))                                            \
    F(set_completion_ring, BNXT_BIT(20, 6))                                    \
    F(id, BNXT_U16(24))                                                        \
    F(ring_group, BNXT_U16(26))                                                \
    F(rss, BNXT_U16(28))                                                       \
    F(mru, BNXT_U16(34))                                                       \
    F(rx_ring, BNXT_U16(36))                                                   \
    F(completion_ring, BNXT_U16(38))
RDMA_LAYOUT(hwrm_vnic, 40, HWRM_VNIC_FIELDS);

#define HWRM_TPA_FIELDS(F)                                                     \
    F(flags, BNXT_U32(16))                                                     \
    F(vnic, BNXT_U16(24))
RDMA_LAYOUT(hwrm_tpa, 26, HWRM_TPA_FIELDS);

#define HWRM_PLACEMENT_FIELDS(F)                                               \
    F(jumbo, BNXT_BIT(16, 1))                                                  \
    F(split_ipv4, BNXT_BIT(16, 2))                                             \
    F(split_ipv6, BNXT_BIT(16, 3))                                             \
    F(vnic, BNXT_U32(24))                                                      \
    F(jumbo_threshold, BNXT_U16(28))                                           \
    F(split_threshold, BNXT_U16(32))
RDMA_LAYOUT(hwrm_placement, 34, HWRM_PLACEMENT_FIELDS);

/* A table has ring groups on the 574xx, and pairs of rings on the 575xx. */
#define HWRM_RSS_GROUPS 128
#define HWRM_RSS_PAIRS  64
#define HWRM_RSS_FIELDS(F)                                                     \
    F(inputs, BNXT_U32(16))                                                    \
    F(vnic, BNXT_U16(20))                                                      \
    F(table_index, BNXT_U8(22))                                                \
    F(table_address, BNXT_U64(24))                                             \
    F(key_address, BNXT_U64(32))                                               \
    F(context, BNXT_U16(40))
RDMA_LAYOUT(hwrm_rss, 42, HWRM_RSS_FIELDS);

#define HWRM_L2_FILTER_FIELDS(F)                                               \
    F(receives, BNXT_BIT(16, 0))                                               \
    F(drops, BNXT_BIT(16, 2))                                                  \
    F(set_mac, BNXT_BIT(20, 0))                                                \
    F(set_mac_mask, BNXT_BIT(20, 1))                                           \
    F(set_vlan, BNXT_BIT(20, 4))                                               \
    F(set_vnic, BNXT_BIT(20, 15))                                              \
    F(mac, BNXT_MAC(24))                                                       \
    F(mac_mask, BNXT_MAC(32))                                                  \
    F(vlan, BNXT_U16(42))                                                      \
    F(vlan_mask, BNXT_U16(44))                                                 \
    F(vnic, BNXT_U16(78))
RDMA_LAYOUT(hwrm_l2_filter, 80, HWRM_L2_FILTER_FIELDS);

#define HWRM_RX_MASK_FIELDS(F)                                                 \
    F(vnic, BNXT_U32(16))                                                      \
    F(multicast, BNXT_BIT(20, 1))                                              \
    F(all_multicast, BNXT_BIT(20, 2))                                          \
    F(broadcast, BNXT_BIT(20, 3))                                              \
    F(promiscuous, BNXT_BIT(20, 4))                                            \
    F(vlan_modes, RDMA_LE32(20, 8, 6))                                         \
    F(table_address, BNXT_U64(24))                                             \
    F(count, BNXT_U32(32))
RDMA_LAYOUT(hwrm_rx_mask, 36, HWRM_RX_MASK_FIELDS);

#define HWRM_FLOW_FILTER_FIELDS(F)                                             \
    F(drops, BNXT_BIT(16, 1))                                                  \
    F(set_tunnel, BNXT_BIT(20, 2))                                             \
    F(l2_filter, BNXT_U64(24))                                                 \
    F(type, RDMA_BE16(38, 15, 0))                                              \
    F(protocol, BNXT_U8(41))                                                   \
    F(vnic, BNXT_U16(42))                                                      \
    F(source, RDMA_BYTES(48, 16))                                              \
    F(source_mask, RDMA_BYTES(64, 16))                                         \
    F(destination, RDMA_BYTES(80, 16))                                         \
    F(destination_mask, RDMA_BYTES(96, 16))                                    \
    F(source_port, RDMA_BE16(112, 15, 0))                                      \
    F(source_port_mask, RDMA_BE16(114, 15, 0))                                 \
    F(destination_port, RDMA_BE16(116, 15, 0))                                 \
    F(destination_port_mask, RDMA_BE16(118, 15, 0))
RDMA_LAYOUT(hwrm_flow_filter, 120, HWRM_FLOW_FILTER_FIELDS);

#define HWRM_TUNNEL_VXLAN  1
#define HWRM_TUNNEL_GENEVE 5
#define HWRM_TUNNEL_FIELDS(F)                                                  \
    F(type, BNXT_U8(16))                                                       \
    F(port, RDMA_BE16(18, 15, 0))
RDMA_LAYOUT(hwrm_tunnel, 20, HWRM_TUNNEL_FIELDS);

#define HWRM_FREE_TUNNEL_FIELDS(F)                                             \
    F(type, BNXT_U8(16))                                                       \
    F(id, BNXT_U16(18))
RDMA_LAYOUT(hwrm_free_tunnel, 20, HWRM_FREE_TUNNEL_FIELDS);

#endif
