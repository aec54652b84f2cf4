/*
 * Doorbells, and the entries of the Ethernet and notification rings.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_BNXT_ENTRIES_H
#define HW_RDMA_BNXT_ENTRIES_H

#include "hw/rdma/bnxt/hwrm.h"

#define BNXT_DOORBELL_FIELDS(F)                                                \
    F(index, RDMA_LE32(0, 23, 0))                                              \
    F(xid, RDMA_LE32(4, 19, 0))                                                \
    F(ethernet, BNXT_BIT(4, 24))                                               \
    F(type, RDMA_LE32(4, 31, 28))
RDMA_LAYOUT(bnxt_doorbell, 8, BNXT_DOORBELL_FIELDS);

/* The 574xx has these, for each logical ring number. */
#define BNXT_NARROW_STRIDE 0x80
typedef enum BnxtNarrowKey {
    BNXT_KEY_TX,
    BNXT_KEY_RX,
    BNXT_KEY_COMPLETION,
} BnxtNarrowKey;

#define BNXT_NARROW_DOORBELL_FIELDS(F)                                         \
    F(index, RDMA_LE32(0, 23, 0))                                              \
    F(has_index, BNXT_BIT(0, 26))                                              \
    F(masked, BNXT_BIT(0, 27))                                                 \
    F(key, RDMA_LE32(0, 31, 28))
RDMA_LAYOUT(bnxt_narrow_doorbell, 4, BNXT_NARROW_DOORBELL_FIELDS);

typedef enum BnxtDescriptorType {
    BNXT_BD_TX_SHORT = 0x00,
    BNXT_BD_RX = 0x04,
    BNXT_BD_AGGREGATION = 0x06,
    BNXT_BD_TX_LONG = 0x10,
} BnxtDescriptorType;

/* Other length hints promise frames shorter than the unit, shifted by them. */
#define BNXT_HINT_LONGEST 3
#define BNXT_HINT_UNIT    512U
/* A count of 0 means this. */
#define BNXT_MAX_DESCRIPTORS 32
#define BNXT_TX_BD_FIELDS(F)                                                   \
    F(type, RDMA_LE32(0, 5, 0))                                                \
    F(last, BNXT_BIT(0, 6))                                                    \
    F(no_completion, BNXT_BIT(0, 7))                                           \
    F(length_hint, RDMA_LE32(0, 14, 13))                                       \
    F(count, RDMA_LE32(0, 12, 8))                                              \
    F(length, BNXT_U16(2))                                                     \
    F(opaque, BNXT_U32(4))                                                     \
    F(address, BNXT_U64(8))
RDMA_LAYOUT(bnxt_tx_bd, 16, BNXT_TX_BD_FIELDS);

/* The second entry of a long descriptor. */
#define BNXT_ACTION_INSERT_TAG 1
#define BNXT_TX_OFFLOADS_FIELDS(F)                                             \
    F(transport_checksum, BNXT_BIT(0, 0))                                      \
    F(network_checksum, BNXT_BIT(0, 1))                                        \
    F(large_send, BNXT_BIT(0, 5))                                              \
    F(header_words, RDMA_LE32(0, 24, 16))                                      \
    F(segment_size, RDMA_LE32(4, 14, 0))                                       \
    F(tag, BNXT_U16(12))                                                       \
    F(customer_tag, BNXT_BIT(12, 16))                                          \
    F(action, RDMA_LE32(12, 31, 28))
RDMA_LAYOUT(bnxt_tx_offloads, 16, BNXT_TX_OFFLOADS_FIELDS);

#define BNXT_RX_PADDING 2
#define BNXT_RX_BD_FIELDS(F)                                                   \
    F(type, RDMA_LE32(0, 5, 0))                                                \
    F(padded, BNXT_BIT(0, 6))                                                  \
    F(length, BNXT_U16(2))                                                     \
    F(opaque, BNXT_U32(4))                                                     \
    F(address, BNXT_U64(8))
RDMA_LAYOUT(bnxt_rx_bd, 16, BNXT_RX_BD_FIELDS);

typedef enum BnxtEntryType {
    BNXT_ENTRY_TX = 0x00,
    BNXT_ENTRY_RX = 0x11,
    BNXT_ENTRY_AGGREGATION = 0x12,
    BNXT_ENTRY_HWRM_DONE = 0x20,
    BNXT_ENTRY_EVENT = 0x2e,
    BNXT_ENTRY_NOTIFICATION = 0x30,
} BnxtEntryType;

/* What all that the device writes have. The valid bit is 1 on the first lap. */
#define BNXT_ENTRY_FIELDS(F)                                                   \
    F(type, RDMA_LE32(0, 5, 0))                                                \
    F(valid, BNXT_BIT(8, 0))
RDMA_LAYOUT(bnxt_entry, 16, BNXT_ENTRY_FIELDS);

