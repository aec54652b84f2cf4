/*
 * The pages of QUERY_HCA_CAP. A field that is not listed reads as zero.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_MLX5_CAPABILITIES_H
#define HW_RDMA_MLX5_CAPABILITIES_H

#include "hw/rdma/mlx5/formats.h"

typedef enum Mlx5CapabilityPage {
    MLX5_PAGE_GENERAL = 0,
    MLX5_PAGE_OFFLOADS = 1,
    MLX5_PAGE_ATOMIC = 3,
    MLX5_PAGE_ROCE = 4,
    MLX5_PAGE_FLOW_TABLE = 7,
    MLX5_PAGE_COUNT,
} Mlx5CapabilityPage;

/* Each page is kept as its message, so its fields are MLX5_BODYs. */
typedef struct Mlx5Capabilities {
    uint8_t pages[MLX5_PAGE_COUNT][RDMA_CALL_MAILBOX];
} Mlx5Capabilities;

#define MLX5_GENERAL_CAPS_FIELDS(F)                                            \
    F(log_max_srq_sz, MLX5_BODY(0x10, 31, 24))                                 \
    F(log_max_qp_sz, MLX5_BODY(0x10, 23, 16))                                  \
    F(log_max_qp, MLX5_BODY(0x10, 4, 0))                                       \
    F(log_max_srq, MLX5_BODY(0x14, 20, 16))                                    \
    F(max_sgl_for_optimized_performance, MLX5_BODY(0x18, 31, 24))              \
    F(log_max_cq_sz, MLX5_BODY(0x18, 23, 16))                                  \
    F(log_max_cq, MLX5_BODY(0x18, 4, 0))                                       \
    F(log_max_eq_sz, MLX5_BODY(0x1c, 31, 24))                                  \
    F(log_max_mkey, MLX5_BODY(0x1c, 21, 16))                                   \
    F(log_max_eq, MLX5_BODY(0x1c, 3, 0))                                       \
    F(max_indirection, MLX5_BODY(0x20, 31, 24))                                \
    F(log_max_mrw_sz, MLX5_BODY(0x20, 22, 16))                                 \
    F(force_teardown, MLX5_BODY(0x20, 15, 15))                                 \
    F(umr_extended_translation_offset, MLX5_BODY(0x20, 7, 7))                  \
    F(null_mkey, MLX5_BODY(0x20, 6, 6))                                        \
    F(log_max_klm_list_size, MLX5_BODY(0x20, 5, 0))                            \
    F(log_max_ra_req_qp, MLX5_BODY(0x28, 21, 16))                              \
    F(log_max_ra_res_qp, MLX5_BODY(0x28, 5, 0))                                \
    F(end_pad, MLX5_BODY(0x2c, 31, 31))                                        \
    F(rts2rts_qp_counters_set_id, MLX5_BODY(0x2c, 22, 22))                     \
    F(gid_table_size, MLX5_BODY(0x2c, 15, 0))                                  \
    F(out_of_seq_cnt, MLX5_BODY(0x30, 31, 31))                                 \
    F(vport_counters, MLX5_BODY(0x30, 30, 30))                                 \
    F(retransmission_q_counters, MLX5_BODY(0x30, 29, 29))                      \
    F(modify_rq_counter_set_id, MLX5_BODY(0x30, 27, 27))                       \
    F(max_qp_cnt, MLX5_BODY(0x30, 25, 16))                                     \
    F(pkey_table_size, MLX5_BODY(0x30, 15, 0))                                 \
    F(vport_group_manager, MLX5_BODY(0x34, 31, 31))                            \
    F(ib_virt, MLX5_BODY(0x34, 29, 29))                                        \
    F(nic_flow_table, MLX5_BODY(0x34, 25, 25))                                 \
    F(local_ca_ack_delay, MLX5_BODY(0x34, 20, 16))                             \
    F(enhanced_error_q_counters, MLX5_BODY(0x34, 14, 14))                      \
    F(port_type, MLX5_BODY(0x34, 9, 8))                                        \
    F(num_ports, MLX5_BODY(0x34, 7, 0))                                        \
    F(log_max_msg, MLX5_BODY(0x38, 28, 24))                                    \
    F(max_tc, MLX5_BODY(0x38, 19, 16))                                         \
    F(stat_rate_support, MLX5_BODY(0x3c, 31, 16))                              \
    F(cqe_version, MLX5_BODY(0x3c, 3, 0))                                      \
    F(compact_address_vector, MLX5_BODY(0x40, 31, 31))                         \
    F(umr_modify_entity_size_disabled, MLX5_BODY(0x40, 24, 24))                \
    F(umr_modify_atomic_disabled, MLX5_BODY(0x40, 23, 23))                     \
    F(umr_indirect_mkey_disabled, MLX5_BODY(0x40, 22, 22))                     \
    F(umr_fence, MLX5_BODY(0x40, 21, 20))                                      \
    F(cmdif_checksum, MLX5_BODY(0x40, 15, 14))                                 \
    F(sctr_data_cqe, MLX5_BODY(0x40, 10, 10))                                  \
    F(eth_net_offloads, MLX5_BODY(0x40, 3, 3))                                 \
    F(roce, MLX5_BODY(0x40, 2, 2))                                             \
    F(atomic, MLX5_BODY(0x40, 1, 1))                                           \
    F(cq_oi, MLX5_BODY(0x44, 31, 31))                                          \
    F(cq_resize, MLX5_BODY(0x44, 30, 30))                                      \
    F(cq_moderation, MLX5_BODY(0x44, 29, 29))                                  \
    F(cq_period_mode_modify, MLX5_BODY(0x44, 28, 28))                          \
    F(cq_eq_remap, MLX5_BODY(0x44, 25, 25))                                    \
    F(block_lb_mc, MLX5_BODY(0x44, 23, 23))                                    \
    F(apm, MLX5_BODY(0x44, 17, 17))                                            \
    F(imaicl, MLX5_BODY(0x44, 14, 14))                                         \
    F(qkv, MLX5_BODY(0x44, 9, 9))                                              \
    F(pkv, MLX5_BODY(0x44, 8, 8))                                              \
    F(xrc, MLX5_BODY(0x44, 3, 3))                                              \
    F(ud, MLX5_BODY(0x44, 2, 2))                                               \
    F(uc, MLX5_BODY(0x44, 1, 1))                                               \
    F(rc, MLX5_BODY(0x44, 0, 0))                                               \
    F(uar_sz, MLX5_BODY(0x48, 21, 16))                                         \
    F(log_pg_sz, MLX5_BODY(0x48, 7, 0))                                        \
    F(bf, MLX5_BODY(0x4c, 31, 31))                                             \
    F(driver_version, MLX5_BODY(0x4c, 30, 30))                                 \
    F(pad_tx_eth_packet, MLX5_BODY(0x4c, 29, 29))                              \
    F(log_bf_reg_size, MLX5_BODY(0x4c, 20, 16))                                \
    F(max_wqe_sz_sq, MLX5_BODY(0x50, 15, 0))                                   \
    F(max_wqe_sz_rq, MLX5_BODY(0x54, 15, 0))                                   \
    F(max_qp_mcg, MLX5_BODY(0x5c, 24, 0))                                      \
    F(log_max_mcg, MLX5_BODY(0x60, 7, 0))                                      \
    F(log_max_transport_domain, MLX5_BODY(0x64, 28, 24))                       \
    F(log_max_pd, MLX5_BODY(0x64, 20, 16))                                     \
    F(log_max_xrcd, MLX5_BODY(0x64, 4, 0))                                     \
    F(log_max_flow_counter_bulk, MLX5_BODY(0x68, 23, 16))                      \
    F(max_flow_counter_15_0, MLX5_BODY(0x68, 15, 0))                           \
    F(log_max_rq, MLX5_BODY(0x6c, 28, 24))                                     \
    F(log_max_sq, MLX5_BODY(0x6c, 20, 16))                                     \
    F(log_max_tir, MLX5_BODY(0x6c, 12, 8))                                     \
    F(log_max_tis, MLX5_BODY(0x6c, 4, 0))                                      \
    F(basic_cyclic_rcv_wqe, MLX5_BODY(0x70, 31, 31))                           \
    F(log_max_rmp, MLX5_BODY(0x70, 28, 24))                                    \
    F(log_max_rqt, MLX5_BODY(0x70, 20, 16))                                    \
    F(log_max_rqt_size, MLX5_BODY(0x70, 12, 8))                                \
    F(log_max_tis_per_sq, MLX5_BODY(0x70, 4, 0))                               \
    F(log_max_stride_sz_rq, MLX5_BODY(0x74, 28, 24))                           \
    F(log_min_stride_sz_rq, MLX5_BODY(0x74, 20, 16))                           \
    F(log_max_stride_sz_sq, MLX5_BODY(0x74, 12, 8))                            \
    F(log_min_stride_sz_sq, MLX5_BODY(0x74, 4, 0))                             \
    F(log_max_wq_sz, MLX5_BODY(0x78, 4, 0))                                    \
    F(log_max_vlan_list, MLX5_BODY(0x7c, 20, 16))                              \
    F(log_max_current_mc_list, MLX5_BODY(0x7c, 12, 8))                         \
    F(log_max_current_uc_list, MLX5_BODY(0x7c, 4, 0))                          \
    F(log_max_l2_table, MLX5_BODY(0x90, 28, 24))                               \
    F(log_uar_page_sz, MLX5_BODY(0x90, 15, 0))                                 \
    F(device_frequency_mhz, MLX5_BODY(0x98, 31, 0))                            \
    F(device_frequency_khz, MLX5_BODY(0x9c, 31, 0))
