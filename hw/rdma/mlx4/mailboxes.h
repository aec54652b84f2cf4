/*
 * The mailboxes of ConnectX's commands for the firmware, ports and counters.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_MLX4_MAILBOXES_H
#define HW_RDMA_MLX4_MAILBOXES_H

#include "hw/rdma/mellanox-formats.h"

/* Commands that mthca lacks. */
enum {
    MELLANOX_QUERY_PORT = 0x43,
    MELLANOX_QUERY_IF_STAT = 0x54,
    MELLANOX_SET_NODE = 0x5a,
};

#define MLX4_FIRMWARE_FIELDS(F)                                                \
    F(pages, RDMA_BE16(0x00, 15, 0))                                           \
    F(major, RDMA_BE16(0x02, 15, 0))                                           \
    F(patch, RDMA_BE16(0x04, 15, 0))                                           \
    F(minor, RDMA_BE16(0x06, 15, 0))                                           \
    F(function, RDMA_U8(0x09, 7, 0))                                           \
    F(interface_revision, RDMA_BE16(0x0a, 15, 0))                              \
    F(log_max_commands, RDMA_U8(0x0f, 7, 0))                                   \
    F(clear_interrupt_offset, RDMA_BE64(0x20, 63, 0))                          \
    F(clear_interrupt_bar, RDMA_U8(0x28, 7, 6))                                \
    F(error_buffer_offset, RDMA_BE64(0x30, 63, 0))                             \
    F(error_buffer_words, RDMA_BE32(0x38, 31, 0))                              \
    F(error_buffer_bar, RDMA_U8(0x3c, 7, 6))                                   \
    F(clock_offset, RDMA_BE64(0x50, 63, 0))                                    \
    F(clock_bar, RDMA_U8(0x58, 7, 6))
RDMA_LAYOUT(mlx4_firmware, 0x100, MLX4_FIRMWARE_FIELDS);

