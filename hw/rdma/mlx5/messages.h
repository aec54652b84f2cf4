/*
 * The messages of the firmware's own commands.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_MLX5_MESSAGES_H
#define HW_RDMA_MLX5_MESSAGES_H

#include "hw/rdma/ib-node.h"
#include "hw/rdma/mlx5/interface.h"

#define MLX5_TEARDOWN_BY_FORCE 1

#define MLX5_ISSI_FIELDS(F)                                                    \
    F(current, RDMA_BE32(0x08, 15, 0))                                         \
    F(supported, RDMA_BE32(0x6c, 31, 0))
RDMA_LAYOUT(mlx5_issi, 0x70, MLX5_ISSI_FIELDS);

#define MLX5_ADAPTER_FIELDS(F)                                                 \
    F(oui, MLX5_BODY(0x18, 23, 0))                                             \
    F(vendor, MLX5_BODY(0x1c, 15, 0))                                          \
    F(board_id, MLX5_BODY_BYTES(0xf0, 16))
RDMA_LAYOUT(mlx5_adapter, 0x110, MLX5_ADAPTER_FIELDS);

enum {
    MLX5_BOOT_PAGES = 1,
    MLX5_INIT_PAGES,
    MLX5_REGULAR_PAGES,
};

enum {
    MLX5_CANNOT_GIVE,
    MLX5_GIVE,
    MLX5_TAKE,
};

#define MLX5_PAGE_COUNT_FIELDS(F) F(pages, RDMA_BE32(0x0c, 31, 0))
RDMA_LAYOUT(mlx5_page_count, MLX5_HEADER_SIZE, MLX5_PAGE_COUNT_FIELDS);

#define MLX5_RETURNED_FIELDS(F) F(returned, RDMA_BE32(0x08, 31, 0))
RDMA_LAYOUT(mlx5_returned_pages, MLX5_HEADER_SIZE, MLX5_RETURNED_FIELDS);

#define MLX5_EQ_FIELDS(F)                                                      \
    MLX5_RING_FIELDS(F)                                                        \
    F(vector, MLX5_BODY(0x14, 11, 0))                                          \
    F(events, MLX5_BODY64(0x48))
RDMA_LAYOUT(mlx5_eq, MLX5_RING_MESSAGE_SIZE, MLX5_EQ_FIELDS);

#define MLX5_GENERATED_FIELDS(F) F(eqe, MLX5_BODY_BYTES(0x00, mlx5_eqe_size))
RDMA_LAYOUT(mlx5_generated, 0x50, MLX5_GENERATED_FIELDS);

#define MLX5_CQ_FIELDS(F)                                                      \
    F(field_select, RDMA_BE32(0x0c, 31, 0))                                    \
    MLX5_RING_FIELDS(F)                                                        \
    F(entry_size, MLX5_BODY(0x00, 23, 21))                                     \
    F(collapsed, MLX5_BODY(0x00, 20, 20))                                      \
    F(period_mode, MLX5_BODY(0x00, 16, 15))                                    \
    F(compressed, MLX5_BODY(0x00, 14, 14))                                     \
    F(moderation_period, MLX5_BODY(0x10, 27, 16))                              \
    F(moderation_count, MLX5_BODY(0x10, 15, 0))                                \
    F(eqn, MLX5_BODY(0x14, 31, 0))                                             \
    F(record_address, MLX5_BODY64(0x38))
RDMA_LAYOUT(mlx5_cq, MLX5_RING_MESSAGE_SIZE, MLX5_CQ_FIELDS);

#define MLX5_CQE_128 1

enum {
    MLX5_CQ_MODIFY,
    MLX5_CQ_RESIZE,
};

enum {
    MLX5_CQ_SELECT_PERIOD = 1 << 0,
    MLX5_CQ_SELECT_COUNT = 1 << 1,
    MLX5_CQ_SELECT_OVERRUN = 1 << 2,
    MLX5_CQ_SELECT_PERIOD_MODE = 1 << 4,
    /* The size, page offset and page size of a resize, which go together. */
    MLX5_CQ_SELECT_ALL = (1 << 3) - 1,
};

/* Subtypes of a port's event, besides MELLANOX_PORT_DOWN and _ACTIVE. */
enum {
    MLX5_PORT_INITIALISED = 5,
    MLX5_PORT_LID_CHANGED,
    MLX5_PORT_PKEY_CHANGED,
    MLX5_PORT_GUID_CHANGED,
    MLX5_PORT_REREGISTER,
};

