/*
 * The mailboxes and entries of ConnectX's Ethernet ports and flow steering.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_MLX4_ETHERNET_FORMATS_H
#define HW_RDMA_MLX4_ETHERNET_FORMATS_H

#include "hw/rdma/mellanox-formats.h"

enum {
    MELLANOX_CONFIG_DEV = 0x3a,
    MELLANOX_SET_VLAN_FLTR = 0x47,
    MELLANOX_SET_MCAST_FLTR = 0x48,
    MELLANOX_DUMP_ETH_STATS = 0x49,
    MELLANOX_SENSE_PORT = 0x4d,
    MELLANOX_HW_HEALTH_CHECK = 0x50,
    MELLANOX_FLOW_STEERING_ATTACH = 0x65,
    MELLANOX_FLOW_STEERING_DETACH = 0x66,
};

/* SET_PORT's operation modifier, and the byte above its input's port. */
#define MLX4_SET_ETHERNET_PORT 1
#define MLX4_SETTING_SHIFT     8

typedef enum Mlx4Setting {
    MLX4_SETTING_GENERAL = 0x0,
    MLX4_SETTING_MACS = 0x2,
    MLX4_SETTING_VLANS = 0x3,
    MLX4_SETTING_GIDS = 0x5,
    MLX4_SETTING_ROCE_ADDRESSES = 0xd,
    MLX4_SETTING_COUNT,
} Mlx4Setting;

/* What SENSE_PORT finds, and QUERY_PORT's speeds. */
#define MLX4_SENSED_INFINIBAND 1
#define MLX4_SENSED_ETHERNET   2
#define MLX4_SPEED_10G         0x01
#define MLX4_SPEED_40G         0x40

/* In a QP context, and in the general settings. */
#define MLX4_LINK_ETHERNET 1
#define MLX4_ROCE_MODE_V2  2

#define MLX4_GENERAL_SETTINGS_FIELDS(F)                                        \
    F(set_user_mtu, RDMA_U8(0x02, 5, 5))                                       \
    F(set_roce_mode, RDMA_U8(0x03, 4, 4))                                      \
    F(set_send_pause, RDMA_U8(0x03, 2, 2))                                     \
    F(set_receive_pause, RDMA_U8(0x03, 1, 1))                                  \
    F(set_mtu, RDMA_U8(0x03, 0, 0))                                            \
    F(roce_mode, RDMA_U8(0x04, 6, 4))                                          \
    F(mtu, RDMA_BE16(0x06, 15, 0))                                             \
    F(send_pause, RDMA_U8(0x08, 7, 7))                                         \
    F(send_priority_pause, RDMA_U8(0x09, 7, 0))                                \
    F(receive_pause, RDMA_U8(0x0c, 7, 7))                                      \
    F(receive_priority_pause, RDMA_U8(0x0d, 7, 0))                             \
    F(user_mtu, RDMA_BE16(0x1a, 15, 0))
RDMA_LAYOUT(mlx4_general_settings, 0x100, MLX4_GENERAL_SETTINGS_FIELDS);

/* A port has tables of this many MAC addresses, VLANs and GIDs. */
#define MLX4_PORT_TABLE 128

#define MLX4_MAC_FIELDS(F)                                                     \
    F(valid, RDMA_BE64(0x00, 63, 63))                                          \
    F(mac, RDMA_BE64(0x00, 47, 0))
RDMA_LAYOUT(mlx4_mac, 8, MLX4_MAC_FIELDS);

#define MLX4_VLAN_FIELDS(F)                                                    \
    F(valid, RDMA_BE32(0x00, 31, 31))                                          \
    F(vlan, RDMA_BE32(0x00, 11, 0))
RDMA_LAYOUT(mlx4_vlan, 4, MLX4_VLAN_FIELDS);

#define MLX4_ROCE_ADDRESS_FIELDS(F)                                            \
    F(gid, RDMA_BYTES(0x00, 16))                                               \
    F(is_ipv6, RDMA_U8(0x1a, 0, 0))                                            \
    F(version, RDMA_U8(0x1b, 3, 0))
RDMA_LAYOUT(mlx4_roce_address, 0x20, MLX4_ROCE_ADDRESS_FIELDS);