typedef enum BnxtTxError {
    BNXT_TX_BAD_FORMAT = 0x04,
    BNXT_TX_EMPTY = 0x10,
    BNXT_TX_TOO_LONG = 0x20,
    BNXT_TX_DMA_ERROR = 0x40,
    BNXT_TX_HINT_TOO_SHORT = 0x80,
} BnxtTxError;

#define BNXT_TX_COMPLETION_FIELDS(F)                                           \
    F(type, RDMA_LE32(0, 5, 0))                                                \
    F(failed, BNXT_BIT(0, 6))                                                  \
    F(opaque, BNXT_U32(4))                                                     \
    F(errors, BNXT_U16(8))
RDMA_LAYOUT(bnxt_tx_completion, 16, BNXT_TX_COMPLETION_FIELDS);

typedef enum BnxtPacketType {
    BNXT_PACKET_OTHER,
    BNXT_PACKET_IP,
    BNXT_PACKET_TCP,
    BNXT_PACKET_UDP,
} BnxtPacketType;

typedef enum BnxtPlacement {
    BNXT_PLACED_WHOLE,
    BNXT_PLACED_JUMBO,
    BNXT_PLACED_SPLIT,
} BnxtPlacement;

typedef enum BnxtRxError {
    BNXT_RX_DID_NOT_FIT = 1,
    BNXT_RX_BAD_FORMAT = 3,
} BnxtRxError;

/* Two entries; one for each aggregation buffer follows. */
#define BNXT_MAX_AGGREGATION 31
#define BNXT_RX_COMPLETION_FIELDS(F)                                           \
    F(type, RDMA_LE32(0, 5, 0))                                                \
    F(failed, BNXT_BIT(0, 6))                                                  \
    F(placement, RDMA_LE32(0, 9, 7))                                           \
    F(has_hash, BNXT_BIT(0, 10))                                               \
    F(packet_type, RDMA_LE32(0, 15, 12))                                       \
    F(length, BNXT_U16(2))                                                     \
    F(opaque, BNXT_U32(4))                                                     \
    F(buffers, RDMA_LE32(8, 5, 1))                                             \
    F(payload_offset, BNXT_U8(10))                                             \
    F(hash, BNXT_U32(12))                                                      \
    F(network_checked, BNXT_BIT(16, 0))                                        \
    F(transport_checked, BNXT_BIT(16, 1))                                      \
    F(has_tag, BNXT_BIT(16, 4))                                                \
    F(ipv6, BNXT_BIT(16, 8))                                                   \
    F(tag, BNXT_U16(20))                                                       \
    F(tag_type, BNXT_U16(22))                                                  \
    F(buffer_error, RDMA_LE32(24, 3, 1))                                       \
    F(network_bad, BNXT_BIT(24, 4))                                            \
    F(transport_bad, BNXT_BIT(24, 5))
RDMA_LAYOUT(bnxt_rx_completion, 32, BNXT_RX_COMPLETION_FIELDS);

#define BNXT_AGGREGATION_FIELDS(F)                                             \
    F(type, RDMA_LE32(0, 5, 0))                                                \
    F(length, BNXT_U16(2))                                                     \
    F(opaque, BNXT_U32(4))
RDMA_LAYOUT(bnxt_aggregation, 16, BNXT_AGGREGATION_FIELDS);

#define BNXT_HWRM_DONE_FIELDS(F)                                               \
    F(type, RDMA_LE32(0, 5, 0))                                                \
    F(sequence, BNXT_U16(2))
RDMA_LAYOUT(bnxt_hwrm_done, 16, BNXT_HWRM_DONE_FIELDS);

#define BNXT_NOTIFICATION_FIELDS(F)                                            \
    F(type, RDMA_LE32(0, 5, 0))                                                \
    F(handle_low, BNXT_U32(4))                                                 \
    F(handle_high, BNXT_U32(12))
RDMA_LAYOUT(bnxt_notification, 16, BNXT_NOTIFICATION_FIELDS);

typedef enum BnxtEvent {
    BNXT_EVENT_LINK = 0,
    BNXT_EVENT_RESET = 8,
    BNXT_EVENT_RECOVERY = 9,
} BnxtEvent;

/* The waits, in tenths of a second, belong to a reset. */
#define BNXT_EVENT_FIELDS(F)                                                   \
    F(type, RDMA_LE32(0, 5, 0))                                                \
    F(event, BNXT_U16(2))                                                      \
    F(status, BNXT_U32(4))                                                     \
    F(least_wait, BNXT_U8(9))                                                  \
    F(most_wait, BNXT_U16(10))                                                 \
    F(data, BNXT_U32(12))
RDMA_LAYOUT(bnxt_event, 16, BNXT_EVENT_FIELDS);

#endif
