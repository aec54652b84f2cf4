/*
 * The part of a test's driver that suits both Mellanox families.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef TESTS_MELLANOX_DRIVER_H
#define TESTS_MELLANOX_DRIVER_H

#include "hw/rdma/mellanox-formats.h"
#include "machine.h"

typedef struct Hca {
    Machine machine;
    QPCIBar registers;
    QPCIBar uars;
    uint64_t in_mailbox;
    uint64_t out_mailbox;
    bool toggle;
    /* Of the last command. */
    uint64_t result;
    uint8_t reply[MELLANOX_MAILBOX_SIZE];
} Hca;

typedef struct Command {
    unsigned opcode;
    uint32_t modifier;
    unsigned op_modifier;
    uint64_t in_param; /* if there is no input */
    const void *input;
    size_t input_size;
    uint16_t token; /* if not 0, it also ends in an event */
} Command;

void hca_start(Hca *hca, const char *device);
/* The part of that which a new or reset function needs again. */
void hca_attach(Hca *hca);
void hca_reset(Hca *hca);
void hca_post(Hca *hca, const Command *command);
bool hca_is_busy(Hca *hca);
/* Also waits for the go bit to clear, and returns the status. */
unsigned hca_execute(Hca *hca, const Command *command);

/* COMMAND(hca, QUERY_QP, .modifier = qpn); RUN also requires success. */
#define COMMAND(hca, name, ...)                                                \
    hca_execute(hca, &(Command){ .opcode = MELLANOX_##name, __VA_ARGS__ })
#define REFUSED(status, ...)                                                   \
    g_assert_cmphex(COMMAND(__VA_ARGS__), ==, MELLANOX_##status)
#define RUN(...)       REFUSED(OK, __VA_ARGS__)
#define MAILBOX(array) .input = (array), .input_size = sizeof(array)

/* Writes a doorbell, word by word. */
void hca_write_uar(Hca *hca, unsigned uar, unsigned offset,
                   const uint8_t *words, size_t size);

/* Gives new memory, a power of two in size, to a mapping command. */
uint64_t hca_lend(Hca *hca, MellanoxOpcode opcode, uint64_t icm_address,
                  size_t size);

/* Makes @mad an SMP; a directed one goes one hop, out of @port. */
void hca_prepare_smp(uint8_t *mad, unsigned method, unsigned attribute,
                     uint32_t modifier, unsigned port);
/* An SMP to a port's own agent; @data is the attribute, both ways. */
void hca_local_smp(Hca *hca, unsigned port, unsigned method, unsigned attribute,
                   uint32_t modifier, uint8_t *data);
/* Turns a PortInfo that was read into one that sets @field. */
void hca_change_port_info(uint8_t *info, RdmaField field, uint64_t value);
void hca_set_port_info(Hca *hca, unsigned port, RdmaField field,
                       uint64_t value);

/* The segments of a WQE, in the making. */
typedef struct Wqe {
    uint8_t bytes[1024];
    size_t size;
} Wqe;

uint8_t *wqe_add(Wqe *wqe, size_t size);
void wqe_add_data(Wqe *wqe, uint32_t key, uint64_t address, uint32_t size);
void wqe_add_inline(Wqe *wqe, const void *data, size_t size);
void wqe_add_remote(Wqe *wqe, uint32_t key, uint64_t address);
void wqe_add_atomic(Wqe *wqe, uint64_t swap_add, uint64_t compare);
uint8_t *wqe_add_datagram(Wqe *wqe, unsigned port, uint16_t dlid, uint32_t qpn,
                          uint32_t qkey);

#endif
