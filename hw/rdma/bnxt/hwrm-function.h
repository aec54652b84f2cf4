/*
 * HWRM's requests and responses about the firmware, the function and the port.
 * A request's layout ends with the last field that the model reads.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_BNXT_HWRM_FUNCTION_H
#define HW_RDMA_BNXT_HWRM_FUNCTION_H

#include "hw/rdma/bnxt/hwrm.h"

#define HWRM_VERSION_FIELDS(F)                                                 \
    F(interface_8b, RDMA_BYTES(8, 3))                                          \
    F(firmware_8b, RDMA_BYTES(12, 3))                                          \
    F(short_supported, BNXT_BIT(24, 2))                                        \
    F(short_required, BNXT_BIT(24, 3))                                         \
    F(roce_8b, RDMA_BYTES(28, 3))                                              \
    F(package, RDMA_BYTES(80, 16))                                             \
    F(chip, BNXT_U16(112))                                                     \
    F(chip_revision, BNXT_U8(114))                                             \
    F(max_mailbox, BNXT_U16(118))                                              \
    F(max_response, BNXT_U16(120))                                             \
    F(timeout_ms, BNXT_U16(122))                                               \
    F(has_wide_versions, BNXT_BIT(124, 1))                                     \
    F(always_1, BNXT_U8(127))                                                  \
    F(interface, RDMA_BYTES(128, 6))                                           \
    F(firmware, RDMA_BYTES(136, 6))                                            \
    F(roce, RDMA_BYTES(160, 6))                                                \
    F(max_request, BNXT_U16(168))                                              \
    F(max_timeout_s, BNXT_U16(170))
RDMA_LAYOUT(hwrm_version, 176, HWRM_VERSION_FIELDS);

#define HWRM_NVM_INFO_FIELDS(F)                                                \
    F(has_versions, BNXT_BIT(28, 24))                                          \
    F(package, RDMA_BYTES(32, 16))                                             \
    F(firmware, RDMA_BYTES(48, 6))                                             \
    F(roce, RDMA_BYTES(64, 6))
RDMA_LAYOUT(hwrm_nvm_info, 96, HWRM_NVM_INFO_FIELDS);

#define HWRM_FUNCTION_FIELDS(F) F(fid, BNXT_U16(16))
RDMA_LAYOUT(hwrm_function, 18, HWRM_FUNCTION_FIELDS);

#define HWRM_CAPABILITIES_FIELDS(F)                                            \
    F(fid, BNXT_U16(8))                                                        \
    F(roce_v1, BNXT_BIT(12, 3))                                                \
    F(roce_v2, BNXT_BIT(12, 4))                                                \
    F(hot_reset, BNXT_BIT(12, 22))                                             \
    F(error_recovery, BNXT_BIT(12, 23))                                        \
    F(mac, BNXT_MAC(16))                                                       \
    F(rss_contexts, BNXT_U16(22))                                              \
    F(completion_rings, BNXT_U16(24))                                          \
    F(tx_rings, BNXT_U16(26))                                                  \
    F(rx_rings, BNXT_U16(28))                                                  \
    F(l2_filters, BNXT_U16(30))                                                \
    F(vnics, BNXT_U16(32))                                                     \
    F(statistics, BNXT_U16(38))                                                \
    F(flows, BNXT_U32(56))                                                     \
    F(multicast_filters, BNXT_U32(64))                                         \
    F(ring_groups, BNXT_U32(72))
RDMA_LAYOUT(hwrm_capabilities, 144, HWRM_CAPABILITIES_FIELDS);

#define HWRM_RESOURCES_FIELDS(F)                                               \
    F(vectors, BNXT_U16(10))                                                   \
    F(rss_contexts, BNXT_U16(16))                                              \
    F(completion_rings, BNXT_U16(20))                                          \
    F(tx_rings, BNXT_U16(24))                                                  \
    F(rx_rings, BNXT_U16(28))                                                  \
    F(l2_filters, BNXT_U16(32))                                                \
    F(vnics, BNXT_U16(36))                                                     \
    F(statistics, BNXT_U16(40))                                                \
    F(ring_groups, BNXT_U16(44))
RDMA_LAYOUT(hwrm_resources, 88, HWRM_RESOURCES_FIELDS);

#define HWRM_CONFIGURATION_FIELDS(F)                                           \
    F(fid, BNXT_U16(8))                                                        \
    F(mac, BNXT_MAC(16))                                                       \
    F(rss_contexts, BNXT_U16(24))                                              \
    F(completion_rings, BNXT_U16(26))                                          \
    F(tx_rings, BNXT_U16(28))                                                  \
    F(rx_rings, BNXT_U16(30))                                                  \
    F(vnics, BNXT_U16(34))                                                     \
    F(max_mtu, BNXT_U16(46))                                                   \
    F(ring_groups, BNXT_U32(64))                                               \
    F(statistics, BNXT_U16(70))                                                \
    F(vectors, BNXT_U16(72))                                                   \
    F(doorbell_kb, BNXT_U16(76))                                               \
    F(always_1, BNXT_U8(79))
RDMA_LAYOUT(hwrm_configuration, 160, HWRM_CONFIGURATION_FIELDS);

#define HWRM_CONFIGURE_FIELDS(F)                                               \
    F(fid, BNXT_U16(16))                                                       \
    F(vectors, BNXT_U16(18))                                                   \
    F(tests, RDMA_LE32(20, 20, 13))                                            \
    F(tests_vectors, BNXT_BIT(20, 23))                                         \
    F(enables, BNXT_U32(24))                                                   \
    F(set_rss_contexts, BNXT_BIT(24, 2))                                       \
    F(set_completion_rings, BNXT_BIT(24, 3))                                   \
    F(set_tx_rings, BNXT_BIT(24, 4))                                           \
    F(set_rx_rings, BNXT_BIT(24, 5))                                           \
    F(set_vnics, BNXT_BIT(24, 7))                                              \
    F(set_statistics, BNXT_BIT(24, 8))                                         \
    F(set_event_ring, BNXT_BIT(24, 14))                                        \
    F(set_ring_groups, BNXT_BIT(24, 19))                                       \
    F(set_cache_line, BNXT_BIT(24, 20))                                        \
    F(set_vectors, BNXT_BIT(24, 21))                                           \
    F(rss_contexts, BNXT_U16(32))                                              \
    F(completion_rings, BNXT_U16(34))                                          \
    F(tx_rings, BNXT_U16(36))                                                  \
    F(rx_rings, BNXT_U16(38))                                                  \
    F(vnics, BNXT_U16(42))                                                     \
    F(statistics, BNXT_U16(44))                                                \
    F(ring_groups, BNXT_U16(46))                                               \
    F(event_ring, BNXT_U16(80))
RDMA_LAYOUT(hwrm_configure, 82, HWRM_CONFIGURE_FIELDS);

#define HWRM_REGISTER_FIELDS(F)                                                \
    F(hot_reset, BNXT_BIT(16, 4))                                              \
    F(error_recovery, BNXT_BIT(16, 5))                                         \
    F(set_os, BNXT_BIT(20, 0))                                                 \
    F(set_events, BNXT_BIT(20, 4))                                             \
    F(events, BNXT_U32(72))
RDMA_LAYOUT(hwrm_register, 104, HWRM_REGISTER_FIELDS);

#define HWRM_REGISTERED_FIELDS(F) F(if_change, BNXT_BIT(8, 0))
RDMA_LAYOUT(hwrm_registered, 16, HWRM_REGISTERED_FIELDS);

#define HWRM_IF_CHANGE_FIELDS(F) F(up, BNXT_BIT(16, 0))
RDMA_LAYOUT(hwrm_if_change, 20, HWRM_IF_CHANGE_FIELDS);

#define HWRM_IF_CHANGED_FIELDS(F) F(reset_done, BNXT_BIT(8, 1))
RDMA_LAYOUT(hwrm_if_changed, 16, HWRM_IF_CHANGED_FIELDS);

/* Periods are in tenths of a second. */
#define HWRM_RECOVERY_FIELDS(F)                                                \
    F(by_host, BNXT_BIT(8, 0))                                                 \
    F(polling_period, BNXT_U32(12))                                            \
    F(master_wait, BNXT_U32(16))                                               \
    F(others_wait, BNXT_U32(20))                                               \
    F(wait_after_reset, BNXT_U32(24))                                          \
    F(bailout, BNXT_U32(28))                                                   \
    F(status_register, BNXT_U32(32))                                           \
    F(heartbeat_register, BNXT_U32(36))                                        \
    F(reset_count_register, BNXT_U32(40))                                      \
    F(resetting_register, BNXT_U32(44))                                        \
    F(resetting_mask, BNXT_U32(48))                                            \
    F(reset_steps, BNXT_U8(55))                                                \
    F(reset_register, BNXT_U32(56))                                            \
    F(reset_value, BNXT_U32(120))
