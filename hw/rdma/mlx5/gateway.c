/*
 * The vendor capability in configuration space. Of the address spaces behind
 * it only one exists: the semaphore that a driver takes to reset the card.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mlx5/core.h"
#include "qapi/error.h"

#define CAPABILITY      0xc0
#define SEMAPHORE_SPACE 0x0a
#define RESET_SEMAPHORE 0x20

#define GATEWAY_FIELDS(F)                                                      \
    F(length, RDMA_U8(0x02, 7, 0))                                             \
    F(space_exists, RDMA_LE32(0x04, 31, 29))                                   \
    F(space, RDMA_LE32(0x04, 15, 0))                                           \
    F(ticket, RDMA_LE32(0x08, 31, 0))                                          \
    F(lock, RDMA_LE32(0x0c, 31, 0))                                            \
    F(flag, RDMA_LE32(0x10, 31, 31))                                           \
    F(address, RDMA_LE32(0x10, 29, 0))                                         \
    F(data, RDMA_LE32(0x14, 31, 0))
RDMA_LAYOUT(gateway, 0x18, GATEWAY_FIELDS);

static uint8_t *registers_of(Mlx5 *mlx5)
{
    return PCI_DEVICE(&mlx5->adapter)->config + CAPABILITY;
}

void mlx5_add_gateway(Mlx5 *mlx5)
{
    pci_add_capability(PCI_DEVICE(&mlx5->adapter), PCI_CAP_ID_VNDR, CAPABILITY,
                       gateway_size, &error_abort);
    rdma_set(registers_of(mlx5), gateway.length, gateway_size);
}

void mlx5_reset_gateway(Mlx5 *mlx5)
{
    uint8_t *registers = registers_of(mlx5);

    memset(registers + gateway.space.offset, 0,
           gateway_size - gateway.space.offset);
    rdma_set(registers, gateway.ticket, 1);
    mlx5->firmware->gateway_lock = 0;
}

/* Anyone may free a semaphore, but only a free one can be taken. */
static uint32_t contend(uint32_t holder, uint32_t ticket)
{
    return holder && ticket ? holder : ticket;
}

/* The flag asks for a write, and turns over when the access is done. */
static void access_space(Mlx5 *mlx5, uint8_t *registers)
{
    uint32_t *lock = &mlx5->firmware->gateway_lock;
    bool writes = rdma_get(registers, gateway.flag);
    bool exists = rdma_get(registers, gateway.space) == SEMAPHORE_SPACE &&
                  rdma_get(registers, gateway.address) == RESET_SEMAPHORE;

    if (!writes) {
        rdma_set(registers, gateway.data, exists ? *lock : 0);
    } else if (exists) {
        *lock = contend(*lock, rdma_get(registers, gateway.data));
    }
    rdma_set(registers, gateway.flag, !writes);
}

bool mlx5_write_gateway(Mlx5 *mlx5, uint32_t address, uint32_t value, int size)
{
    uint8_t *registers = registers_of(mlx5);
    uint32_t offset = address - CAPABILITY;

    if (size != sizeof(value) || !mlx5->firmware) {
        return false;
    }
    if (offset == gateway.space.offset) {
        rdma_set(registers, gateway.space, value);
        rdma_set(registers, gateway.space_exists,
                 rdma_get(registers, gateway.space) == SEMAPHORE_SPACE);
    } else if (offset == gateway.lock.offset) {
        rdma_set(registers, gateway.lock,
                 contend(rdma_get(registers, gateway.lock), value));
        rdma_set(registers, gateway.ticket,
                 rdma_get(registers, gateway.ticket) % UINT32_MAX + 1);
    } else if (offset == gateway.data.offset) {
        rdma_set(registers, gateway.data, value);
    } else if (offset == gateway.address.offset) {
        stl_le_p(registers + offset, value);
        access_space(mlx5, registers);
    } else {
        return false;
    }
    return true;
}
