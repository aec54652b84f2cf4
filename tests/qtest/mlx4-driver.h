/*
 * A small driver for mlx4-sim, with which tests need no guest.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef TESTS_MLX4_DRIVER_H
#define TESTS_MLX4_DRIVER_H

#include "hw/rdma/mad.h"
#include "hw/rdma/mlx4/contexts.h"
#include "hw/rdma/mlx4/entries.h"
#include "hw/rdma/mlx4/mailboxes.h"
#include "mellanox-driver.h"

#define DRIVER_UAR         128
#define DRIVER_PD          7
#define DRIVER_QKEY        0x11223344
#define DRIVER_SPECIAL_QPN 64
#define DRIVER_LOG_OBJECTS 9 /* of each table but the next two */
#define DRIVER_LOG_EQS     4
#define DRIVER_LOG_MCGS    4
#define DRIVER_LOG_WQ_SIZE 3
#define DRIVER_WQ_SIZE     (1 << DRIVER_LOG_WQ_SIZE)
#define DRIVER_SEND_STRIDE 128
#define DRIVER_REGION_SIZE 0x20000

/* Where the tables lie in ICM; each has DRIVER_TABLE_SIZE bytes. */
typedef enum DriverTable {
    TABLE_QPC,
    TABLE_AUXC,
    TABLE_ALTC,
    TABLE_RDMARC,
    TABLE_SRQC,
    TABLE_CQC,
    TABLE_EQC,
    TABLE_DMPT,
    TABLE_MTT,
    TABLE_MCG,
    TABLE_COUNT,
} DriverTable;

#define DRIVER_TABLE_SIZE 0x20000
#define DRIVER_ICM(table) ((uint64_t)(table) * DRIVER_TABLE_SIZE)

/* A CQ or an EQ. */
typedef struct Ring {
    uint32_t number;
    uint64_t address;
    uint32_t size;
    uint32_t stride;
    uint32_t consumed;
    uint64_t record;
    uint8_t entry[mlx4_cqe_size]; /* the last one taken */
} Ring;

/* A QP or an SRQ. Transitions send its context as it stands. */
typedef struct Queue {
    uint32_t number;
    uint64_t send_address;
    uint64_t receive_address;
    uint64_t record;
    uint32_t sent;
    uint32_t posted;
    uint8_t context[mlx4_qp_context_size];
} Queue;

/* Its virtual addresses are its DMA addresses. */
typedef struct Region {
    uint32_t key;
    uint64_t start;
    uint8_t mpt[mlx4_mpt_size];
} Region;

typedef struct Driver {
    Hca hca;
    uint8_t caps[mlx4_device_caps_size];
    uint64_t tables[TABLE_COUNT]; /* their DMA addresses */
    uint32_t next_mtt;
    uint32_t next_number;
    /* From mlx4_open() on. The region has every right. */
    Ring eq;
    Ring send_cq;
    Ring receive_cq;
    Region region;
    Queue smi; /* of the port that was activated last */
} Driver;

/* Starts QEMU. @properties is empty or begins with a comma. */
Driver *mlx4_start(const char *properties);
/* Runs the firmware, and fills in INIT_HCA's mailbox. */
void mlx4_run_firmware(Driver *driver, uint8_t *parameters);
/* That and the rest of a probe. Port N gets LID N, which loopback can use. */
void mlx4_open(Driver *driver);
/* Both mlx4_start() and mlx4_open(). */
Driver *mlx4_new(const char *properties);
void mlx4_free(Driver *driver);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Driver, mlx4_free)

/* Writes MTTs, and returns their offset. */
uint64_t mlx4_map_pages(Driver *driver, uint64_t address, size_t size);
void mlx4_ring_doorbell(Driver *driver, unsigned uar, unsigned offset,
                        const uint8_t *doorbell, size_t size);

/* Each describe function prepares a new object and fills in its context. */
void mlx4_describe_eq(Driver *driver, Ring *eq, uint32_t eqn, unsigned log_size,
                      uint8_t *context);
