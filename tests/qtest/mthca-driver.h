/*
 * A small driver for mthca-sim, with which tests need no guest.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef TESTS_MTHCA_DRIVER_H
#define TESTS_MTHCA_DRIVER_H

#include "hw/rdma/mad.h"
#include "hw/rdma/mthca/contexts.h"
#include "hw/rdma/mthca/entries.h"
#include "hw/rdma/mthca/mailboxes.h"
#include "mellanox-driver.h"

#define CARD_UAR         1
#define CARD_PD          7
#define CARD_LID         1
#define CARD_QKEY        0x11223344
#define CARD_SPECIAL_QPN 1024
#define CARD_STRIDE      128 /* of both queues */
#define CARD_LOG_RING    4
#define CARD_MEMORY_SIZE 0x10000

/* A CQ or an EQ. */
typedef struct CardRing {
    uint32_t number;
    uint64_t address;
    uint32_t size;
    uint32_t consumed;
    uint64_t record;
    uint8_t entry[MTHCA_ENTRY_SIZE]; /* the last one taken */
} CardRing;

/* The send queue comes first in its buffer. */
typedef struct CardQp {
    uint32_t number;
    uint64_t address;
    uint32_t size; /* of each queue */
    uint64_t record;
    uint32_t written;
    uint32_t announced;
    uint32_t posted;
    uint8_t doorbell[MTHCA_DOORBELL_SIZE]; /* in the making */
    uint8_t context[mthca_qp_context_size];
} CardQp;

typedef struct Card {
    Hca hca;
    bool memfree;
    QPCIBar ddr;
    uint64_t context_memory; /* where the DDR or ICM starts */
    uint64_t records;        /* the DMA address of the UAR's records */
    uint64_t next_mtt;
    uint32_t next_number;
    uint32_t next_record;
    uint32_t key; /* physical, with every right */
    uint64_t memory;
    CardRing eq;
    CardRing send_cq;
    CardRing receive_cq;
} Card;

/* Starts QEMU and probes. Port 1 gets CARD_LID, which loopback can use. */
Card *card_new(const char *model);
/* The probe alone. */
void card_open(Card *card);
void card_free(Card *card);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Card, card_free)

/* Once for each design, with the model's name as its data. */
void card_add_test(const char *name, GTestDataFunc test);

void card_ring(Card *card, MthcaDoorbell index, const uint8_t *doorbell);
/* A region that starts at address 0; physical if @size is 0. Gives its key. */
uint32_t card_register(Card *card, uint64_t address, size_t size);
/* Gives @ring new memory, and describes that in a mthca_ring_context. */
void card_place_ring(Card *card, CardRing *ring, unsigned log_size,
                     uint8_t *context);
/* Takes the next entry if there is one, and tells the card if it is a CQ's. */
bool card_poll(Card *card, CardRing *ring);
/* Each waits for the next entry, and checks it. */
const uint8_t *card_expect_cqe(Card *card, CardRing *cq, const CardQp *qp,
                               unsigned opcode);
const uint8_t *card_expect_event(Card *card, unsigned type);

/* mthca-queues.c */

void card_describe_qp(Card *card, CardQp *qp, MellanoxService service,
                      uint32_t size);
void card_modify_qp(Card *card, CardQp *qp, MellanoxOpcode transition);
/* From RESET to RTR, with itself as its peer. */
void card_ready_qp(Card *card, CardQp *qp);
/* Describes it, and takes it to RTS. */
void card_start_qp(Card *card, CardQp *qp, MellanoxService service,
                   uint32_t size);

/* A WQE with only its control segment. */
Wqe card_wqe(bool signaled);
/* Links it to the chain; card_announce() rings for all that are written. */
void card_write_send(Card *card, CardQp *qp, unsigned opcode, Wqe wqe);
void card_announce(Card *card, CardQp *qp);
void card_post_send(Card *card, CardQp *qp, unsigned opcode, Wqe wqe);
void card_post_receive(Card *card, CardQp *qp, uint64_t address, uint32_t size);

#endif
