/*
 * InfiniHost's registers, and the mailboxes of its general commands.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_MTHCA_MAILBOXES_H
#define HW_RDMA_MTHCA_MAILBOXES_H

#include "hw/rdma/mellanox-formats.h"

#define MTHCA_REGISTER_BAR 0
#define MTHCA_UAR_BAR      2
#define MTHCA_DDR_BAR      4

/*
 * Offsets in the register BAR. Tavor's are fixed; QUERY_FW announces the rest.
 * The masks of EQs are the low words of 64-bit registers.
 */
#define MTHCA_ERROR_BUFFER_OFFSET    0x01000
#define MTHCA_EQ_ARM_OFFSET          0x41500
#define MTHCA_EQ_CONSUMED_OFFSET     0x72000
#define MTHCA_EVENT_CAUSE_OFFSET     0x80700
#define MTHCA_CLEAR_CAUSE_OFFSET     0x80708
#define MTHCA_MSIX_TABLE_OFFSET      0x82000
#define MTHCA_MSIX_PBA_OFFSET        0x82200
#define MTHCA_CLEAR_INTERRUPT_OFFSET 0xf00d8
#define MTHCA_REGISTER_SIZE          8
#define MTHCA_LOW_WORD               4

/* In UAR 0: the words of the command register, and one that starts it. */
#define MTHCA_COMMAND_DOORBELL       0x100
#define MTHCA_COMMAND_DOORBELL_WORDS 8

/* The commands that mlx4 lacks, or knows by another name. */
enum {
    MELLANOX_SYS_EN = 0x01,
    MELLANOX_SYS_DIS = 0x02,
    MELLANOX_QUERY_DEV_LIM = MELLANOX_QUERY_DEV_CAP,
    MELLANOX_QUERY_DDR = 0x05,
    MELLANOX_INIT_IB = MELLANOX_INIT_PORT,
    MELLANOX_SET_IB = MELLANOX_SET_PORT,
    MELLANOX_WRITE_MTT = 0x11,
    MELLANOX_RESIZE_CQ = MELLANOX_MODIFY_CQ,
    MELLANOX_ENABLE_LAM = 0xff8,
};

#define MTHCA_INTERNAL_ERROR 0 /* a type */

/* Drivers dump the words after the first; what they hold is not public. */
#define MTHCA_ERROR_BUFFER_FIELDS(F)                                           \
    F(type, RDMA_U8(0x00, 7, 0))                                               \
    F(valid, RDMA_U8(0x03, 0, 0))
RDMA_LAYOUT(mthca_error_buffer, 0x40, MTHCA_ERROR_BUFFER_FIELDS);

#define MTHCA_FIRMWARE_FIELDS(F)                                               \
    F(major, RDMA_BE16(0x02, 15, 0))                                           \
    F(patch, RDMA_BE16(0x04, 15, 0))                                           \
    F(minor, RDMA_BE16(0x06, 15, 0))                                           \
    F(log_max_commands, RDMA_U8(0x0f, 7, 0))                                   \
    F(command_doorbells, RDMA_BE32(0x10, 0, 0))                                \
    F(error_buffer_offset, RDMA_BE64(0x30, 63, 0))                             \
    F(error_buffer_words, RDMA_BE32(0x38, 31, 0))                              \
    F(doorbell_offsets, RDMA_BYTES(0x50, 2 * MTHCA_COMMAND_DOORBELL_WORDS))    \
    F(doorbell_base, RDMA_BE64(0x60, 63, 0))
RDMA_LAYOUT(mthca_firmware, 0x100, MTHCA_FIRMWARE_FIELDS);

/* The firmware's own part of the DDR. */
#define MTHCA_TAVOR_FIRMWARE_FIELDS(F)                                         \
    MTHCA_FIRMWARE_FIELDS(F)                                                   \
    F(start, RDMA_BE64(0x20, 63, 0))                                           \
    F(end, RDMA_BE64(0x28, 63, 0))
RDMA_LAYOUT(mthca_tavor_firmware, 0x100, MTHCA_TAVOR_FIRMWARE_FIELDS);

#define MTHCA_MEMFREE_FIRMWARE_FIELDS(F)                                       \
    MTHCA_FIRMWARE_FIELDS(F)                                                   \
    F(pages, RDMA_BE16(0x00, 15, 0))                                           \
    F(clear_interrupt_offset, RDMA_BE64(0x20, 63, 0))                          \
    F(eq_arm_offset, RDMA_BE64(0x40, 63, 0))                                   \
    F(eq_consumed_offset, RDMA_BE64(0x48, 63, 0))
RDMA_LAYOUT(mthca_memfree_firmware, 0x100, MTHCA_MEMFREE_FIRMWARE_FIELDS);