#define MLX4_DEVICE_CAPS_FIELDS(F)                                             \
    F(log_max_srq_size, RDMA_U8(0x10, 7, 0))                                   \
    F(log_max_qp_size, RDMA_U8(0x11, 7, 0))                                    \
    F(log_reserved_qps, RDMA_U8(0x12, 3, 0))                                   \
    F(log_max_qps, RDMA_U8(0x13, 4, 0))                                        \
    F(log_reserved_srqs, RDMA_U8(0x14, 7, 4))                                  \
    F(log_max_srqs, RDMA_U8(0x15, 4, 0))                                       \
    F(log_max_cq_size, RDMA_U8(0x19, 7, 0))                                    \
    F(log_reserved_cqs, RDMA_U8(0x1a, 3, 0))                                   \
    F(log_max_cqs, RDMA_U8(0x1b, 4, 0))                                        \
    F(log_max_mpts, RDMA_U8(0x1d, 5, 0))                                       \
    F(log_reserved_eqs, RDMA_U8(0x1e, 3, 0))                                   \
    F(log_max_eqs, RDMA_U8(0x1f, 3, 0))                                        \
    F(log_reserved_mtts, RDMA_U8(0x20, 7, 4))                                  \
    F(log_reserved_mpts, RDMA_U8(0x22, 3, 0))                                  \
    F(log_max_reads_out, RDMA_U8(0x29, 5, 0))                                  \
    F(log_max_reads_in, RDMA_U8(0x2b, 5, 0))                                   \
    F(log_max_rss, RDMA_U8(0x2e, 3, 0))                                        \
    F(toeplitz, RDMA_U8(0x2e, 4, 4))                                           \
    F(log_max_lso, RDMA_U8(0x2d, 4, 0))                                        \
    F(log_max_reads_total, RDMA_U8(0x2f, 5, 0))                                \
    F(ack_delay, RDMA_U8(0x35, 4, 0))                                          \
    F(ports, RDMA_U8(0x37, 3, 0))                                              \
    F(log_max_message, RDMA_U8(0x38, 4, 0))                                    \
    F(static_rates, RDMA_BE16(0x3c, 15, 0))                                    \
    F(timestamps, RDMA_U8(0x3e, 7, 7))                                         \
    F(cqe_64, RDMA_BE64(0x40, 62, 62))                                         \
    F(eqe_64, RDMA_BE64(0x40, 61, 61))                                         \
    F(port_events, RDMA_BE64(0x40, 59, 59))                                    \
    F(port_sensing, RDMA_BE64(0x40, 55, 55))                                   \
    F(counters, RDMA_BE64(0x40, 48, 48))                                       \
    F(multicast_steering, RDMA_BE64(0x40, 42, 42))                             \
    F(unicast_steering, RDMA_BE64(0x40, 41, 41))                               \
    F(udp_rss, RDMA_BE64(0x40, 40, 40))                                        \
    F(keep_fcs, RDMA_BE64(0x40, 34, 34))                                       \
    F(unicast_loopback, RDMA_BE64(0x40, 32, 32))                               \
    F(roce, RDMA_BE64(0x40, 30, 30))                                           \
    F(multicast, RDMA_BE64(0x40, 21, 21))                                      \
    F(address_port_check, RDMA_BE64(0x40, 20, 20))                             \
    F(atomics, RDMA_BE64(0x40, 18, 18))                                        \
    F(path_migration, RDMA_BE64(0x40, 17, 17))                                 \
    F(windows, RDMA_BE64(0x40, 16, 16))                                        \
    F(large_send_headers, RDMA_BE64(0x40, 15, 15))                             \
    F(mixed_ports, RDMA_BE64(0x40, 12, 12))                                    \
    F(raw_ethertype, RDMA_BE64(0x40, 13, 13))                                  \
    F(qkey_counter, RDMA_BE64(0x40, 9, 9))                                     \
    F(pkey_counter, RDMA_BE64(0x40, 8, 8))                                     \
    F(ipoib_checksums, RDMA_BE64(0x40, 7, 7))                                  \
    F(srq, RDMA_BE64(0x40, 6, 6))                                              \
    F(xrc, RDMA_BE64(0x40, 3, 3))                                              \
    F(ud, RDMA_BE64(0x40, 2, 2))                                               \
    F(uc, RDMA_BE64(0x40, 1, 1))                                               \
    F(rc, RDMA_BE64(0x40, 0, 0))                                               \
    F(reserved_uars, RDMA_U8(0x48, 7, 4))                                      \
    F(log_uar_megabytes, RDMA_U8(0x49, 5, 0))                                  \
    F(log_min_page_size, RDMA_U8(0x4b, 7, 0))                                  \
    F(blueflame, RDMA_U8(0x4c, 7, 7))                                          \
    F(log_blueflame_size, RDMA_U8(0x4d, 4, 0))                                 \
    F(log_blueflames_per_page, RDMA_U8(0x4e, 5, 0))                            \
    F(clock_for_processes, RDMA_U8(0xc1, 7, 7))                                \
    F(max_send_sges, RDMA_U8(0x51, 7, 0))                                      \
    F(max_send_wqe_size, RDMA_BE16(0x52, 15, 0))                               \
    F(max_receive_sges, RDMA_U8(0x55, 7, 0))                                   \
    F(max_receive_wqe_size, RDMA_BE16(0x56, 15, 0))                            \
    F(log_max_group_members, RDMA_U8(0x61, 7, 0))                              \
    F(log_max_groups, RDMA_U8(0x63, 7, 0))                                     \
    F(reserved_pds, RDMA_U8(0x64, 7, 4))                                       \
    F(log_max_pds, RDMA_U8(0x65, 5, 0))                                        \
    F(log_max_xrc_domains, RDMA_U8(0x67, 4, 0))                                \
    F(max_counters, RDMA_BE32(0x68, 31, 0))                                    \
    F(driver_cq_init, RDMA_BE32(0x70, 23, 23))                                 \
    F(managed_steering, RDMA_U8(0x76, 7, 7))                                   \
    F(qps_per_rule, RDMA_U8(0x77, 7, 0))                                       \
    F(rdmarc_entry_size, RDMA_BE16(0x80, 15, 0))                               \
    F(qpc_entry_size, RDMA_BE16(0x82, 15, 0))                                  \
    F(auxc_entry_size, RDMA_BE16(0x84, 15, 0))                                 \
    F(altc_entry_size, RDMA_BE16(0x86, 15, 0))                                 \
    F(eqc_entry_size, RDMA_BE16(0x88, 15, 0))                                  \
    F(cqc_entry_size, RDMA_BE16(0x8a, 15, 0))                                  \
    F(srqc_entry_size, RDMA_BE16(0x8c, 15, 0))                                 \
    F(cmpt_entry_size, RDMA_BE16(0x8e, 15, 0))                                 \
    F(mtt_entry_size, RDMA_BE16(0x90, 15, 0))                                  \
    F(dmpt_entry_size, RDMA_BE16(0x92, 15, 0))                                 \
    F(roce_v2, RDMA_BE32(0x94, 19, 19))                                        \
    F(fast_registration, RDMA_BE32(0x94, 11, 11))                              \
    F(has_reserved_lkey, RDMA_BE32(0x94, 10, 10))                              \
    F(type_2_windows, RDMA_BE32(0x94, 9, 9))                                   \
    F(remote_invalidation, RDMA_BE32(0x94, 7, 7))                              \
    F(local_invalidation, RDMA_BE32(0x94, 6, 6))                               \
    F(type_2b_windows, RDMA_BE32(0x94, 1, 1))                                  \
    F(reserved_lkey, RDMA_BE32(0x98, 31, 0))                                   \
    F(max_icm_size, RDMA_BE64(0xa0, 63, 0))
