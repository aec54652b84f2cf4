/*
 * The messages about an Ethernet port, its queues and its flow tables.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_MLX5_ETHERNET_FORMATS_H
#define HW_RDMA_MLX5_ETHERNET_FORMATS_H

#include "hw/rdma/frame.h"
#include "hw/rdma/mlx5/formats.h"

/* A field of the context in a command about an SQ, RQ, TIS, TIR or RQT. */
#define MLX5_CONTEXT_OFFSET 0x20
#define MLX5_CONTEXT_END    0x110
#define MLX5_CONTEXT(offset, high, low)                                        \
    RDMA_BE32(MLX5_CONTEXT_OFFSET + (offset), high, low)

enum {
    MLX5_PMTU = 0x5003,
    MLX5_PTYS = 0x5004,
    MLX5_PAOS = 0x5006,
    MLX5_PFCC = 0x5007,
};

enum {
    MLX5_ADMIN_UP = 1,
    MLX5_ADMIN_DOWN = 2,
};

#define MLX5_PORT_FIELD(F) F(local_port, MLX5_BODY(0x00, 23, 16))

#define MLX5_PMTU_FIELDS(F)                                                    \
    MLX5_PORT_FIELD(F)                                                         \
    F(max_mtu, MLX5_BODY(0x04, 31, 16))                                        \
    F(admin_mtu, MLX5_BODY(0x08, 31, 16))                                      \
    F(oper_mtu, MLX5_BODY(0x0c, 31, 16))
RDMA_LAYOUT(mlx5_pmtu, 0x20, MLX5_PMTU_FIELDS);

#define MLX5_PAOS_FIELDS(F)                                                    \
    MLX5_PORT_FIELD(F)                                                         \
    F(admin_status, MLX5_BODY(0x00, 11, 8))                                    \
    F(oper_status, MLX5_BODY(0x00, 3, 0))                                      \
    F(set_admin_status, MLX5_BODY(0x04, 31, 31))
RDMA_LAYOUT(mlx5_paos, 0x20, MLX5_PAOS_FIELDS);

#define MLX5_PTYS_FIELDS(F)                                                    \
    MLX5_PORT_FIELD(F)                                                         \
    F(protocol, MLX5_BODY(0x00, 2, 0))                                         \
    F(supported, MLX5_BODY(0x0c, 31, 0))                                       \
    F(allowed, MLX5_BODY(0x18, 31, 0))                                         \
    F(active, MLX5_BODY(0x24, 31, 0))
RDMA_LAYOUT(mlx5_ptys, 0x50, MLX5_PTYS_FIELDS);

#define MLX5_PFCC_FIELDS(F)                                                    \
    MLX5_PORT_FIELD(F)                                                         \
    F(sends_pause, MLX5_BODY(0x08, 31, 31))                                    \
    F(sends_priority_pause, MLX5_BODY(0x08, 23, 16))                           \
    F(obeys_pause, MLX5_BODY(0x0c, 31, 31))                                    \
    F(obeys_priority_pause, MLX5_BODY(0x0c, 23, 16))
RDMA_LAYOUT(mlx5_pfcc, 0x30, MLX5_PFCC_FIELDS);

#define MLX5_VPORT_QUERY_FIELDS(F)                                             \
    F(other_vport, RDMA_BE32(0x08, 31, 31))                                    \
    F(list_type, RDMA_BE32(0x0c, 26, 24))
RDMA_LAYOUT(mlx5_vport_query, MLX5_HEADER_SIZE, MLX5_VPORT_QUERY_FIELDS);

#define MLX5_VPORT_STATE_FIELDS(F)                                             \
    F(admin_state, RDMA_BE32(0x0c, 7, 4))                                      \
    F(state, RDMA_BE32(0x0c, 3, 0))
RDMA_LAYOUT(mlx5_vport_state, MLX5_HEADER_SIZE, MLX5_VPORT_STATE_FIELDS);

#define MLX5_VPORT_FIELDS_AT(F, base)                                          \
    F(min_inline_mode, RDMA_BE32((base) + 0x00, 26, 24))                       \
    F(roce, RDMA_BE32((base) + 0x00, 0, 0))                                    \
    F(mtu, RDMA_BE32((base) + 0x24, 15, 0))                                    \
    F(system_guid, RDMA_BE64((base) + 0x28, 63, 0))                            \
    F(port_guid, RDMA_BE64((base) + 0x30, 63, 0))                              \
    F(node_guid, RDMA_BE64((base) + 0x38, 63, 0))                              \
    F(qkey_violations, RDMA_BE32((base) + 0x68, 31, 16))                       \
    F(promiscuous, RDMA_BE32((base) + 0xf0, 31, 29))                           \
    F(list_type, RDMA_BE32((base) + 0xf0, 26, 24))                             \
    F(list_size, RDMA_BE32((base) + 0xf0, 11, 0))                              \
    F(permanent_mac, RDMA_BE64((base) + 0xf4, 47, 0))

