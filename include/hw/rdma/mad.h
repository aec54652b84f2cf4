/*
 * Management datagrams and the attributes that the agents serve.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_MAD_H
#define HW_RDMA_MAD_H

#include "hw/rdma/ib-node.h"

#define IB_MAD_VERSION 1

/* Both SMPs and performance MADs have their attribute here. */
#define IB_MAD_DATA      64
#define IB_SMP_DATA_SIZE 64

#define IB_SMP_INITIAL_PATH 128
#define IB_SMP_RETURN_PATH  192
#define IB_SMP_MAX_HOPS     63

/*
 * The fields from mkey on are an SMP's; hops exist on directed routes only. A
 * baseboard MAD has its B_Key in the place of the M_Key.
 */
#define IB_MAD_FIELDS(F)                                                       \
    F(base_version, RDMA_U8(0, 7, 0))                                          \
    F(class, RDMA_U8(1, 7, 0))                                                 \
    F(class_version, RDMA_U8(2, 7, 0))                                         \
    F(method, RDMA_U8(3, 7, 0))                                                \
    F(returning, RDMA_BE16(4, 15, 15))                                         \
    F(status, RDMA_BE16(4, 14, 0))                                             \
    F(hop_pointer, RDMA_U8(6, 7, 0))                                           \
    F(hop_count, RDMA_U8(7, 7, 0))                                             \
    F(transaction, RDMA_BE64(8, 63, 0))                                        \
    F(attribute, RDMA_BE16(16, 15, 0))                                         \
    F(modifier, RDMA_BE32(20, 31, 0))                                          \
    F(mkey, RDMA_BE64(24, 63, 0))                                              \
    F(directed_slid, RDMA_BE16(32, 15, 0))                                     \
    F(directed_dlid, RDMA_BE16(34, 15, 0))
RDMA_LAYOUT(ib_mad, IB_MAD_SIZE, IB_MAD_FIELDS);

typedef enum IbMadClass {
    IB_CLASS_SUBNET = 0x01,
    IB_CLASS_PERFORMANCE = 0x04,
    IB_CLASS_BASEBOARD = 0x05,
    IB_CLASS_DIRECTED = 0x81,
} IbMadClass;

typedef enum IbMadMethod {
    IB_METHOD_GET = 0x01,
    IB_METHOD_SET = 0x02,
    IB_METHOD_SEND = 0x03,
    IB_METHOD_TRAP = 0x05,
    IB_METHOD_TRAP_REPRESS = 0x07,
    IB_METHOD_RESPONSE = 0x80,
    IB_METHOD_GET_RESPONSE = IB_METHOD_RESPONSE | IB_METHOD_GET,
} IbMadMethod;

typedef enum IbMadStatus {
    IB_MAD_OK = 0x00,
    IB_MAD_BAD_VERSION = 0x04,
    IB_MAD_BAD_METHOD = 0x08,
    IB_MAD_BAD_ATTRIBUTE = 0x0c,
    IB_MAD_BAD_VALUE = 0x1c,
} IbMadStatus;

enum {
    IB_SMP_NOTICE = 0x02,
    IB_SMP_NODE_DESCRIPTION = 0x10,
    IB_SMP_NODE_INFO = 0x11,
    IB_SMP_SWITCH_INFO = 0x12,
    IB_SMP_GUID_INFO = 0x14,
    IB_SMP_PORT_INFO = 0x15,
    IB_SMP_PKEY_TABLE = 0x16,
    IB_SMP_SL_TO_VL = 0x17,
    IB_SMP_VL_ARBITRATION = 0x18,
    IB_SMP_LINEAR_FORWARDING = 0x19,
    IB_SMP_MULTICAST_FORWARDING = 0x1b,
    IB_SMP_MELLANOX_PORT_INFO = 0xff90,

    IB_PMA_CLASS_PORT_INFO = 0x01,
    IB_PMA_PORT_COUNTERS = 0x12,
    IB_PMA_PORT_COUNTERS_EXTENDED = 0x1d,

    IB_BMA_CLASS_PORT_INFO = 0x01,
    IB_BMA_BKEY_INFO = 0x10,
};