RDMA_LAYOUT(mlx5_general_caps, 0x110, MLX5_GENERAL_CAPS_FIELDS);

#define MLX5_ATOMIC_CAPS_FIELDS(F)                                             \
    F(atomic_req_8b_endianness_mode, MLX5_BODY(0x08, 31, 30))                  \
    F(supported_atomic_req_8b_endianness_mode_1, MLX5_BODY(0x08, 25, 25))      \
    F(atomic_operations, MLX5_BODY(0x10, 15, 0))                               \
    F(atomic_size_qp, MLX5_BODY(0x14, 15, 0))
RDMA_LAYOUT(mlx5_atomic_caps, 0x110, MLX5_ATOMIC_CAPS_FIELDS);

#define MLX5_ROCE_CAPS_FIELDS(F)                                               \
    F(roce_apm, MLX5_BODY(0x00, 31, 31))                                       \
    F(sw_r_roce_src_udp_port, MLX5_BODY(0x00, 27, 27))                         \
    F(l3_type, MLX5_BODY(0x10, 19, 16))                                        \
    F(roce_version, MLX5_BODY(0x10, 7, 0))                                     \
    F(r_roce_dest_udp_port, MLX5_BODY(0x14, 15, 0))                            \
    F(r_roce_max_src_udp_port, MLX5_BODY(0x18, 31, 16))                        \
    F(r_roce_min_src_udp_port, MLX5_BODY(0x18, 15, 0))                         \
    F(roce_address_table_size, MLX5_BODY(0x1c, 15, 0))
