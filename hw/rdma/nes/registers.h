/*
 * The NE020's registers, doorbells and EEPROM.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_NES_REGISTERS_H
#define HW_RDMA_NES_REGISTERS_H

#include "hw/rdma/field.h"

#define NES_VENDOR_ID    0x1678
#define NES_DEVICE_ID    0x0100
#define NES_REGISTER_BAR 0
#define NES_DOORBELL_BAR 2
#define NES_PAGE_SHIFT   12
#define NES_PAGE_SIZE    (1u << NES_PAGE_SHIFT)

/* Bits @high to @low of little-endian word @word; or that word and the next. */
#define NES_BITS(word, high, low) RDMA_LE32(4 * (word), high, low)
#define NES_BIT(word, bit)        NES_BITS(word, bit, bit)
#define NES_WORD(word)            NES_BITS(word, 31, 0)
#define NES_PAIR(word)            RDMA_LE64(4 * (word), 63, 0)

typedef enum NesRegister {
    NES_INTERRUPT_STATUS = 0x00,
    NES_INTERRUPT_MASK = 0x04,
    NES_INTERRUPT_PENDING = 0x08,
    NES_INTERFACE_STATUS = 0x0c,
    NES_INTERFACE_MASK = 0x10,
    NES_TIMER_STATUS = 0x14,
    NES_TIMER_CONTROL = 0x18,
    NES_EEPROM_COMMAND = 0x20,
    NES_EEPROM_DATA = 0x24,
    NES_RESET = 0x30,
    NES_CQ_ACKNOWLEDGE = 0x34,
    NES_WQ_DOORBELL = 0x40,
    NES_CQ_DOORBELL = 0x44,
    NES_AEQ_DOORBELL = 0x48,
    NES_INDEX = 0x50,
    NES_INDEXED_DATA = 0x54,
} NesRegister;

/* In a PD's page of the doorbell BAR. */
#define NES_PAGE_WQ_DOORBELL 0x00
#define NES_PAGE_CQ_DOORBELL 0x10

#define NES_INTERRUPT_CEQ(number) (1u << (number))
#define NES_INTERRUPT_AEQ         (1u << 16)
#define NES_INTERRUPT_MAC         (1u << 24)
#define NES_INTERRUPT_TIMER       (1u << 29)
#define NES_INTERRUPT_INTERFACE   (1u << 30)
#define NES_INTERRUPT_ENABLE      (1u << 31) /* in the mask */

#define NES_INTERFACE_CRITICAL_ERROR (1u << 14)
#define NES_INTERFACE_AEQ_OVERFLOW   (1u << 16)

#define NES_TIMER_EXPIRED      (1u << 0)
#define NES_TIMER_ENABLE       (1u << 31)
#define NES_TIMER_TICKS_PER_US 8

#define NES_EEPROM_READ (1u << 16)

#define NES_RESET_START     (1u << 0)
#define NES_RESET_PORT_ONLY (1u << 4)
#define NES_RESET_DONE      (1u << 6)
#define NES_STRAP_10G       (1u << 10)

#define NES_WQ_DOORBELL_FIELDS(F)                                              \
    F(qp, NES_BITS(0, 17, 0))                                                  \
    F(send, NES_BIT(0, 23))                                                    \
    F(count, NES_BITS(0, 31, 24))
RDMA_LAYOUT(nes_wq_doorbell, 4, NES_WQ_DOORBELL_FIELDS);

#define NES_CQ_DOORBELL_FIELDS(F)                                              \
    F(cq, NES_BITS(0, 15, 0))                                                  \
    F(consumed, NES_BITS(0, 23, 16))                                           \
    F(arm, NES_BIT(0, 29))                                                     \
    F(arm_solicited, NES_BIT(0, 30))                                           \
    F(disarm, NES_BIT(0, 31))
RDMA_LAYOUT(nes_cq_doorbell, 4, NES_CQ_DOORBELL_FIELDS);

#define NES_AEQ_CREDIT_SHIFT 16

/* Behind NES_INDEX. Those not named here only keep what is written. */
typedef enum NesIndex {
    NES_CQP_CONTEXT_LOW = 0x0000,
    NES_CQP_CONTEXT_HIGH = 0x0004,
    NES_QUEUES_READY = 0x0040,
    NES_CPU_STATUS = 0x00a0,
    NES_GPR_TRIGGER = 0x00bc,
    NES_GPR2 = 0x010c,
    NES_RING_SIZES = 0x0200,
    NES_QP_COUNT = 0x0218,
    NES_LOG_ARP_COUNT = 0x0258,
    NES_CQ_COUNT = 0x0260,
    NES_STAG_COUNT = 0x0278,
    NES_LOG_PBL_COUNTS = 0x0280,
    NES_LOG_READ_QUEUE_COUNT = 0x02b0,
    NES_LOCAL_ADDRESS = 0x0400,
    NES_DIAGNOSTICS = 0x08e8,
    NES_PORT_SEND_DISCARDS = 0x0a34,
    NES_MAC_RUNTS = 0x2174,
    NES_MAC_OVERSIZED = 0x2178,
    NES_MAC_BAD_FCS = 0x2180,
    NES_MAC_STATUS = 0x21f0,
    NES_MAC_MASK = 0x21f4,
    NES_PCS_STATUS = 0x2800,
    NES_SERDES_STATUS = 0x280c,
    NES_RECEIVED_BYTES = 0x3000, /* these two and the sent have high words */
    NES_RECEIVED_FRAMES = 0x3008,
    NES_RECEIVE_DISCARDS = 0x3080,
    NES_NIC_ACTIVE = 0x6010,
    NES_ALL_UNICAST = 0x6018,
    NES_ALL_MULTICAST = 0x6020,
    NES_MULTICAST_ON = 0x6028,
    NES_BROADCAST_ON = 0x6030,
    NES_LOG_HASH_SIZE = 0x6148,
    NES_FILTERS = 0x6200,
    NES_SENT_BYTES = 0x7000,
    NES_SENT_FRAMES = 0x7008,
    NES_RETRANSMISSIONS = 0x7080,
    NES_ERROR_STATUS = 0x913c,
    NES_INDEX_END = 0xa000,
} NesIndex;

/* The model's own: with any bit set here, a probe starts with a full reset. */
#define NES_NEEDS_RESET (1u << 0)
#define NES_READY_CQP   (1u << 8)
#define NES_READY_CQ    (1u << 9)
#define NES_READY_CEQ   (1u << 10)
#define NES_READY_AEQ   (1u << 11)

#define NES_CPU_READY       0x80
#define NES_GPR_DISABLE_PAU 0x07000000
#define NES_GPR_ENABLE_PAU  0x07000001
#define NES_KEEP_VLAN_TAGS  (1u << 25) /* in NES_DIAGNOSTICS */
#define NES_MAC_LINK_CHANGE (1u << 1)
#define NES_PCS_LINK_BITS   0x0f1f0000
#define NES_PCS_LINK_UP     0x0f0f0000
#define NES_SERDES_READY    0xf

/* Two words each: the address's low four bytes; its high two, and a flag. */
#define NES_FILTER_COUNT 48
#define NES_FILTER_SIZE  8
#define NES_FILTER_VALID (1u << 20)

#endif