/* The list follows either message. */
#define MLX5_VPORT_FIELDS(F) MLX5_VPORT_FIELDS_AT(F, MLX5_HEADER_SIZE)
RDMA_LAYOUT(mlx5_vport, MLX5_CONTEXT_END, MLX5_VPORT_FIELDS);

#define MLX5_VPORT_CHANGE_FIELDS(F)                                            \
    F(selected, RDMA_BE32(0x0c, 31, 0))                                        \
    MLX5_VPORT_FIELDS_AT(F, 0x100)
RDMA_LAYOUT(mlx5_vport_change, 0x200, MLX5_VPORT_CHANGE_FIELDS);

#define MLX5_LISTED_FIELDS(F) F(mac, RDMA_BE64(0, 47, 0))
RDMA_LAYOUT(mlx5_listed, 8, MLX5_LISTED_FIELDS);

typedef enum Mlx5QueueState {
    MLX5_QUEUE_RESET = 0,
    MLX5_QUEUE_READY = 1,
    MLX5_QUEUE_ERROR = 3,
} Mlx5QueueState;

#define MLX5_CYCLIC_RING 1

#define MLX5_WQ(offset, high, low) MLX5_CONTEXT(0x30 + (offset), high, low)

#define MLX5_RAW_QUEUE_FIELDS(F)                                               \
    F(current_state, RDMA_BE32(0x08, 31, 28))                                  \
    F(changes, RDMA_BE64(0x10, 63, 0))                                         \
    F(reserved_key, MLX5_CONTEXT(0x00, 31, 31))                                \
    F(state, MLX5_CONTEXT(0x00, 23, 20))                                       \
    F(hairpin, MLX5_CONTEXT(0x00, 17, 17))                                     \
    F(user_index, MLX5_CONTEXT(0x04, 23, 0))                                   \
    F(cqn, MLX5_CONTEXT(0x08, 23, 0))                                          \
    F(ring_type, MLX5_WQ(0x00, 31, 28))                                        \
    F(signatures, MLX5_WQ(0x00, 27, 27))                                       \
    F(page_offset, MLX5_WQ(0x04, 20, 16))                                      \
    F(pd, MLX5_WQ(0x08, 23, 0))                                                \
    F(record_address, RDMA_BE64(MLX5_CONTEXT_OFFSET + 0x40, 63, 0))            \
    F(fetched, MLX5_WQ(0x18, 31, 0))                                           \
    F(posted, MLX5_WQ(0x1c, 31, 0))                                            \
    F(log_stride, MLX5_WQ(0x20, 19, 16))                                       \
    F(log_page_size, MLX5_WQ(0x20, 12, 8))                                     \
    F(log_size, MLX5_WQ(0x20, 4, 0))

#define MLX5_SQ_FIELDS(F)                                                      \
    MLX5_RAW_QUEUE_FIELDS(F)                                                   \
    F(flushes, MLX5_CONTEXT(0x00, 28, 28))                                     \
    F(tis_count, MLX5_CONTEXT(0x20, 31, 16))                                   \
    F(tis, MLX5_CONTEXT(0x2c, 23, 0))                                          \
    F(uar, MLX5_WQ(0x0c, 23, 0))
RDMA_LAYOUT(mlx5_sq, MLX5_CONTEXT_END, MLX5_SQ_FIELDS);

#define MLX5_RQ_FIELDS(F)                                                      \
    MLX5_RAW_QUEUE_FIELDS(F)                                                   \
    F(keeps_fcs, MLX5_CONTEXT(0x00, 29, 29))                                   \
    F(keeps_tags, MLX5_CONTEXT(0x00, 28, 28))                                  \
    F(shared, MLX5_CONTEXT(0x00, 27, 24))                                      \
    F(flushes, MLX5_CONTEXT(0x00, 18, 18))                                     \
    F(q_counter, MLX5_CONTEXT(0x0c, 31, 24))
RDMA_LAYOUT(mlx5_rq, MLX5_CONTEXT_END, MLX5_RQ_FIELDS);

#define MLX5_TIS_FIELDS(F)                                                     \
    F(changes, RDMA_BE64(0x10, 63, 0))                                         \
    F(priority, MLX5_CONTEXT(0x00, 19, 16))                                    \
    F(transport_domain, MLX5_CONTEXT(0x24, 23, 0))                             \
    F(underlay_qpn, MLX5_CONTEXT(0x28, 23, 0))
RDMA_LAYOUT(mlx5_tis, 0xc0, MLX5_TIS_FIELDS);