RDMA_LAYOUT(mlx5_roce_caps, 0x110, MLX5_ROCE_CAPS_FIELDS);

#define MLX5_OFFLOAD_CAPS_FIELDS(F)                                            \
    F(csum_cap, MLX5_BODY(0x00, 31, 31))                                       \
    F(vlan_cap, MLX5_BODY(0x00, 30, 30))                                       \
    F(self_lb_en_modifiable, MLX5_BODY(0x00, 23, 23))                          \
    F(max_lso_cap, MLX5_BODY(0x00, 20, 16))                                    \
    F(wqe_inline_mode, MLX5_BODY(0x00, 13, 12))                                \
    F(rss_ind_tbl_cap, MLX5_BODY(0x00, 11, 8))                                 \
    F(scatter_fcs, MLX5_BODY(0x00, 6, 6))
RDMA_LAYOUT(mlx5_offload_caps, 0x110, MLX5_OFFLOAD_CAPS_FIELDS);

/* The receive tables'. Those of the sniffers' lie at the offsets below. */
#define MLX5_FLOW_CAPS_FIELDS(F)                                               \
    F(nic_rx_multi_path_tirs, MLX5_BODY(0x00, 31, 31))                         \
    F(nic_rx_multi_path_tirs_fts, MLX5_BODY(0x00, 30, 30))                     \
    F(allow_sniffer_and_nic_rx_shared_tir, MLX5_BODY(0x00, 29, 29))            \
    F(ft_support, MLX5_BODY(0x40, 31, 31))                                     \
    F(flow_counter, MLX5_BODY(0x40, 29, 29))                                   \
    F(flow_modify_en, MLX5_BODY(0x40, 28, 28))                                 \
    F(modify_root, MLX5_BODY(0x40, 27, 27))                                    \
    F(identified_miss_table_mode, MLX5_BODY(0x40, 26, 26))                     \
    F(flow_table_modify, MLX5_BODY(0x40, 25, 25))                              \
    F(log_max_ft_size, MLX5_BODY(0x44, 29, 24))                                \
    F(max_ft_level, MLX5_BODY(0x44, 7, 0))                                     \
    F(log_max_ft_num, MLX5_BODY(0x4c, 7, 0))                                   \
    F(log_max_flow_counter, MLX5_BODY(0x50, 15, 8))                            \
    F(log_max_destination, MLX5_BODY(0x50, 7, 0))                              \
    F(log_max_flow, MLX5_BODY(0x54, 7, 0))                                     \
    F(outer_fields, MLX5_BODY(0x60, 31, 0))                                    \
    F(outer_masks, MLX5_BODY(0x70, 31, 0))
RDMA_LAYOUT(mlx5_flow_caps, 0x210, MLX5_FLOW_CAPS_FIELDS);

#define MLX5_SNIFF_IN_CAPS_OFFSET  0x80
#define MLX5_SNIFF_OUT_CAPS_OFFSET 0x140

#endif