typedef enum IbNodeType {
    IB_NODE_ADAPTER = 1,
    IB_NODE_SWITCH,
} IbNodeType;

#define IB_NODE_INFO_FIELDS(F)                                                 \
    F(base_version, RDMA_U8(0, 7, 0))                                          \
    F(class_version, RDMA_U8(1, 7, 0))                                         \
    F(type, RDMA_U8(2, 7, 0))                                                  \
    F(port_count, RDMA_U8(3, 7, 0))                                            \
    F(system_guid, RDMA_BE64(4, 63, 0))                                        \
    F(node_guid, RDMA_BE64(12, 63, 0))                                         \
    F(port_guid, RDMA_BE64(20, 63, 0))                                         \
    F(pkey_count, RDMA_BE16(28, 15, 0))                                        \
    F(device_id, RDMA_BE16(30, 15, 0))                                         \
    F(revision, RDMA_BE32(32, 31, 0))                                          \
    F(local_port, RDMA_BE32(36, 31, 24))                                       \
    F(vendor_id, RDMA_BE32(36, 23, 0))
RDMA_LAYOUT(ib_node_info, 40, IB_NODE_INFO_FIELDS);

typedef enum IbPhysicalState {
    IB_PHYSICAL_SLEEP = 1,
    IB_PHYSICAL_POLLING,
    IB_PHYSICAL_DISABLED,
    IB_PHYSICAL_LINK_UP = 5,
} IbPhysicalState;

enum {
    IB_PORT_HAS_TRAPS = 1 << 3,
    IB_PORT_HAS_SL_MAPPING = 1 << 6,
    IB_PORT_HAS_SYSTEM_GUID = 1 << 11,
    IB_PORT_HAS_EXTENDED_SPEEDS = 1 << 14,
    IB_PORT_HAS_CAPABILITY_TRAP = 1 << 22,
    IB_PORT_HAS_REREGISTER = 1 << 25,
};

#define IB_PORT_INFO_FIELDS(F)                                                 \
    F(mkey, RDMA_BE64(0, 63, 0))                                               \
    F(gid_prefix, RDMA_BE64(8, 63, 0))                                         \
    F(lid, RDMA_BE16(16, 15, 0))                                               \
    F(sm_lid, RDMA_BE16(18, 15, 0))                                            \
    F(capability_mask, RDMA_BE32(20, 31, 0))                                   \
    F(mkey_lease, RDMA_BE16(26, 15, 0))                                        \
    F(local_port, RDMA_U8(28, 7, 0))                                           \
    F(width_enabled, RDMA_U8(29, 7, 0))                                        \
    F(width_supported, RDMA_U8(30, 7, 0))                                      \
    F(width_active, RDMA_U8(31, 7, 0))                                         \
    F(speed_supported, RDMA_U8(32, 7, 4))                                      \
    F(state, RDMA_U8(32, 3, 0))                                                \
    F(physical_state, RDMA_U8(33, 7, 4))                                       \
    F(down_default, RDMA_U8(33, 3, 0))                                         \
    F(mkey_protection, RDMA_U8(34, 7, 6))                                      \
    F(lmc, RDMA_U8(34, 2, 0))                                                  \
    F(speed_active, RDMA_U8(35, 7, 4))                                         \
    F(speed_enabled, RDMA_U8(35, 3, 0))                                        \
    F(neighbor_mtu, RDMA_U8(36, 7, 4))                                         \
    F(sm_sl, RDMA_U8(36, 3, 0))                                                \
    F(vl_cap, RDMA_U8(37, 7, 4))                                               \
    F(vl_high_limit, RDMA_U8(38, 7, 0))                                        \
    F(arbitration_high_cap, RDMA_U8(39, 7, 0))                                 \
    F(arbitration_low_cap, RDMA_U8(40, 7, 0))                                  \
    F(mtu_cap, RDMA_U8(41, 3, 0))                                              \
    F(vl_stall_count, RDMA_U8(42, 7, 5))                                       \
    F(head_of_queue_life, RDMA_U8(42, 4, 0))                                   \
    F(operational_vls, RDMA_U8(43, 7, 4))                                      \
    F(mkey_violations, RDMA_BE16(44, 15, 0))                                   \
    F(pkey_violations, RDMA_BE16(46, 15, 0))                                   \
    F(qkey_violations, RDMA_BE16(48, 15, 0))                                   \
    F(guid_cap, RDMA_U8(50, 7, 0))                                             \
    F(reregister, RDMA_U8(51, 7, 7))                                           \
    F(subnet_timeout, RDMA_U8(51, 4, 0))                                       \
    F(response_time, RDMA_U8(52, 4, 0))                                        \
    F(error_thresholds, RDMA_U8(53, 7, 0))                                     \
    F(extended_active, RDMA_U8(62, 7, 4))                                      \
    F(extended_supported, RDMA_U8(62, 3, 0))                                   \
    F(extended_enabled, RDMA_U8(63, 4, 0))
