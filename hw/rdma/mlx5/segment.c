/*
 * The initialisation segment: the command queue's registers, clock and health.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mlx5/core.h"
#include "qemu/timer.h"

#define COMMAND_REVISION 5
#define WORD             4

#define HEALTH_BEAT_MS          10
#define FIRMWARE_INTERNAL_ERROR 1

/* The version as the health buffer packs it. */
#define HEALTH_MAJOR_SHIFT 28
#define HEALTH_MINOR_SHIFT 16

/* It stands still with the guest's own clocks while the VM is paused. */
uint64_t mlx5_clock(void)
{
    return muldiv64(qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL), MLX5_CLOCK_KHZ,
                    SCALE_MS);
}

static void describe_queue(uint8_t *segment)
{
    rdma_set(segment, mlx5_segment.log_slots, ctz32(MLX5_COMMAND_SLOTS));
    rdma_set(segment, mlx5_segment.log_stride, ctz32(mlx5_slot_size));
}

void mlx5_reset_segment(Mlx5 *mlx5)
{
    RdmaFirmwareVersion version = mlx5->adapter.firmware_version;
    uint8_t *segment = mlx5->firmware->segment;

    memset(segment, 0, mlx5_segment_size);
    rdma_set(segment, mlx5_segment.major, version.major);
    rdma_set(segment, mlx5_segment.minor, version.minor);
    rdma_set(segment, mlx5_segment.patch, version.patch);
    rdma_set(segment, mlx5_segment.command_revision, COMMAND_REVISION);
    rdma_set(segment, mlx5_segment.interface, MLX5_INTERFACE_DISABLED);
    rdma_set(segment, mlx5_segment.can_reset, true);
    describe_queue(segment);
}

uint64_t mlx5_read_segment(Mlx5 *mlx5, hwaddr offset, unsigned size)
{
    Mlx5Firmware *firmware = mlx5->firmware;

    if (!mlx5->adapter.unresponsive) {
        rdma_set(firmware->segment, mlx5_segment.health_counter,
                 qemu_clock_get_ms(QEMU_CLOCK_VIRTUAL) / HEALTH_BEAT_MS);
    }
    rdma_set(firmware->segment, mlx5_segment.clock, mlx5_clock());
    return ldn_le_p(firmware->segment + offset, size);
}

static void choose_interface(Mlx5 *mlx5, uint32_t word)
{
    RdmaAdapter *adapter = &mlx5->adapter;
    uint8_t *segment = mlx5->firmware->segment;
    uint64_t queue_page;

    stl_le_p(segment + mlx5_segment.interface.offset, word);
    describe_queue(segment);
    queue_page = rdma_get(segment, mlx5_segment.queue_page);
    if (rdma_get(segment, mlx5_segment.interface) != MLX5_INTERFACE_FULL) {
        rdma_adapter_reset(adapter);
    } else if (adapter->firmware_state != MLX5_DISABLED &&
               !adapter->unresponsive) {
        /* A new driver, such as a crash kernel's, whose forerunner vanished. */
        rdma_adapter_reset(adapter);
        rdma_set(segment, mlx5_segment.queue_page, queue_page);
        rdma_set(segment, mlx5_segment.interface, MLX5_INTERFACE_FULL);
    }
}

static void ring(Mlx5 *mlx5, uint32_t slots)
{
    const uint8_t *segment = mlx5->firmware->segment;

    rdma_trace_doorbell(&mlx5->adapter, "command", 0, slots);
    if (rdma_get(segment, mlx5_segment.interface) != MLX5_INTERFACE_FULL) {
        /* Not a broken rule: a driver learns of a reset only by polling. */
        rdma_report(&mlx5->adapter.host, RDMA_REPORT_REFUSED, RDMA_NO_QP,
                    "command slots 0x%x were rung, but the command queue has "
                    "had no address since the last reset",
                    slots);
        return;
    }
    mlx5_ring_commands(
        mlx5, rdma_get(segment, mlx5_segment.queue_page) << MELLANOX_PAGE_SHIFT,
        slots);
}

void mlx5_write_segment(Mlx5 *mlx5, hwaddr offset, uint64_t value,
                        unsigned size)
{
    for (; size >= WORD; size -= WORD, offset += WORD, value >>= 32) {
        if (offset == mlx5_segment.queue_page.offset) {
            stl_le_p(mlx5->firmware->segment + offset, value);
        } else if (offset == mlx5_segment.interface.offset) {
            choose_interface(mlx5, value);
        } else if (offset == mlx5_segment.doorbell.offset) {
            ring(mlx5, bswap32(value));
        }
    }
}

void mlx5_fail(RdmaAdapter *adapter)
{
    RdmaFirmwareVersion version = adapter->firmware_version;
    uint8_t *segment = mlx5_of(adapter)->firmware->segment;

    adapter->unresponsive = true;
    rdma_set(segment, mlx5_segment.health_version,
             (uint32_t)version.major << HEALTH_MAJOR_SHIFT |
                 (uint32_t)version.minor << HEALTH_MINOR_SHIFT | version.patch);
    rdma_set(segment, mlx5_segment.health_device, adapter->model->device_id);
    rdma_set(segment, mlx5_segment.health_syndrome, FIRMWARE_INTERNAL_ERROR);
    rdma_set(segment, mlx5_segment.wants_reset, true);
}
