/*
 * A small driver for mlx5-sim, with which tests need no guest.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef TESTS_MLX5_DRIVER_H
#define TESTS_MLX5_DRIVER_H

#include "hw/rdma/mlx5/capabilities.h"
#include "hw/rdma/mlx5/messages.h"
#include "hw/rdma/mlx5/opcodes.h"
#include "mellanox-driver.h"

#define DRIVER_MAX_MESSAGE 0x2000
/* A block of a chain and its link, at a distance that keeps both aligned. */
#define DRIVER_BLOCK_STRIDE (2 * MLX5_BLOCK_DATA)
#define DRIVER_EVENT 0x3e /* a type that the device never raises itself */
#define DRIVER_TOKEN 0x5a

/* A CQ or an EQ. */
typedef struct Ring {
    uint32_t number;
    uint64_t address;
    uint32_t size;
    uint32_t stride;
    uint32_t consumed;
    uint64_t record;
    uint8_t entry[mlx5_cqe_size]; /* the last one taken */
} Ring;

typedef struct Driver {
    Machine machine;
    QPCIBar bar;
    uint64_t queue;
    uint64_t input_chain;
    uint64_t output_chain;
    /* Of the last command. */
    uint8_t slot[mlx5_slot_size];
    uint8_t reply[DRIVER_MAX_MESSAGE];
    /* From mlx5_open() on. The EQ takes no command or page events. */
    uint32_t uar;
    uint32_t pd;
    Ring eq;
    Ring send_cq;
    Ring receive_cq;
} Driver;

typedef struct Message {
    unsigned opcode;
    unsigned op_mod;
    uint32_t number;    /* if not 0, it goes into the header */
    const void *input;  /* the whole message, but for the members above */
    size_t input_size;  /* 0 for only a header */
    size_t output_size; /* 0 for MLX5_BLOCK_DATA bytes after the header */
} Message;

/* Starts QEMU. @properties is empty or begins with a comma. */
Driver *mlx5_start(const char *properties);
/* Gives the command queue its address, and enables the function. */
void mlx5_enable(Driver *driver);
/* That and the rest of a probe. */
void mlx5_open(Driver *driver);
/* Both mlx5_start() and mlx5_open(). */
Driver *mlx5_new(const char *properties);
void mlx5_free(Driver *driver);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Driver, mlx5_free)

uint64_t mlx5_get_segment(Driver *driver, RdmaField field);
/* Writes the whole words that hold @field; their other bits are zero. */
void mlx5_set_segment(Driver *driver, RdmaField field, uint64_t value);
void mlx5_reset(Driver *driver);
void mlx5_ring_doorbell(Driver *driver, uint32_t uar, unsigned offset,
                        const uint8_t *doorbell, size_t size);

/* Writes the chains, and fills in driver->slot. */
void mlx5_prepare(Driver *driver, const Message *message);
/* Posts driver->slot in slot @index. */
void mlx5_post(Driver *driver, unsigned index);
/* Reads that slot into driver->slot; true if the device has handed it back. */
bool mlx5_is_done(Driver *driver, unsigned index);
/* All three, in slot 0. Returns the status; the rest is in driver->reply. */
unsigned mlx5_execute(Driver *driver, const Message *message);

/* CALL(driver, QUERY_CQ, .number = cqn); ACCEPTED also requires success. */
#define CALL(driver, name, ...)                                                \
    mlx5_execute(driver, &(Message){ .opcode = MLX5_OP_##name, __VA_ARGS__ })
#define DENIED(status, ...)                                                    \
    g_assert_cmphex(CALL(__VA_ARGS__), ==, MLX5_##status)
#define ACCEPTED(...) DENIED(OK, __VA_ARGS__)

/* The number of the object that the last command made. */
uint32_t mlx5_created_number(const Driver *driver);
/* Gives the firmware @count new pages, and returns the first's address. */
uint64_t mlx5_give_pages(Driver *driver, uint32_t count);
/* New memory, whose small pages are written to @list. */
uint64_t mlx5_list_pages(Driver *driver, uint8_t *list, size_t size);

/* A CQ's or an EQ's message, with room for its page list. */
typedef struct RingMessage {
    uint8_t bytes[MLX5_RING_MESSAGE_SIZE + 0x100];
} RingMessage;

/* Each describe function prepares a new ring and its message. */
RingMessage mlx5_describe_eq(Driver *driver, Ring *eq, unsigned log_size,
                             uint64_t events);
RingMessage mlx5_describe_cq(Driver *driver, Ring *cq, unsigned log_size);
void mlx5_create_eq(Driver *driver, Ring *eq, unsigned log_size,
                    uint64_t events);
void mlx5_create_cq(Driver *driver, Ring *cq, unsigned log_size);

/* Takes the next entry if there is one, and tells the device only in a CQ. */
bool mlx5_poll(Driver *driver, Ring *ring);
/* Each waits for the next entry, and checks its kind. */
const uint8_t *mlx5_expect_cqe(Driver *driver, Ring *cq, Mlx5CqeOpcode opcode);
const uint8_t *mlx5_expect_event(Driver *driver, Ring *eq, unsigned type);
void mlx5_generate_event(Driver *driver, const Ring *eq);
void mlx5_ring_eq(Driver *driver, const Ring *eq, bool arm);
void mlx5_ring_cq(Driver *driver, const Ring *cq, bool solicited_only,
                  unsigned sequence);

/* An SMP to the port's own agent; @data is the attribute, both ways. */
void mlx5_local_smp(Driver *driver, unsigned method, unsigned attribute,
                    uint32_t modifier, uint8_t *data);
void mlx5_set_port_info(Driver *driver, RdmaField field, uint64_t value);

#endif