RDMA_LAYOUT(hwrm_recovery, 208, HWRM_RECOVERY_FIELDS);

#define HWRM_PROCESSOR_CHIP 6
#define HWRM_RESET_FIELDS(F)                                                   \
    F(processor, BNXT_U8(16))                                                  \
    F(when, BNXT_U8(17))                                                       \
    F(graceful, BNXT_BIT(16, 24))                                              \
    F(activate, BNXT_BIT(16, 25))
RDMA_LAYOUT(hwrm_reset, 20, HWRM_RESET_FIELDS);

#define HWRM_RESET_REPLY_FIELDS(F) F(when, BNXT_U8(8))
RDMA_LAYOUT(hwrm_reset_reply, 16, HWRM_RESET_REPLY_FIELDS);

#define HWRM_QUEUES_FIELDS(F)                                                  \
    F(count, BNXT_U8(8))                                                       \
    F(first_id, BNXT_U8(15))
RDMA_LAYOUT(hwrm_queues, 168, HWRM_QUEUES_FIELDS);

#define HWRM_PRIORITIES_FIELDS(F) F(queues, BNXT_U64(8))
RDMA_LAYOUT(hwrm_priorities, 24, HWRM_PRIORITIES_FIELDS);

#define HWRM_LEDS_FIELDS(F) F(count, BNXT_U8(8))
RDMA_LAYOUT(hwrm_leds, 48, HWRM_LEDS_FIELDS);