#define MLX5_MAD_FIELDS(F)                                                     \
    F(remote_lid, RDMA_BE32(0x08, 31, 16))                                     \
    F(port, RDMA_BE32(0x08, 7, 0))                                             \
    F(management_class, MLX5_BODY(0x00, 23, 16))                               \
    F(method, MLX5_BODY(0x00, 7, 0))                                           \
    F(mad_status, MLX5_BODY(0x04, 31, 16))                                     \
    F(attribute, MLX5_BODY(0x10, 31, 16))                                      \
    F(attribute_modifier, MLX5_BODY(0x14, 31, 0))                              \
    F(mad, MLX5_BODY_BYTES(0x00, IB_MAD_SIZE))
RDMA_LAYOUT(mlx5_mad, 0x110, MLX5_MAD_FIELDS);

#define MLX5_HCA_VPORT_FIELDS(F) F(other_vport, RDMA_BE32(0x08, 31, 31))
RDMA_LAYOUT(mlx5_hca_vport, MLX5_HEADER_SIZE, MLX5_HCA_VPORT_FIELDS);

#define MLX5_HCA_VPORT_CONTEXT_FIELDS(F)                                       \
    F(has_smi, MLX5_BODY(0x20, 30, 30))                                        \
    F(physical_state, MLX5_BODY(0x20, 15, 12))                                 \
    F(port_state, MLX5_BODY(0x20, 7, 4))                                       \
    F(vport_state, MLX5_BODY(0x20, 3, 0))                                      \
    F(system_guid, MLX5_BODY64(0x28))                                          \
    F(port_guid, MLX5_BODY64(0x30))                                            \
    F(node_guid, MLX5_BODY64(0x38))                                            \
    F(capability_mask, MLX5_BODY(0x40, 31, 0))                                 \
    F(lid, MLX5_BODY(0x60, 31, 16))                                            \
    F(lmc, MLX5_BODY(0x60, 7, 5))                                              \
    F(sm_lid, MLX5_BODY(0x64, 31, 16))                                         \
    F(sm_sl, MLX5_BODY(0x64, 15, 12))                                          \
    F(qkey_violations, MLX5_BODY(0x68, 31, 16))                                \
    F(pkey_violations, MLX5_BODY(0x68, 15, 0))
RDMA_LAYOUT(mlx5_hca_vport_context, 0x210, MLX5_HCA_VPORT_CONTEXT_FIELDS);

enum {
    MLX5_WRITE_REGISTER,
    MLX5_READ_REGISTER,
};

enum {
    MLX5_PCAP = 0x5001,
    MLX5_NODE_DESCRIPTION = 0x6001,
    MLX5_HOST_ENDIANNESS = 0x7004,
};

#define MLX5_PORT_CAPABILITIES_FIELDS(F)                                       \
    F(local_port, MLX5_BODY(0x00, 23, 16))                                     \
    F(capability_mask, MLX5_BODY(0x04, 31, 0))
RDMA_LAYOUT(mlx5_pcap, 0x24, MLX5_PORT_CAPABILITIES_FIELDS);

#define MLX5_DESCRIPTION_FIELDS(F)                                             \
    F(description, MLX5_BODY_BYTES(0x00, IB_DESCRIPTION_SIZE))
RDMA_LAYOUT(mlx5_node_description, 0x50, MLX5_DESCRIPTION_FIELDS);

#define MLX5_ENDIANNESS_FIELDS(F) F(big_endian, MLX5_BODY(0x00, 31, 31))
RDMA_LAYOUT(mlx5_endianness, 0x20, MLX5_ENDIANNESS_FIELDS);

#define MLX5_ROCE_INDEX_FIELDS(F) F(index, RDMA_BE32(0x08, 31, 16))
RDMA_LAYOUT(mlx5_roce_index, MLX5_HEADER_SIZE, MLX5_ROCE_INDEX_FIELDS);

#define MLX5_ROCE_ADDRESS_FIELDS(F)                                            \
    MLX5_ROCE_INDEX_FIELDS(F)                                                  \
    F(gid, MLX5_BODY_BYTES(0x00, 16))                                          \
    F(has_vlan, MLX5_BODY(0x10, 28, 28))                                       \
    F(vlan, MLX5_BODY(0x10, 27, 16))                                           \
    F(mac, RDMA_BE64(MLX5_HEADER_SIZE + 0x10, 47, 0))                          \
    F(l3_type, MLX5_BODY(0x18, 11, 8))                                         \
    F(version, MLX5_BODY(0x18, 7, 0))
RDMA_LAYOUT(mlx5_roce_address, 0x30, MLX5_ROCE_ADDRESS_FIELDS);

#endif
