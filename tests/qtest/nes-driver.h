/*
 * Just enough of a driver for nes-sim, with its cable in the test's hands.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef TESTS_NES_DRIVER_H
#define TESTS_NES_DRIVER_H

#include "hw/rdma/nes/commands.h"
#include "hw/rdma/nes/entries.h"
#include "machine.h"

#define OWN_MAC      UINT64_C(0x020000000001)
#define PEER_MAC     UINT64_C(0x020000000002)
#define OWN_ADDRESS  0x0a000001
#define PEER_ADDRESS 0x0a000002
#define PEER_ARP     5

#define DRIVER_PD          21
#define DRIVER_NIC         16
#define DRIVER_MANAGEMENT  36
#define DRIVER_MANAGERS    4
#define DRIVER_FIRST_QUEUE 64
#define DRIVER_WQ_SIZE     32
#define DRIVER_FRAME_ROOM  2048
#define DRIVER_REGION_SIZE (1 << 20)
#define DRIVER_ALL_RIGHTS                                                      \
    (NES_LOCAL_READ | NES_LOCAL_WRITE | NES_REMOTE_READ | NES_REMOTE_WRITE)

/* A WQE of any queue, the control QP's included. */
typedef struct Wqe {
    uint8_t bytes[NES_WQE_SIZE];
} Wqe;

typedef struct Ring {
    uint32_t number;
    uint64_t address;
    uint32_t size;
    uint32_t stride;
    uint32_t count;              /* of the entries posted or taken */
    uint8_t entry[nes_cqe_size]; /* the last one taken */
} Ring;

typedef struct Nic {
    Ring sq;
    Ring rq;
    Ring cq;
    uint64_t buffers;
    uint32_t received;
    uint64_t frame; /* the address of the last one */
} Nic;

typedef struct Qp {
    Ring sq;
    Ring rq;
    uint64_t q2;
    uint64_t context_address;
    uint8_t context[nes_qp_context_size];
} Qp;

typedef struct Driver {
    Machine machine;
    QPCIBar registers;
    QPCIBar doorbells;
    int cable;
    Ring control;
    Ring control_cq;
    Ring ceq;
    Ring aeq;
    Nic nic;
    Nic managers[DRIVER_MANAGERS];
    Ring cq;
    uint32_t next_qp;
    /* A contiguous region, whose virtual addresses are its physical ones. */
    uint32_t stag;
    uint64_t memory;
} Driver;

/* nes-driver.c */
/* @properties is empty or starts with a comma. Touches no register. */
Driver *driver_new_cold(const char *properties);
/* The same, followed by driver_start(). */
Driver *driver_new(const char *properties);
void driver_free(Driver *driver);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Driver, driver_free)

void driver_map_bars(Driver *driver);
/* Resets the card, and creates the control QP and the event queues. */
void driver_probe(Driver *driver);
/* Also asks for PAU, and creates the NIC's queues, a CQ and a region. */
void driver_start(Driver *driver);

uint32_t read_register(Driver *driver, NesRegister offset);
void write_register(Driver *driver, NesRegister offset, uint32_t value);
uint32_t read_indexed(Driver *driver, uint32_t index);
void write_indexed(Driver *driver, uint32_t index, uint32_t value);
/* Whether the firmware agreed. */
bool driver_enable_pau(Driver *driver);

Ring ring_new(Driver *driver, uint32_t number, uint32_t size, uint32_t stride);
void ring_write(Driver *driver, Ring *ring, const Wqe *wqe);
void ring_doorbell(Driver *driver, const Ring *ring, bool send, unsigned count);
/* Takes a valid entry, if there is one, and rings no doorbell. */
bool ring_take(Driver *driver, Ring *ring);
const uint8_t *wait_for_cqe(Driver *driver, Ring *cq);
void arm_cq(Driver *driver, const Ring *cq);

Wqe command_new(NesOpcode opcode);
void command_post(Driver *driver, Wqe command);
NesStatus command_wait(Driver *driver);
NesStatus command_try(Driver *driver, Wqe command);
void command_run(Driver *driver, Wqe command);
Wqe cq_command(NesOpcode opcode, const Ring *cq);
Wqe eq_command(NesOpcode opcode, const Ring *eq);
Wqe qp_command(NesOpcode opcode, NesQpType type, uint32_t number);
Wqe stag_command(uint32_t stag, uint64_t start, uint32_t length);

/* Sets nic->frame, and returns the CQE. */
const uint8_t *nic_receive(Driver *driver, Nic *nic);
void accelerate_port(Driver *driver, uint16_t port);

/* nes-queues.c */
void qp_create(Driver *driver, Qp *qp);
/* Fills in the context of an active connection, which starts at @sequence. */
void qp_describe(Qp *qp, uint32_t address, uint16_t local_port,
                 uint16_t remote_port, uint32_t sequence);
/* A command that points at the context, which it writes first. */
Wqe qp_context_command(Driver *driver, Qp *qp, NesOpcode opcode);
Wqe qp_modify_command(const Qp *qp, NesQpState state);
/* Posts the opening request of an active side, and enters RTS. */
void qp_start(Driver *driver, Qp *qp);
/* Creates two QPs, and connects them inside the card. */
void qp_create_pair(Driver *driver, Qp *active, Qp *passive);
/* Both queues, with plain flush codes unless one is given. */
void qp_flush(Driver *driver, const Qp *qp, uint32_t rq_code);

/* Signalled, with one SGE in the driver's region. */
Wqe send_wqe(Driver *driver, NesSendOpcode opcode, uint32_t offset,
             uint32_t length);
Wqe with_remote(Wqe wqe, uint32_t stag, uint64_t address);
/* A WQE's cookie is its address. These return it. */
uint64_t post_send(Driver *driver, Qp *qp, Wqe wqe);
uint64_t post_receive(Driver *driver, Qp *qp, uint32_t offset, uint32_t length);
const uint8_t *expect_cqe(Driver *driver, uint64_t cookie, uint32_t code);
/* Leaves it uncredited. */
const uint8_t *peek_event(Driver *driver, uint32_t number, NesEvent event);
void credit_event(Driver *driver);
const uint8_t *expect_event(Driver *driver, const Qp *qp, NesEvent event);

#endif