#define MLX5_TIS_REPLY_FIELDS(F)                                               \
    F(priority, MLX5_BODY(0x00, 19, 16))                                       \
    F(transport_domain, MLX5_BODY(0x24, 23, 0))
RDMA_LAYOUT(mlx5_tis_reply, 0xb0, MLX5_TIS_REPLY_FIELDS);

/* The RQs' numbers follow, a word each. */
#define MLX5_RQT_FIELDS(F)                                                     \
    F(changes, RDMA_BE64(0x10, 63, 0))                                         \
    F(capacity, MLX5_CONTEXT(0x14, 15, 0))                                     \
    F(size, MLX5_CONTEXT(0x18, 15, 0))
RDMA_LAYOUT(mlx5_rqt, MLX5_CONTEXT_END, MLX5_RQT_FIELDS);

typedef enum Mlx5HashFunction {
    MLX5_HASH_NONE,
    MLX5_HASH_INVERTED_XOR8,
    MLX5_HASH_TOEPLITZ,
} Mlx5HashFunction;

#define MLX5_TIR_FIELDS(F)                                                     \
    F(changes, RDMA_BE64(0x10, 63, 0))                                         \
    F(indirect, MLX5_CONTEXT(0x04, 31, 28))                                    \
    F(lro, MLX5_CONTEXT(0x10, 11, 8))                                          \
    F(rqn, MLX5_CONTEXT(0x1c, 23, 0))                                          \
    F(symmetric, MLX5_CONTEXT(0x20, 31, 31))                                   \
    F(tunnels, MLX5_CONTEXT(0x20, 29, 29))                                     \
    F(rqt, MLX5_CONTEXT(0x20, 23, 0))                                          \
    F(hash_function, MLX5_CONTEXT(0x24, 31, 28))                               \
    F(own_multicast, MLX5_CONTEXT(0x24, 25, 25))                               \
    F(own_unicast, MLX5_CONTEXT(0x24, 24, 24))                                 \
    F(transport_domain, MLX5_CONTEXT(0x24, 23, 0))                             \
    F(key, RDMA_BYTES(MLX5_CONTEXT_OFFSET + 0x28, RDMA_RSS_KEY_SIZE))          \
    F(hash_ipv6, MLX5_CONTEXT(0x50, 31, 31))                                   \
    F(hash_udp, MLX5_CONTEXT(0x50, 30, 30))                                    \
    F(hash_fields, MLX5_CONTEXT(0x50, 29, 0))
RDMA_LAYOUT(mlx5_tir, MLX5_CONTEXT_END, MLX5_TIR_FIELDS);

typedef enum Mlx5TableType {
    MLX5_TABLE_RECEIVE = 0,
    MLX5_TABLE_SNIFF_IN = 5,
    MLX5_TABLE_SNIFF_OUT = 6,
    MLX5_TABLE_TYPES,
} Mlx5TableType;

/* The start of every command about flow tables. */
#define MLX5_FLOW_FIELDS(F)                                                    \
    F(other_vport, RDMA_BE32(0x08, 31, 31))                                    \
    F(table_type, RDMA_BE32(0x10, 31, 24))                                     \
    F(table, RDMA_BE32(0x14, 23, 0))

/* What entries can match: the outer headers, and one field past them. */
#define MLX5_MATCH_FIELDS_AT(F, base)                                          \
    F(source_mac, RDMA_BE64((base) + 0x00, 63, 16))                            \
    F(ethertype, RDMA_BE32((base) + 0x04, 15, 0))                              \
    F(destination_mac, RDMA_BE64((base) + 0x08, 63, 16))                       \
    F(vlan_tag, RDMA_BE32((base) + 0x0c, 15, 0))                               \
    F(ip_protocol, RDMA_BE32((base) + 0x10, 31, 24))                           \
    F(traffic_class, RDMA_BE32((base) + 0x10, 23, 16))                         \
    F(customer_tagged, RDMA_BE32((base) + 0x10, 15, 15))                       \
    F(service_tagged, RDMA_BE32((base) + 0x10, 14, 14))                        \
    F(fragment, RDMA_BE32((base) + 0x10, 13, 13))                              \
    F(ip_version, RDMA_BE32((base) + 0x10, 12, 9))                             \
    F(tcp_flags, RDMA_BE32((base) + 0x10, 8, 0))                               \
    F(tcp_source, RDMA_BE32((base) + 0x14, 31, 16))                            \
    F(tcp_destination, RDMA_BE32((base) + 0x14, 15, 0))                        \
    F(hop_limit, RDMA_BE32((base) + 0x18, 7, 0))                               \
    F(udp_source, RDMA_BE32((base) + 0x1c, 31, 16))                            \
    F(udp_destination, RDMA_BE32((base) + 0x1c, 15, 0))                        \
    F(source_ip, RDMA_BYTES((base) + 0x20, 16))                                \
    F(destination_ip, RDMA_BYTES((base) + 0x30, 16))                           \
    F(flow_label, RDMA_BE32((base) + 0x5c, 19, 0))