RDMA_LAYOUT(mlx4_device_caps, 0x100, MLX4_DEVICE_CAPS_FIELDS);

/* Tables are aligned, so a base shares its last byte with a count. */
#define MLX4_HCA_FIELDS(F)                                                     \
    F(version, RDMA_U8(0x00, 7, 0))                                            \
    F(clock_mhz, RDMA_BE16(0x0c, 15, 0))                                       \
    F(cache_line, RDMA_U8(0x0e, 7, 4))                                         \
    F(managed_steering, RDMA_BE32(0x14, 6, 6))                                 \
    F(counters, RDMA_BE32(0x14, 4, 4))                                         \
    F(ipoib_checksums, RDMA_BE32(0x14, 3, 3))                                  \
    F(big_endian_host, RDMA_BE32(0x14, 1, 1))                                  \
    F(address_port_check, RDMA_BE32(0x14, 0, 0))                               \
    F(qpc_base_by_256, RDMA_BE64(0x30, 63, 8))                                 \
    F(log_qps, RDMA_U8(0x37, 4, 0))                                            \
    F(srqc_base_by_256, RDMA_BE64(0x48, 63, 8))                                \
    F(log_srqs, RDMA_U8(0x4f, 4, 0))                                           \
    F(cqc_base_by_256, RDMA_BE64(0x50, 63, 8))                                 \
    F(log_cqs, RDMA_U8(0x57, 4, 0))                                            \
    F(cqe_64, RDMA_BE32(0x58, 30, 30))                                         \
    F(eqe_64, RDMA_BE32(0x58, 29, 29))                                         \
    F(altc_base, RDMA_BE64(0x60, 63, 0))                                       \
    F(auxc_base, RDMA_BE64(0x70, 63, 0))                                       \
    F(eqc_base_by_256, RDMA_BE64(0x80, 63, 8))                                 \
    F(log_eqs, RDMA_U8(0x87, 4, 0))                                            \
    F(rdmarc_base_by_256, RDMA_BE64(0x90, 63, 8))                              \
    F(log_reads_per_qp, RDMA_U8(0x97, 2, 0))                                   \
    F(mcg_base, RDMA_BE64(0xc0, 63, 0))                                        \
    F(log_mcg_entry_size, RDMA_U8(0xd3, 4, 0))                                 \
    F(log_mcg_hash_size, RDMA_U8(0xd7, 4, 0))                                  \
    F(unicast_steering, RDMA_U8(0xd8, 3, 3))                                   \
    F(log_mcgs, RDMA_U8(0xdb, 4, 0))                                           \
    F(dmpt_base, RDMA_BE64(0xf0, 63, 0))                                       \
    F(windows, RDMA_U8(0xf8, 7, 7))                                            \
    F(log_mpts, RDMA_U8(0xfb, 5, 0))                                           \
    F(mtt_base, RDMA_BE64(0x100, 63, 0))                                       \
    F(cmpt_base, RDMA_BE64(0x108, 63, 0))                                      \
    F(log_uars, RDMA_U8(0x12a, 3, 0))                                          \
    F(log_uar_pages, RDMA_U8(0x12b, 7, 0))                                     \
    F(rule_base, RDMA_BE64(0x1d0, 63, 0))                                      \
    F(log_rule_size, RDMA_U8(0x1e3, 4, 0))                                     \
    F(log_rules, RDMA_U8(0x1eb, 4, 0))                                         \
    F(ethernet_rule_kinds, RDMA_U8(0x1f1, 7, 0))                               \
    F(ethernet_addresses, RDMA_BE16(0x1f2, 15, 0))                             \
    F(infiniband_rule_kinds, RDMA_U8(0x1f5, 7, 0))                             \
    F(infiniband_addresses, RDMA_BE16(0x1f6, 15, 0))