void mlx4_describe_cq(Driver *driver, Ring *cq, unsigned log_size,
                      uint8_t *context);
void mlx4_create_cq(Driver *driver, Ring *cq, unsigned log_size);
void mlx4_describe_region(Driver *driver, Region *region, size_t size);
unsigned mlx4_enable_region(Driver *driver, const Region *region);
uint32_t mlx4_mpt_index(const Region *region);

/* Takes the next entry if there is one, and tells the device only in a CQ. */
bool mlx4_poll(Driver *driver, Ring *ring);
/* Each waits for the next entry, and checks it. */
const uint8_t *mlx4_expect_cqe(Driver *driver, Ring *cq, const Queue *qp,
                               unsigned opcode);
void mlx4_expect_error(Driver *driver, Ring *cq, const Queue *qp,
                       unsigned syndrome, unsigned vendor_error);
const uint8_t *mlx4_expect_event(Driver *driver, unsigned type);
void mlx4_expect_queue_event(Driver *driver, unsigned type, uint32_t number);
void mlx4_update_eq(Driver *driver, const Ring *eq, bool arm);
void mlx4_arm_cq(Driver *driver, const Ring *cq, unsigned command,
                 unsigned sequence);

/* mlx4-queues.c */

void mlx4_describe_qp(Driver *driver, Queue *qp, MellanoxService service);
void mlx4_use_srq(Queue *qp, const Queue *srq);
unsigned mlx4_modify_qp(Driver *driver, Queue *qp, MellanoxOpcode transition);
/* From RESET to RTS; @peer, which may be NULL, is where its messages go. */
void mlx4_start_qp(Driver *driver, Queue *qp, const Queue *peer);
/* Starts two QPs that have been described. */
void mlx4_connect(Driver *driver, Queue *a, Queue *b);
void mlx4_create_pair(Driver *driver, Queue *a, Queue *b,
                      MellanoxService service);
/* The rest of the reply is in hca.reply. */
MellanoxQpState mlx4_query_qp(Driver *driver, const Queue *qp);
/* An SRQ for XRC has a CQ. Its WQEs are linked in descending order. */
void mlx4_create_srq(Driver *driver, Queue *srq, const Ring *cq);

/* A signalled WQE with only its control segment. */
Wqe mlx4_wqe(MellanoxSendOpcode opcode);
/* The same, with @size bytes at @offset in the driver's region. */
Wqe mlx4_send_wqe(Driver *driver, uint32_t offset, uint32_t size);
Wqe mlx4_rdma_wqe(Driver *driver, MellanoxSendOpcode opcode, uint32_t key,
                  uint64_t address, uint32_t offset, uint32_t size);
/* Puts it in the ring; mlx4_post_send() rings the doorbell too. */
void mlx4_write_send(Driver *driver, Queue *qp, Wqe wqe);
void mlx4_ring_send(Driver *driver, uint32_t qpn, unsigned uar);
void mlx4_post_send(Driver *driver, Queue *qp, Wqe wqe);
void mlx4_post_scatter(Driver *driver, Queue *qp, Wqe list);
void mlx4_post_receive(Driver *driver, Queue *qp, uint32_t offset,
                       uint32_t size);
/* Returns the WQE's index. */
uint16_t mlx4_post_shared(Driver *driver, Queue *srq, uint32_t offset,
                          uint32_t size);

/* Does a subnet manager's job through QP 0, and takes the events it causes. */
void mlx4_activate_ports(Driver *driver);
/* The same for adapters on one fabric, whose ports get LIDs from 1 in turn. */
void mlx4_activate_fabric(Driver **drivers, size_t count);
/* Their two steps. The first returns the switch's port at the other end. */
unsigned mlx4_activate_port(Driver *driver, unsigned port, unsigned lid);
void mlx4_set_routes(Driver *driver, const uint8_t *ports, unsigned last_lid);

#endif
