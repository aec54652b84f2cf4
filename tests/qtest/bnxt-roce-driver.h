/*
 * A test's driver for bnxt-sim's RoCE half. Its QPs talk to themselves.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef TESTS_BNXT_ROCE_DRIVER_H
#define TESTS_BNXT_ROCE_DRIVER_H

#include "bnxt-driver.h"
#include "hw/rdma/bnxt/roce-commands.h"
#include "hw/rdma/bnxt/roce-entries.h"
#include "qemu/bitops.h"

/* None is a power of two, and all are short enough to wrap. */
#define ROCE_SLOTS 100
#define ROCE_WQES  7
#define ROCE_CQES  11

#define ROCE_COMMAND_SIZE 112
#define ROCE_PD           5
#define ROCE_QKEY         0x1234
#define ROCE_ALL_ACCESS   0x1f

enum {
    DB_SQ,
    DB_RQ,
    DB_SRQ,
    DB_SRQ_ARM,
    DB_CQ,
    DB_CQ_ARM_SOLICITED,
    DB_CQ_ARM,
    DB_CQ_ENABLE,
    DB_SRQ_ENABLE,
    DB_CQ_RESIZED,
};

enum {
    STATE_RESET,
    STATE_INIT,
    STATE_RTR,
    STATE_RTS,
    STATE_DRAINED,
    STATE_ERROR = 6,
};

typedef struct Roce {
    Card *card;
    Machine *machine;
    Ring responses;
    Ring notifications;
    uint64_t commands;
    uint64_t side_buffer;
    uint32_t producer;
    uint16_t cookie;
    uint8_t reply[rcfw_statistics_size]; /* the side buffer */
    uint8_t error[bnxt_qp_error_size];   /* not yet taken, if it has a type */
    uint32_t key;                        /* for all memory */
} Roce;

/* A CQ, an SRQ or one ring of a QP. Its address is its handle too. */
typedef struct Queue {
    uint32_t xid;
    uint64_t address;
    uint32_t size;
    uint32_t index; /* free-running */
    unsigned doorbell;
    unsigned page;
} Queue;

typedef struct Qp {
    RcfwQpType type;
    Queue sq;
    Queue rq;
    Queue send_cq;
    Queue receive_cq;
    uint8_t cqe[bnxt_cqe_size]; /* the last that was taken */
} Qp;

/* With the command queue in place, but no command sent. */
Roce *roce_start(const char *model, const char *properties);
/* Resets the function, and does the same again. */
void roce_restart(Roce *roce);
/* Starts the firmware, and adds GID 0 and the key. */
void roce_initialize(Roce *roce);
/* Both of these. */
Roce *roce_new(const char *model);
void roce_free(Roce *roce);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Roce, roce_free)

void roce_post(Roce *roce, const uint8_t *command, size_t size);
void roce_build(Roce *roce, uint8_t command[ROCE_COMMAND_SIZE], unsigned opcode,
                const Setting *settings);
/* Takes the next response, if it has come, into roce->responses.entry. */
bool roce_has_response(Roce *roce);
/* It must have ended when the trigger returns. Gives 0 or an RcfwStatus. */
unsigned roce_command(Roce *roce, unsigned opcode, const Setting *settings);
/* Requires success, and returns the new object's number. */
uint32_t roce_create(Roce *roce, unsigned opcode, const Setting *settings);

#define RCFW(roce, name, ...)                                                  \
    roce_create(roce, RCFW_##name, SETTINGS(__VA_ARGS__))
#define RCFW_REFUSED(status, roce, name, ...)                                  \
    g_assert_cmphex(roce_command(roce, RCFW_##name, SETTINGS(__VA_ARGS__)),    \
                    ==, RCFW_##status)

/* For a Setting, which takes only numbers. */
#define GID_LAST_BYTE(field) { "gid", RDMA_U8((field).offset + 15, 7, 0) }

void roce_ring(Roce *roce, unsigned page, unsigned type, uint32_t xid,
               uint32_t index);
Queue roce_cq_new(Roce *roce, uint32_t size);
Queue roce_srq_new(Roce *roce);
/* In RESET. @settings override those of a sound request. */
Qp roce_qp_new(Roce *roce, RcfwQpType type, const Setting *settings);
void roce_move(Roce *roce, Qp *qp, unsigned state);
/* Takes it to RTS, with itself as its peer. */
void roce_connect(Roce *roce, Qp *qp);
Qp roce_qp_open(Roce *roce, RcfwQpType type);
/* For GID 0. */
uint32_t roce_ah_new(Roce *roce, uint32_t pd);

/* Appends a WQE, and rings. */
void roce_push(Roce *roce, Queue *queue, const uint8_t wqe[BNXT_WQE_SIZE]);
/* Signalled, with one SGE in roce->key, unless @settings say otherwise. */
void roce_send(Roce *roce, Qp *qp, BnxtWqeType type, uint64_t address,
               uint32_t length, const Setting *settings);
/* Returns the buffer. The tag is the queue's index. */
uint64_t roce_receive(Roce *roce, Queue *queue, uint32_t length);
/* The first SGE's key, for @settings. */
#define SGE_KEY { "key", BNXT_U32(BNXT_WQE_HEADER_SIZE + 8) }

bool roce_has_cqe(Roce *roce, const Queue *cq, uint8_t cqe[bnxt_cqe_size]);
/* Waits for an entry, takes it into qp->cqe and tells the device so. */
void roce_expect(Roce *roce, Qp *qp, Queue *cq, BnxtCqeType type,
                 unsigned status);
/* For the newest WQE. */
void roce_expect_sent(Roce *roce, Qp *qp, unsigned status);
void roce_expect_error(Roce *roce, const Qp *qp, unsigned requester,
                       unsigned responder);
/* One checked message on a connected QP. */
void roce_check_traffic(Roce *roce, Qp *qp);

#endif