RDMA_LAYOUT(mlx4_hca, 0x200, MLX4_HCA_FIELDS);

/* The cMPT area has a part of this many entries for each kind of queue. */
#define MLX4_CMPT_PART (UINT64_C(1) << 24)

/* MOD_STAT_CFG's operation modifiers. */
#define MLX4_CONFIG_SET   0
#define MLX4_CONFIG_QUERY 2

#define MLX4_CONFIG_FIELDS(F)                                                  \
    F(set_page_size, RDMA_U8(0x02, 0, 0))                                      \
    F(log_pages, RDMA_U8(0x03, 7, 0))
RDMA_LAYOUT(mlx4_config, 0x100, MLX4_CONFIG_FIELDS);

#define MLX4_PORT_CONFIG_FIELDS(F)                                             \
    F(guid_high, RDMA_BE32(0x14, 31, 0))                                       \
    F(guid_low, RDMA_BE32(0x1c, 31, 0))
RDMA_LAYOUT(mlx4_port_config, 0x100, MLX4_PORT_CONFIG_FIELDS);

/* MTUs are coded as in InfiniBand: 1 is 256 bytes, 5 is 4096. */
#define MLX4_MTU_4096 5

#define MLX4_PORT_FIELDS(F)                                                    \
    F(link_up, RDMA_U8(0x00, 7, 7))                                            \
    F(suggests_ethernet, RDMA_U8(0x00, 3, 3))                                  \
    F(ethernet, RDMA_U8(0x00, 1, 1))                                           \
    F(infiniband, RDMA_U8(0x00, 0, 0))                                         \
    F(mtu, RDMA_U8(0x01, 3, 0))                                                \
    F(ethernet_mtu, RDMA_BE16(0x02, 15, 0))                                    \
    F(ethernet_speed, RDMA_U8(0x05, 7, 0))                                     \
    F(widths, RDMA_U8(0x06, 3, 0))                                             \
    F(log_gids, RDMA_U8(0x07, 7, 4))                                           \
    F(log_pkeys, RDMA_U8(0x07, 3, 0))                                          \
    F(log_vlans, RDMA_U8(0x0a, 7, 4))                                          \
    F(log_macs, RDMA_U8(0x0a, 3, 0))                                           \
    F(vls, RDMA_U8(0x0b, 3, 0))                                                \
    F(mac, RDMA_BE64(0x10, 47, 0))