#define MTHCA_DDR_FIELDS(F)                                                    \
    F(start, RDMA_BE64(0x00, 63, 0))                                           \
    F(end, RDMA_BE64(0x08, 63, 0))                                             \
    F(hidden, RDMA_U8(0x13, 4, 4))
RDMA_LAYOUT(mthca_ddr, 0x100, MTHCA_DDR_FIELDS);

#define MTHCA_ADAPTER_FIELDS(F)                                                \
    MELLANOX_ADAPTER_FIELDS(F)                                                 \
    F(vendor_id, RDMA_BE32(0x00, 31, 0))                                       \
    F(device_id, RDMA_BE32(0x04, 31, 0))                                       \
    F(revision, RDMA_BE32(0x08, 31, 0))
RDMA_LAYOUT(mthca_adapter, 0x100, MTHCA_ADAPTER_FIELDS);

#define MTHCA_LIMITS_FIELDS(F)                                                 \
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
    F(log_max_eqs, RDMA_U8(0x1f, 2, 0))                                        \
    F(log_reserved_mtts, RDMA_U8(0x20, 7, 4))                                  \
    F(log_reserved_mpts, RDMA_U8(0x22, 3, 0))                                  \
    F(log_max_reads_out, RDMA_U8(0x29, 5, 0))                                  \
    F(log_max_reads_in, RDMA_U8(0x2b, 5, 0))                                   \
    F(log_max_reads_total, RDMA_U8(0x2f, 5, 0))                                \
    F(ack_delay, RDMA_U8(0x35, 4, 0))                                          \
    F(mtu, RDMA_U8(0x36, 7, 4))                                                \
    F(widths, RDMA_U8(0x36, 3, 0))                                             \
    F(vls, RDMA_U8(0x37, 7, 4))                                                \
    F(ports, RDMA_U8(0x37, 3, 0))                                              \
    F(log_gids, RDMA_U8(0x3b, 3, 0))                                           \
    F(static_rates, RDMA_BE16(0x3c, 15, 0))                                    \
    F(log_pkeys, RDMA_U8(0x3f, 3, 0))                                          \
    F(multicast, RDMA_BE32(0x44, 21, 21))                                      \
    F(address_port_check, RDMA_BE32(0x44, 20, 20))                             \
    F(atomics, RDMA_BE32(0x44, 18, 18))                                        \
    F(path_migration, RDMA_BE32(0x44, 17, 17))                                 \
    F(qkey_counter, RDMA_BE32(0x44, 9, 9))                                     \
    F(pkey_counter, RDMA_BE32(0x44, 8, 8))                                     \
    F(srq, RDMA_BE32(0x44, 6, 6))                                              \
    F(ud, RDMA_BE32(0x44, 2, 2))                                               \
    F(uc, RDMA_BE32(0x44, 1, 1))                                               \
    F(rc, RDMA_BE32(0x44, 0, 0))                                               \
    F(reserved_uars, RDMA_U8(0x48, 7, 4))                                      \
    F(log_uar_megabytes, RDMA_U8(0x49, 5, 0))                                  \
    F(log_min_page_size, RDMA_U8(0x4b, 7, 0))                                  \
    F(max_send_sges, RDMA_U8(0x51, 7, 0))                                      \
    F(max_send_wqe_size, RDMA_BE16(0x52, 15, 0))                               \
    F(max_receive_sges, RDMA_U8(0x55, 7, 0))                                   \
    F(max_receive_wqe_size, RDMA_BE16(0x56, 15, 0))                            \
    F(log_max_group_members, RDMA_U8(0x61, 7, 0))                              \
    F(log_max_groups, RDMA_U8(0x63, 7, 0))                                     \
    F(reserved_pds, RDMA_U8(0x64, 7, 4))                                       \
    F(log_max_pds, RDMA_U8(0x65, 5, 0))                                        \
    F(qpc_entry_size, RDMA_BE16(0x82, 15, 0))                                  \
    F(eqpc_entry_size, RDMA_BE16(0x86, 15, 0))                                 \
    F(eqc_entry_size, RDMA_BE16(0x88, 15, 0))                                  \
    F(cqc_entry_size, RDMA_BE16(0x8a, 15, 0))                                  \
    F(srqc_entry_size, RDMA_BE16(0x8c, 15, 0))                                 \
    F(uar_scratch_entry_size, RDMA_BE16(0x8e, 15, 0))                          \
    F(mtt_entry_size, RDMA_BE16(0x90, 15, 0))                                  \
    F(mpt_entry_size, RDMA_BE16(0x92, 15, 0))                                  \
    F(max_icm_size, RDMA_BE64(0xa0, 63, 0))
RDMA_LAYOUT(mthca_limits, 0x100, MTHCA_LIMITS_FIELDS);