#define MLX5_MATCH_FIELDS(F) MLX5_MATCH_FIELDS_AT(F, 0)
RDMA_LAYOUT(mlx5_match, 0x60, MLX5_MATCH_FIELDS);

#define MLX5_FLOW_TABLE_FIELDS(F)                                              \
    MLX5_FLOW_FIELDS(F)                                                        \
    F(changes, RDMA_BE32(0x0c, 15, 0))                                         \
    F(offloads, RDMA_BE32(0x18, 31, 28))                                       \
    F(miss_action, RDMA_BE32(0x18, 27, 24))                                    \
    F(level, RDMA_BE32(0x18, 23, 16))                                          \
    F(log_size, RDMA_BE32(0x18, 7, 0))                                         \
    F(miss_table, RDMA_BE32(0x1c, 23, 0))
RDMA_LAYOUT(mlx5_flow_table, 0x40, MLX5_FLOW_TABLE_FIELDS);

RDMA_LAYOUT(mlx5_named_table, 0x40, MLX5_FLOW_FIELDS);

#define MLX5_FLOW_GROUP_FIELDS(F)                                              \
    MLX5_FLOW_FIELDS(F)                                                        \
    F(first, RDMA_BE32(0x1c, 31, 0))                                           \
    F(last, RDMA_BE32(0x24, 31, 0))                                            \
    F(sections, RDMA_BE32(0x3c, 7, 0))                                         \
    MLX5_MATCH_FIELDS_AT(F, 0x40)
RDMA_LAYOUT(mlx5_flow_group, 0x400, MLX5_FLOW_GROUP_FIELDS);

#define MLX5_NAMED_GROUP_FIELDS(F)                                             \
    MLX5_FLOW_FIELDS(F) F(group, RDMA_BE32(0x18, 31, 0))
RDMA_LAYOUT(mlx5_named_group, 0x40, MLX5_NAMED_GROUP_FIELDS);

enum {
    MLX5_ACTION_DROP = 1 << 1,
    MLX5_ACTION_FORWARD = 1 << 2,
    MLX5_ACTION_COUNT = 1 << 3,
};

enum {
    MLX5_TO_TABLE = 1,
    MLX5_TO_TIR = 2,
};

#define MLX5_NAMED_ENTRY_FIELDS(F)                                             \
    MLX5_FLOW_FIELDS(F) F(index, RDMA_BE32(0x20, 31, 0))
RDMA_LAYOUT(mlx5_named_entry, 0x40, MLX5_NAMED_ENTRY_FIELDS);

/* Its destinations follow, and then its counters. */
#define MLX5_FLOW_ENTRY_FIELDS(F)                                              \
    MLX5_NAMED_ENTRY_FIELDS(F)                                                 \
    F(ignore_level, RDMA_BE32(0x18, 31, 31))                                   \
    F(changes, RDMA_BE32(0x18, 7, 0))                                          \
    F(group, RDMA_BE32(0x44, 31, 0))                                           \
    F(flow_tag, RDMA_BE32(0x48, 23, 0))                                        \
    F(actions, RDMA_BE32(0x4c, 15, 0))                                         \
    F(destinations, RDMA_BE32(0x50, 23, 0))                                    \
    F(counters, RDMA_BE32(0x54, 23, 0))                                        \
    MLX5_MATCH_FIELDS_AT(F, 0x80)
RDMA_LAYOUT(mlx5_flow_entry, 0x340, MLX5_FLOW_ENTRY_FIELDS);

#define MLX5_DESTINATION_FIELDS(F)                                             \
    F(type, RDMA_BE32(0x00, 31, 24))                                           \
    F(number, RDMA_BE32(0x00, 23, 0))
RDMA_LAYOUT(mlx5_destination, 8, MLX5_DESTINATION_FIELDS);

/* The headers start in the segment, and run on past it. */
#define MLX5_ETHERNET_SEGMENT_FIELDS(F)                                        \
    F(transport_checksum, RDMA_U8(0x04, 7, 7))                                 \
    F(network_checksum, RDMA_U8(0x04, 6, 6))                                   \
    F(segment_size, RDMA_BE16(0x06, 13, 0))                                    \
    F(insert_tag, RDMA_BE16(0x0c, 15, 15))                                     \
    F(header_size, RDMA_BE16(0x0c, 9, 0))                                      \
    F(headers, RDMA_BYTES(0x0e, 2))
RDMA_LAYOUT(mlx5_ethernet_segment, 0x10, MLX5_ETHERNET_SEGMENT_FIELDS);

#endif