RDMA_LAYOUT(mlx4_port, 0x100, MLX4_PORT_FIELDS);

#define MLX4_PORT_SETTINGS_FIELDS(F)                                           \
    F(set_mtu, RDMA_BE32(0x00, 22, 22))                                        \
    F(set_vls, RDMA_BE32(0x00, 21, 21))                                        \
    F(mtu, RDMA_BE32(0x00, 15, 12))                                            \
    F(vls, RDMA_BE32(0x00, 7, 4))                                              \
    F(reset_qkey_violations, RDMA_BE32(0x00, 0, 0))                            \
    F(capability_mask, RDMA_BE32(0x04, 31, 0))
RDMA_LAYOUT(mlx4_port_settings, 0x100, MLX4_PORT_SETTINGS_FIELDS);

#define MLX4_NODE_FIELDS(F) F(description, RDMA_BYTES(0x00, 64))
RDMA_LAYOUT(mlx4_node, 0x40, MLX4_NODE_FIELDS);

#define MLX4_TRAFFIC_FIELDS(F)                                                 \
    F(received_packets, RDMA_BE64(0x10, 63, 0))                                \
    F(received_bytes, RDMA_BE64(0x18, 63, 0))                                  \
    F(sent_packets, RDMA_BE64(0x20, 63, 0))                                    \
    F(sent_bytes, RDMA_BE64(0x28, 63, 0))
RDMA_LAYOUT(mlx4_traffic, 0x30, MLX4_TRAFFIC_FIELDS);

#define MLX4_DIAGNOSTICS_TRANSPORT 2 /* DIAG_RPRT's operation modifier */

#define MLX4_DIAGNOSTICS_FIELDS(F)                                             \
    F(receive_length_errors, RDMA_BE32(0x00, 31, 0))                           \
    F(send_length_errors, RDMA_BE32(0x04, 31, 0))                              \
    F(receive_operation_errors, RDMA_BE32(0x08, 31, 0))                        \
    F(send_operation_errors, RDMA_BE32(0x0c, 31, 0))                           \
    F(receive_protection_errors, RDMA_BE32(0x18, 31, 0))                       \
    F(send_protection_errors, RDMA_BE32(0x1c, 31, 0))                          \
    F(receive_flushes, RDMA_BE32(0x20, 31, 0))                                 \
    F(send_flushes, RDMA_BE32(0x24, 31, 0))                                    \
    F(bind_errors, RDMA_BE32(0x2c, 31, 0))                                     \
    F(bad_responses, RDMA_BE32(0x34, 31, 0))                                   \
    F(invalid_requests_sent, RDMA_BE32(0x44, 31, 0))                           \
    F(invalid_requests_received, RDMA_BE32(0x48, 31, 0))                       \
    F(access_errors_sent, RDMA_BE32(0x4c, 31, 0))                              \
    F(access_errors_received, RDMA_BE32(0x50, 31, 0))                          \
    F(remote_operation_errors, RDMA_BE32(0x54, 31, 0))                         \
    F(retries_exceeded, RDMA_BE32(0x5c, 31, 0))                                \
    F(rnr_retries_exceeded, RDMA_BE32(0x64, 31, 0))                            \
    F(rnr_naks_sent, RDMA_BE32(0x68, 31, 0))                                   \
    F(rnr_naks_received, RDMA_BE32(0x6c, 31, 0))                               \
    F(sequence_naks_sent, RDMA_BE32(0x100, 31, 0))                             \
    F(sequence_naks_received, RDMA_BE32(0x104, 31, 0))                         \
    F(datagrams_dropped, RDMA_BE32(0x118, 31, 0))                              \
    F(cq_overruns, RDMA_BE32(0x1a0, 31, 0))
RDMA_LAYOUT(mlx4_diagnostics, 0x200, MLX4_DIAGNOSTICS_FIELDS);

#endif
