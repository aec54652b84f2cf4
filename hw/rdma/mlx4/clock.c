/*
 * The core clock, as a register and as the timestamps of completions.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mlx4/mlx4.h"
#include "qemu/timer.h"

#define LOW_BITS 16

/* It stands still with the guest's own clocks while the VM is paused. */
static uint64_t count_cycles(void)
{
    return muldiv64(qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL), MLX4_CLOCK_MHZ,
                    SCALE_US);
}

uint64_t mlx4_read_clock(hwaddr offset, unsigned size)
{
    uint8_t clock[mlx4_clock_size] = {};

    rdma_set(clock, mlx4_clock.cycles, count_cycles());
    return ldn_le_p(clock + offset, size);
}

void mlx4_add_timestamp(uint8_t *cqe)
{
    uint64_t cycles = count_cycles();

    /* mlx4_en takes a low part of 0 for a carry; rdma-core does not. */
    cycles += !extract64(cycles, 0, LOW_BITS);
    rdma_set(cqe, mlx4_cqe_time.high, cycles >> LOW_BITS);
    rdma_set(cqe, mlx4_cqe_time.low, cycles);
}