RDMA_LAYOUT(ib_port_info, 64, IB_PORT_INFO_FIELDS);

/* Its speeds are Mellanox's own: bit 0 is FDR10. */
#define IB_MELLANOX_PORT_INFO_FIELDS(F)                                        \
    F(speed_supported, RDMA_U8(7, 7, 0))                                       \
    F(speed_enabled, RDMA_U8(11, 7, 0))                                        \
    F(speed_active, RDMA_U8(15, 7, 0))
RDMA_LAYOUT(ib_mellanox_port_info, 64, IB_MELLANOX_PORT_INFO_FIELDS);

#define IB_SWITCH_INFO_FIELDS(F)                                               \
    F(linear_cap, RDMA_BE16(0, 15, 0))                                         \
    F(multicast_cap, RDMA_BE16(4, 15, 0))                                      \
    F(linear_top, RDMA_BE16(6, 15, 0))                                         \
    F(life_time, RDMA_U8(11, 7, 3))                                            \
    F(port_state_change, RDMA_U8(11, 2, 2))
RDMA_LAYOUT(ib_switch_info, 20, IB_SWITCH_INFO_FIELDS);

enum {
    IB_NOTICE_URGENT = 1,
    IB_NOTICE_SECURITY = 2,
    IB_NOTICE_INFORMATION = 4,
    IB_TRAP_LINK_STATE = 128,
    IB_TRAP_CAPABILITIES = 144,
    IB_TRAP_BAD_MKEY = 256,
    IB_TRAP_BAD_BKEY = 259,
};

#define IB_NOTICE_FIELDS(F)                                                    \
    F(generic, RDMA_BE32(0, 31, 31))                                           \
    F(type, RDMA_BE32(0, 30, 24))                                              \
    F(producer, RDMA_BE32(0, 23, 0))                                           \
    F(trap, RDMA_BE16(4, 15, 0))                                               \
    F(issuer_lid, RDMA_BE16(6, 15, 0))                                         \
    F(switch_lid, RDMA_BE16(10, 15, 0))
RDMA_LAYOUT(ib_notice, 64, IB_NOTICE_FIELDS);

/* The details of a notice, by its trap. */
#define IB_CAPABILITY_NOTICE_FIELDS(F)                                         \
    F(lid, RDMA_BE16(12, 15, 0))                                               \
    F(capability_mask, RDMA_BE32(16, 31, 0))
RDMA_LAYOUT(ib_capability_notice, 64, IB_CAPABILITY_NOTICE_FIELDS);

#define IB_MKEY_NOTICE_FIELDS(F)                                               \
    F(lid, RDMA_BE16(12, 15, 0))                                               \
    F(directed_slid, RDMA_BE16(14, 15, 0))                                     \
    F(method, RDMA_U8(16, 7, 0))                                               \
    F(attribute, RDMA_BE16(18, 15, 0))                                         \
    F(modifier, RDMA_BE32(20, 31, 0))                                          \
    F(key, RDMA_BE64(24, 63, 0))                                               \
    F(directed, RDMA_U8(33, 7, 7))                                             \
    F(truncated, RDMA_U8(33, 6, 6))                                            \
    F(hop_count, RDMA_U8(33, 5, 0))                                            \
    F(return_path, RDMA_BYTES(34, 30))