#define MLX4_MACS_FIELDS(F) F(entries, RDMA_BYTES(0x00, 0x400))
RDMA_LAYOUT(mlx4_macs, 0x400, MLX4_MACS_FIELDS);

#define MLX4_VLANS_FIELDS(F) F(entries, RDMA_BYTES(0x00, 0x200))
RDMA_LAYOUT(mlx4_vlans, 0x200, MLX4_VLANS_FIELDS);

#define MLX4_GIDS_FIELDS(F) F(entries, RDMA_BYTES(0x00, 0x800))
RDMA_LAYOUT(mlx4_gids, 0x800, MLX4_GIDS_FIELDS);

#define MLX4_ROCE_ADDRESSES_FIELDS(F) F(entries, RDMA_BYTES(0x00, 0x1000))
RDMA_LAYOUT(mlx4_roce_addresses, 0x1000, MLX4_ROCE_ADDRESSES_FIELDS);

/* One big-endian number, with a bit for each VLAN. */
#define MLX4_VLAN_FILTER_FIELDS(F) F(vlans, RDMA_BYTES(0x00, 0x200))
RDMA_LAYOUT(mlx4_vlan_filter, 0x200, MLX4_VLAN_FILTER_FIELDS);

/* SET_MCAST_FLTR's operation modifiers end with this one. */
#define MLX4_MULTICAST_FILTER_ENABLE 2

#define MLX4_DEVICE_CONFIG_FIELDS(F)                                           \
    F(set_roce_udp_port, RDMA_BE32(0x00, 3, 3))                                \
    F(roce_udp_port, RDMA_BE16(0x16, 15, 0))
RDMA_LAYOUT(mlx4_device_config, 0x80, MLX4_DEVICE_CONFIG_FIELDS);

/*
 * DUMP_ETH_STATS. Each count of untagged frames follows those of the eight
 * priorities, which lie one word apart, or for frames and bytes three.
 */
#define MLX4_STATISTICS_CLEAR (1 << 8) /* in the input modifier */

#define MLX4_STATISTICS_FIELDS(F)                                              \
    F(received_too_long, RDMA_BE64(0x2c8, 63, 0))                              \
    F(received_broadcast, RDMA_BE64(0x310, 63, 0))                             \
    F(received_multicast, RDMA_BE64(0x358, 63, 0))                             \
    F(received_bytes, RDMA_BE64(0x478, 63, 0))                                 \
    F(received_frames, RDMA_BE64(0x540, 63, 0))                                \
    F(sent_too_long, RDMA_BE64(0x8a8, 63, 0))                                  \
    F(sent_broadcast, RDMA_BE64(0x8f8, 63, 0))                                 \
    F(sent_multicast, RDMA_BE64(0x948, 63, 0))                                 \
    F(sent_bytes, RDMA_BE64(0xa78, 63, 0))                                     \
    F(sent_frames, RDMA_BE64(0xb58, 63, 0))                                    \
    F(bad_fcs, RDMA_BE32(0xb8c, 31, 0))                                        \
    F(runts, RDMA_BE32(0xb90, 31, 0))                                          \
    F(no_buffer, RDMA_BE32(0xb98, 31, 0))                                      \
    F(unsent, RDMA_BE32(0xba8, 31, 0))
RDMA_LAYOUT(mlx4_statistics, 0xbb0, MLX4_STATISTICS_FIELDS);

/* With its rss flag, a QP context has these in place of its paths. */
#define MLX4_RSS_FIELDS(F)                                                     \
    F(log_size, RDMA_BE32(0x44, 27, 24))                                       \
    F(base, RDMA_BE32(0x44, 23, 0))                                            \
    F(default_qpn, RDMA_BE32(0x48, 23, 0))                                     \
    F(toeplitz, RDMA_U8(0x4e, 1, 0))                                           \
    F(ipv4, RDMA_U8(0x4f, 5, 5))                                               \
    F(ipv4_tcp, RDMA_U8(0x4f, 4, 4))                                           \
    F(ipv6, RDMA_U8(0x4f, 3, 3))                                               \
    F(ipv6_tcp, RDMA_U8(0x4f, 2, 2))                                           \
    F(ipv4_udp, RDMA_U8(0x4f, 1, 1))                                           \
    F(ipv6_udp, RDMA_U8(0x4f, 0, 0))                                           \
    F(key, RDMA_BYTES(0x50, 40))                                               \
    F(udp_base, RDMA_BE32(0x78, 23, 0))