#define HWRM_TESTS_FIELDS(F) F(count, BNXT_U8(8))
RDMA_LAYOUT(hwrm_tests, 280, HWRM_TESTS_FIELDS);

#define HWRM_RUN_TESTS_FIELDS(F) F(tests, BNXT_U8(16))
RDMA_LAYOUT(hwrm_run_tests, 17, HWRM_RUN_TESTS_FIELDS);

/* Bits of a mask of speeds. */
#define HWRM_SPEED_1G   0x008
#define HWRM_SPEED_10G  0x040
#define HWRM_SPEED_25G  0x100
#define HWRM_SPEED_40G  0x200
#define HWRM_SPEED_50G  0x400
#define HWRM_SPEED_100G 0x800

#define HWRM_LINK_UP        2
#define HWRM_AUTO_BY_MASK   4
#define HWRM_PAUSE_BOTH     3
#define HWRM_PAUSE_AUTO     4
#define HWRM_LOOPBACK_LOCAL 1

#define HWRM_PHY_CAPABILITIES_FIELDS(F)                                        \
    F(loops_with_autoneg, BNXT_BIT(8, 2))                                      \
    F(ports, BNXT_U8(9))                                                       \
    F(forced_speeds, BNXT_U16(10))                                             \
    F(auto_speeds, BNXT_U16(12))
RDMA_LAYOUT(hwrm_phy_capabilities, 40, HWRM_PHY_CAPABILITIES_FIELDS);

/* Single speeds are in units of 100 Mb/s. */
#define HWRM_PHY_FIELDS(F)                                                     \
    F(link, BNXT_U8(8))                                                        \
    F(speed, BNXT_U16(10))                                                     \
    F(full_duplex, BNXT_U8(12))                                                \
    F(pause, BNXT_U8(13))                                                      \
    F(speeds, BNXT_U16(14))                                                    \
    F(forced_speed, BNXT_U16(16))                                              \
    F(auto_mode, BNXT_U8(18))                                                  \
    F(auto_pause, BNXT_U8(19))                                                 \
    F(auto_speeds, BNXT_U16(22))                                               \
    F(loopback, BNXT_U8(25))                                                   \
    F(forced_pause, BNXT_U8(26))                                               \
    F(module, BNXT_U8(27))                                                     \
    F(type, BNXT_U8(35))                                                       \
    F(medium, BNXT_U8(36))                                                     \
    F(transceiver, BNXT_U8(37))                                                \
    F(partner_speeds, BNXT_U16(40))                                            \
    F(partner_pause, BNXT_U8(43))                                              \
    F(fec, BNXT_U16(52))                                                       \
    F(is_full_duplex, BNXT_U8(54))
RDMA_LAYOUT(hwrm_phy, 104, HWRM_PHY_FIELDS);