/* INIT_HCA. Where a base shares its last byte with a size, it is shortened. */
#define MTHCA_HCA_FIELDS(F)                                                    \
    F(sinai_keys, RDMA_BE32(0x0c, 0, 0))                                       \
    F(big_endian, RDMA_BE32(0x14, 1, 1))                                       \
    F(address_port_check, RDMA_BE32(0x14, 0, 0))                               \
    F(qpc_base_by_256, RDMA_BE64(0x30, 63, 8))                                 \
    F(log_qps, RDMA_U8(0x37, 4, 0))                                            \
    F(eec_base_by_256, RDMA_BE64(0x40, 63, 8))                                 \
    F(log_eecs, RDMA_U8(0x47, 4, 0))                                           \
    F(srqc_base_by_256, RDMA_BE64(0x48, 63, 8))                                \
    F(log_srqs, RDMA_U8(0x4f, 4, 0))                                           \
    F(cqc_base_by_256, RDMA_BE64(0x50, 63, 8))                                 \
    F(log_cqs, RDMA_U8(0x57, 4, 0))                                            \
    F(eqpc_base, RDMA_BE64(0x60, 63, 0))                                       \
    F(eeec_base, RDMA_BE64(0x70, 63, 0))                                       \
    F(eqc_base_by_256, RDMA_BE64(0x80, 63, 8))                                 \
    F(log_eqs, RDMA_U8(0x87, 3, 0))                                            \
    F(rdb_base, RDMA_BE64(0x90, 63, 0))                                        \
    F(mcg_base, RDMA_BE64(0xc0, 63, 0))                                        \
    F(log_mcg_entry_size, RDMA_BE16(0xd2, 15, 0))                              \
    F(mcg_hash_size, RDMA_BE16(0xd6, 15, 0))                                   \
    F(log_mcgs, RDMA_U8(0xdb, 4, 0))                                           \
    F(mpt_base, RDMA_BE64(0xf0, 63, 0))                                        \
    F(mtt_segment_size, RDMA_U8(0xf9, 7, 0))                                   \
    F(log_mpts, RDMA_U8(0xfb, 5, 0))                                           \
    F(mtt_base, RDMA_BE64(0x100, 63, 0))                                       \
    F(log_uar_context_pages, RDMA_U8(0x129, 4, 0))                             \
    F(log_uars, RDMA_U8(0x12a, 4, 0))                                          \
    F(log_uar_pages, RDMA_U8(0x12b, 7, 0))                                     \
    F(uar_scratch_base, RDMA_BE64(0x130, 63, 0))                               \
    F(uar_context_base, RDMA_BE64(0x138, 63, 0))
RDMA_LAYOUT(mthca_hca, 0x200, MTHCA_HCA_FIELDS);

/* The input modifier counts the entries. */
#define MTHCA_MTT_UPDATE_FIELDS(F)                                             \
    F(address, RDMA_BE64(0x00, 63, 0))                                         \
    F(entries, RDMA_BYTES(0x10, MELLANOX_MAILBOX_SIZE - 0x10))
RDMA_LAYOUT(mthca_mtt_update, MELLANOX_MAILBOX_SIZE, MTHCA_MTT_UPDATE_FIELDS);

#define MTHCA_PORT_FIELDS(F)                                                   \
    F(set_guids, RDMA_BE32(0x00, 18, 16))                                      \
    F(mtu, RDMA_BE32(0x00, 15, 12))                                            \
    F(widths, RDMA_BE32(0x00, 11, 8))                                          \
    F(vls, RDMA_BE32(0x00, 7, 4))                                              \
    F(gids, RDMA_BE16(0x06, 15, 0))                                            \
    F(pkeys, RDMA_BE16(0x0a, 15, 0))                                           \
    F(port_guid, RDMA_BE64(0x10, 63, 0))                                       \
    F(node_guid, RDMA_BE64(0x18, 63, 0))                                       \
    F(system_guid, RDMA_BE64(0x20, 63, 0))
RDMA_LAYOUT(mthca_port, 0x38, MTHCA_PORT_FIELDS);

/* Linux leaves rubbish in system_guid when it does not set it. */
#define MTHCA_PORT_SETTINGS_FIELDS(F)                                          \
    F(set_system_guid, RDMA_BE32(0x00, 18, 18))                                \
    F(reset_qkey_violations, RDMA_BE32(0x00, 0, 0))                            \
    F(capability_mask, RDMA_BE32(0x04, 31, 0))                                 \
    F(system_guid, RDMA_BE64(0x08, 63, 0))
RDMA_LAYOUT(mthca_port_settings, 0x40, MTHCA_PORT_SETTINGS_FIELDS);

#endif