RDMA_LAYOUT(mlx4_rss, 0x7c, MLX4_RSS_FIELDS);

/* B0 steering: a MAC address as the GID of a multicast table's entry. */
#define MLX4_PROTOCOL_ETHERNET 1

#define MLX4_MAC_GID_FIELDS(F)                                                 \
    F(port, RDMA_U8(0x05, 7, 0))                                               \
    F(unicast, RDMA_U8(0x07, 1, 1))                                            \
    F(mac, RDMA_BE64(0x08, 47, 0))
RDMA_LAYOUT(mlx4_mac_gid, 0x10, MLX4_MAC_GID_FIELDS);

/* WRITE_MCG's input modifier, for the QPs that get what no entry matches. */
#define MLX4_DEFAULT_PORT_SHIFT 16
#define MLX4_DEFAULT_UNICAST    (1 << 1)

/* Device-managed steering: a rule, then specifications that must all match. */
typedef enum Mlx4RuleType {
    MLX4_RULE_REGULAR = 0,
    MLX4_RULE_DEFAULT = 1,
    MLX4_RULE_MULTICAST_DEFAULT = 3,
    MLX4_RULE_MIRROR_IN = 4,
    MLX4_RULE_MIRROR_OUT = 5,
} Mlx4RuleType;

#define MLX4_RULE_FIELDS(F)                                                    \
    F(priority, RDMA_BE16(0x00, 15, 0))                                        \
    F(type, RDMA_U8(0x02, 7, 0))                                               \
    F(allow_loopback, RDMA_U8(0x03, 3, 3))                                     \
    F(port, RDMA_U8(0x07, 7, 0))                                               \
    F(qpn, RDMA_BE32(0x08, 23, 0))                                             \
    F(specifications, RDMA_BYTES(0x10, 0x1f0))
RDMA_LAYOUT(mlx4_rule, 0x200, MLX4_RULE_FIELDS);

typedef enum Mlx4SpecificationId {
    MLX4_MATCH_ETHERNET = 0xe001,
    MLX4_MATCH_IPV4 = 0xe002,
    MLX4_MATCH_TCP = 0xe004,
    MLX4_MATCH_GID = 0xe005,
    MLX4_MATCH_UDP = 0xe006,
} Mlx4SpecificationId;

#define MLX4_MATCH_FIELDS(F)                                                   \
    F(words, RDMA_U8(0x00, 7, 0))                                              \
    F(id, RDMA_BE16(0x02, 15, 0))
RDMA_LAYOUT(mlx4_match, 4, MLX4_MATCH_FIELDS);

#define MLX4_MATCH_ETHERNET_FIELDS(F)                                          \
    F(destination, RDMA_BE64(0x08, 47, 0))                                     \
    F(destination_mask, RDMA_BE64(0x10, 47, 0))                                \
    F(source, RDMA_BE64(0x18, 47, 0))                                          \
    F(source_mask, RDMA_BE64(0x20, 47, 0))                                     \
    F(has_type, RDMA_U8(0x29, 0, 0))                                           \
    F(type, RDMA_BE16(0x2a, 15, 0))                                            \
    F(tag_mask, RDMA_BE16(0x2c, 15, 0))                                        \
    F(tag, RDMA_BE16(0x2e, 15, 0))
RDMA_LAYOUT(mlx4_match_ethernet, 0x30, MLX4_MATCH_ETHERNET_FIELDS);

#define MLX4_MATCH_IPV4_FIELDS(F)                                              \
    F(destination, RDMA_BE32(0x08, 31, 0))                                     \
    F(destination_mask, RDMA_BE32(0x0c, 31, 0))                                \
    F(source, RDMA_BE32(0x10, 31, 0))                                          \
    F(source_mask, RDMA_BE32(0x14, 31, 0))
RDMA_LAYOUT(mlx4_match_ipv4, 0x18, MLX4_MATCH_IPV4_FIELDS);