#define HWRM_SET_PHY_FIELDS(F)                                                 \
    F(force, BNXT_BIT(16, 2))                                                  \
    F(force_down, BNXT_BIT(16, 14))                                            \
    F(set_auto_mode, BNXT_BIT(20, 0))                                          \
    F(set_auto_pause, BNXT_BIT(20, 2))                                         \
    F(set_auto_speeds, BNXT_BIT(20, 4))                                        \
    F(set_loopback, BNXT_BIT(20, 6))                                           \
    F(set_forced_pause, BNXT_BIT(20, 8))                                       \
    F(forced_speed, BNXT_U16(26))                                              \
    F(auto_mode, BNXT_U8(28))                                                  \
    F(auto_pause, BNXT_U8(30))                                                 \
    F(auto_speeds, BNXT_U16(34))                                               \
    F(loopback, BNXT_U8(37))                                                   \
    F(forced_pause, BNXT_U8(38))
RDMA_LAYOUT(hwrm_set_phy, 39, HWRM_SET_PHY_FIELDS);

#define HWRM_SET_MAC_FIELDS(F)                                                 \
    F(flags, BNXT_U32(16))                                                     \
    F(enables, BNXT_U32(20))                                                   \
    F(set_loopback, BNXT_BIT(20, 1))                                           \
    F(loopback, BNXT_U8(27))
RDMA_LAYOUT(hwrm_set_mac, 28, HWRM_SET_MAC_FIELDS);

/* The sizes are PORT_QSTATS_EXT's. */
#define HWRM_PORT_QUERY_FIELDS(F)                                              \
    F(tx_size, BNXT_U16(18))                                                   \
    F(rx_size, BNXT_U16(20))                                                   \
    F(tx_address, BNXT_U64(24))                                                \
    F(rx_address, BNXT_U64(32))
RDMA_LAYOUT(hwrm_port_query, 40, HWRM_PORT_QUERY_FIELDS);

#define HWRM_PORT_SIZES_FIELDS(F)                                              \
    F(tx_size, BNXT_U16(8))                                                    \
    F(rx_size, BNXT_U16(10))
RDMA_LAYOUT(hwrm_port_sizes, 16, HWRM_PORT_SIZES_FIELDS);

#define BNXT_SENT_FIELDS(F)                                                    \
    F(good_tagged, BNXT_U64(48))                                               \
    F(good, BNXT_U64(88))                                                      \
    F(total, BNXT_U64(96))                                                     \
    F(unicast, BNXT_U64(104))                                                  \
    F(multicast, BNXT_U64(112))                                                \
    F(broadcast, BNXT_U64(120))                                                \
    F(too_long, BNXT_U64(168))                                                 \
    F(tagged, BNXT_U64(240))                                                   \
    F(bytes, BNXT_U64(376))                                                    \
    F(discards, BNXT_U64(392))
RDMA_LAYOUT(bnxt_sent, 408, BNXT_SENT_FIELDS);

#define BNXT_RECEIVED_FIELDS(F)                                                \
    F(good_tagged, BNXT_U64(48))                                               \
    F(total, BNXT_U64(88))                                                     \
    F(unicast, BNXT_U64(96))                                                   \
    F(multicast, BNXT_U64(104))                                                \
    F(broadcast, BNXT_U64(112))                                                \
    F(bad_fcs, BNXT_U64(120))                                                  \
    F(too_long, BNXT_U64(208))                                                 \
    F(tagged, BNXT_U64(248))                                                   \
    F(good, BNXT_U64(272))                                                     \
    F(bytes, BNXT_U64(488))                                                    \
    F(runts, BNXT_U64(504))
RDMA_LAYOUT(bnxt_received, 528, BNXT_RECEIVED_FIELDS);

#define BNXT_SENT_BY_QUEUE_FIELDS(F)                                           \
    F(bytes, BNXT_U64(0))                                                      \
    F(frames, BNXT_U64(64))
RDMA_LAYOUT(bnxt_sent_by_queue, 128, BNXT_SENT_BY_QUEUE_FIELDS);

#define BNXT_RECEIVED_BY_QUEUE_FIELDS(F)                                       \
    F(link_downs, BNXT_U64(0))                                                 \
    F(bytes, BNXT_U64(40))                                                     \
    F(frames, BNXT_U64(104))
RDMA_LAYOUT(bnxt_received_by_queue, 168, BNXT_RECEIVED_BY_QUEUE_FIELDS);

#endif
