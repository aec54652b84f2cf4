/*
 * QPs and keys for the tests of mlx5-sim.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef TESTS_MLX5_QUEUES_H
#define TESTS_MLX5_QUEUES_H

#include "hw/rdma/mlx5/contexts.h"
#include "mlx5-driver.h"

#define PORT_LID       5
#define QP_QKEY        0x11223344
#define QP_LOG_SIZE    5
#define RECEIVE_STRIDE 32

typedef struct Qp {
    uint32_t number;
    uint64_t address;
    uint64_t record;
    uint16_t send_blocks;
    uint16_t receives;
    /* Change it before qp_create() and the transitions, which all send it. */
    uint8_t message[mlx5_qp_size + sizeof(uint64_t)];
} Qp;

/* An open device whose port has PORT_LID, and a physical key for all memory. */
Driver *driver_with_key(const char *properties, uint32_t *key);

Qp qp_describe(Driver *driver, Mlx5Service service);
void qp_create(Driver *driver, Qp *qp);
/* From RESET to RTS, with a path to @peer on the same port. */
void qp_connect(Driver *driver, Qp *qp, uint32_t peer);
/* All three, connected to itself. */
Qp qp_open(Driver *driver, Mlx5Service service);
/* Through RESET to RTS again. */
void qp_recover(Driver *driver, Qp *qp);

/* The control segment of the QP's next WQE, which is signalled. */
Wqe qp_begin(const Qp *qp, unsigned opcode, uint32_t immediate);
/* Sets the size, unless the WQE has one. */
void qp_post(Driver *driver, Qp *qp, Wqe *wqe);
void qp_post_receive(Driver *driver, Qp *qp, uint32_t key, uint64_t address,
                     uint32_t size);
/* Posts, and waits for success. */
void qp_run(Driver *driver, Qp *qp, Wqe *wqe);
/* Posts, and waits for the error and its reason; then recovers. */
void qp_fail(Driver *driver, Qp *qp, Wqe *wqe, MellanoxSyndrome syndrome,
             const char *reason);

/* A changeable key with every right; then key_create() gives its value. */
void key_describe(Driver *driver, uint8_t *message, Mlx5KeyMode mode);
uint32_t key_create(Driver *driver, const uint8_t *message, size_t size);
uint32_t key_for_all_memory(Driver *driver);

#endif