#define MLX4_MATCH_PORTS_FIELDS(F)                                             \
    F(destination, RDMA_BE16(0x0a, 15, 0))                                     \
    F(destination_mask, RDMA_BE16(0x0e, 15, 0))                                \
    F(source, RDMA_BE16(0x12, 15, 0))                                          \
    F(source_mask, RDMA_BE16(0x16, 15, 0))
RDMA_LAYOUT(mlx4_match_ports, 0x18, MLX4_MATCH_PORTS_FIELDS);

#define MLX4_MATCH_GID_FIELDS(F)                                               \
    F(qpn, RDMA_BE32(0x08, 31, 0))                                             \
    F(qpn_mask, RDMA_BE32(0x0c, 31, 0))                                        \
    F(gid, RDMA_BYTES(0x10, 16))                                               \
    F(gid_mask, RDMA_BYTES(0x20, 16))
RDMA_LAYOUT(mlx4_match_gid, 0x30, MLX4_MATCH_GID_FIELDS);

/* Work queue entries */

#define MLX4_WQE_LSO 0x0e

/* The control segment of a frame. Only its destination here decides loopback.
 */
#define MLX4_FRAME_CONTROL_FIELDS(F)                                           \
    F(tag, RDMA_BE16(0x04, 15, 0))                                             \
    F(insert_service_tag, RDMA_U8(0x06, 7, 7))                                 \
    F(insert_customer_tag, RDMA_U8(0x06, 6, 6))                                \
    F(destination_high, RDMA_BE32(0x08, 31, 16))                               \
    F(transport_checksum, RDMA_BE32(0x08, 5, 5))                               \
    F(network_checksum, RDMA_BE32(0x08, 4, 4))                                 \
    F(force_loopback, RDMA_BE32(0x08, 0, 0))                                   \
    F(destination_low, RDMA_BE32(0x0c, 31, 0))
RDMA_LAYOUT(mlx4_frame_control, 0x10, MLX4_FRAME_CONTROL_FIELDS);

/* The headers follow at once. */
#define MLX4_LSO_FIELDS(F)                                                     \
    F(segment_size, RDMA_BE16(0x00, 15, 0))                                    \
    F(header_size, RDMA_BE16(0x02, 15, 0))
RDMA_LAYOUT(mlx4_lso, 4, MLX4_LSO_FIELDS);

/* What a datagram segment says on an Ethernet port. */
#define MLX4_ROCE_DATAGRAM_FIELDS(F)                                           \
    F(tagged, RDMA_BE32(0x00, 29, 29))                                         \
    F(tag, RDMA_BE16(0x28, 15, 0))                                             \
    F(destination, RDMA_BE64(0x28, 47, 0))
RDMA_LAYOUT(mlx4_roce_datagram, 0x30, MLX4_ROCE_DATAGRAM_FIELDS);

/* What a CQE says of a frame. RoCE's source lies over the classification. */
#define MLX4_FRAME_CQE_FIELDS(F)                                               \
    F(has_service_tag, RDMA_BE32(0x00, 30, 30))                                \
    F(has_customer_tag, RDMA_BE32(0x00, 29, 29))                               \
    F(hash, RDMA_BE32(0x04, 31, 0))                                            \
    F(tag, RDMA_BE16(0x0c, 15, 0))                                             \
    F(source, RDMA_BE64(0x0c, 47, 0))                                          \
    F(network_good, RDMA_BE32(0x10, 28, 28))                                   \
    F(udp, RDMA_BE32(0x10, 27, 27))                                            \
    F(tcp, RDMA_BE32(0x10, 26, 26))                                            \
    F(ipv6, RDMA_BE32(0x10, 24, 24))                                           \
    F(ipv4_fragment, RDMA_BE32(0x10, 23, 23))                                  \
    F(ipv4, RDMA_BE32(0x10, 22, 22))                                           \
    F(transport_good, RDMA_BE32(0x10, 2, 2))                                   \
    F(checksum, RDMA_BE16(0x1a, 15, 0))
RDMA_LAYOUT(mlx4_frame_cqe, 0x20, MLX4_FRAME_CQE_FIELDS);

#endif