RDMA_LAYOUT(ib_mkey_notice, 64, IB_MKEY_NOTICE_FIELDS);

#define IB_BKEY_NOTICE_FIELDS(F)                                               \
    F(lid, RDMA_BE16(10, 15, 0))                                               \
    F(method, RDMA_U8(12, 7, 0))                                               \
    F(attribute, RDMA_BE16(14, 15, 0))                                         \
    F(modifier, RDMA_BE32(16, 31, 0))                                          \
    F(qpn, RDMA_BE32(20, 23, 0))                                               \
    F(key, RDMA_BE64(24, 63, 0))                                               \
    F(gid, RDMA_BYTES(32, 16))
RDMA_LAYOUT(ib_bkey_notice, 64, IB_BKEY_NOTICE_FIELDS);

#define IB_BKEY_INFO_FIELDS(F)                                                 \
    F(key, RDMA_BE64(0, 63, 0))                                                \
    F(protect, RDMA_U8(8, 7, 7))                                               \
    F(lease, RDMA_BE16(10, 15, 0))                                             \
    F(violations, RDMA_BE16(12, 15, 0))
RDMA_LAYOUT(ib_bkey_info, 16, IB_BKEY_INFO_FIELDS);

enum {
    IB_PMA_HAS_ALL_PORTS = 1 << 8,
    IB_PMA_HAS_EXTENDED = 1 << 9,
    IB_PMA_HAS_SEND_WAITS = 1 << 12,
    IB_PMA_ALL_PORTS = 0xff,
};

#define IB_CLASS_PORT_INFO_FIELDS(F)                                           \
    F(base_version, RDMA_U8(0, 7, 0))                                          \
    F(class_version, RDMA_U8(1, 7, 0))                                         \
    F(capability_mask, RDMA_BE16(2, 15, 0))                                    \
    F(response_time, RDMA_BE32(4, 4, 0))
RDMA_LAYOUT(ib_class_port_info, 72, IB_CLASS_PORT_INFO_FIELDS);

#define IB_COUNTERS_FIELDS(F)                                                  \
    F(port, RDMA_U8(1, 7, 0))                                                  \
    F(select, RDMA_BE16(2, 15, 0))                                             \
    F(link_downed, RDMA_U8(7, 7, 0))                                           \
    F(receive_errors, RDMA_BE16(8, 15, 0))                                     \
    F(send_discards, RDMA_BE16(14, 15, 0))                                     \
    F(select2, RDMA_U8(18, 7, 0))                                              \
    F(vl15_dropped, RDMA_BE16(22, 15, 0))                                      \
    F(sent_words, RDMA_BE32(24, 31, 0))                                        \
    F(received_words, RDMA_BE32(28, 31, 0))                                    \
    F(sent_packets, RDMA_BE32(32, 31, 0))                                      \
    F(received_packets, RDMA_BE32(36, 31, 0))                                  \
    F(send_waits, RDMA_BE32(40, 31, 0))
RDMA_LAYOUT(ib_counters, 44, IB_COUNTERS_FIELDS);

/* The port and the selection are where PortCounters has them. */
#define IB_EXTENDED_COUNTERS_FIELDS(F)                                         \
    F(sent_words, RDMA_BE64(8, 63, 0))                                         \
    F(received_words, RDMA_BE64(16, 63, 0))                                    \
    F(sent_packets, RDMA_BE64(24, 63, 0))                                      \
    F(received_packets, RDMA_BE64(32, 63, 0))                                  \
    F(sent_unicast, RDMA_BE64(40, 63, 0))                                      \
    F(received_unicast, RDMA_BE64(48, 63, 0))                                  \
    F(sent_multicast, RDMA_BE64(56, 63, 0))                                    \
    F(received_multicast, RDMA_BE64(64, 63, 0))
RDMA_LAYOUT(ib_extended_counters, 72, IB_EXTENDED_COUNTERS_FIELDS);

/* An entry of a table attribute. */
static inline RdmaField ib_table_entry(unsigned index, unsigned bytes)
{
    return (RdmaField){ "entry", RDMA_FIELD_BE, index * bytes,
                        bytes,   8 * bytes - 1, 0 };
}

#endif
