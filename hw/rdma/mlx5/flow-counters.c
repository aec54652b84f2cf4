/*
 * Flow counters, which entries of flow tables add to.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mlx5/ethernet.h"

#define ALLOCATION_FIELDS(F) F(bulk, RDMA_BE32(0x0c, 12, 0))
RDMA_LAYOUT(mlx5_counter_allocation, MLX5_HEADER_SIZE, ALLOCATION_FIELDS);

#define QUERY_FIELDS(F)                                                        \
    F(clear, RDMA_BE32(0x18, 31, 31))                                          \
    F(count, RDMA_BE32(0x18, 15, 0))                                           \
    F(first, RDMA_BE32(0x1c, 31, 0))
RDMA_LAYOUT(mlx5_flow_counter_query, 0x20, QUERY_FIELDS);

/* The first of those that were asked for. */
#define REPLY_FIELDS(F) F(frames, MLX5_BODY64(0x00)) F(bytes, MLX5_BODY64(0x08))
RDMA_LAYOUT(mlx5_flow_counts, 0x20, REPLY_FIELDS);

static void allocate(RdmaAdapter *adapter, RdmaCall *call)
{
    Mlx5 *mlx5 = mlx5_of(adapter);

    if (mlx5_require_ethernet(mlx5, call) &&
        rdma_call_check_field(adapter, call, mlx5_counter_allocation.bulk, 0,
                              0)) {
        mlx5_create(mlx5, call, MLX5_FLOW_COUNTER, sizeof(Mlx5FlowCounter));
    }
}

static void deallocate(RdmaAdapter *adapter, RdmaCall *call)
{
    mlx5_destroy_named(mlx5_of(adapter), call, MLX5_FLOW_COUNTER);
}

/* A count of 0 asks for one counter. A range may have gaps. */
static void query(RdmaAdapter *adapter, RdmaCall *call)
{
    Mlx5 *mlx5 = mlx5_of(adapter);
    uint32_t first = rdma_get(call->input, mlx5_flow_counter_query.first);
    size_t count = rdma_get(call->input, mlx5_flow_counter_query.count);

    if (!rdma_call_check_field(adapter, call, mlx5_flow_counter_query.count, 0,
                               BIT(MLX5_LOG_COUNTER_BULK)) ||
        (!count && !mlx5_require(mlx5, call, MLX5_FLOW_COUNTER, first))) {
        return;
    }
    for (size_t i = 0; i < MAX(count, 1); i++) {
        Mlx5FlowCounter *counter =
            mlx5_lookup(mlx5, MLX5_FLOW_COUNTER, first + i);

        if (!counter) {
            continue;
        }
        mlx5_put_count(call->output + MLX5_HEADER_SIZE + i * MLX5_COUNT_SIZE,
                       counter->count);
        if (rdma_get(call->input, mlx5_flow_counter_query.clear)) {
            counter->count = (RdmaFrameCount){};
        }
    }
}

const RdmaCommand mlx5_flow_counter_commands[] = {
    { MLX5_COMMAND(ALLOC_FLOW_COUNTER, allocate),
      .input = &mlx5_counter_allocation_layout,
      .output = &mlx5_created_layout },
    { MLX5_COMMAND(DEALLOC_FLOW_COUNTER, deallocate) },
    { MLX5_COMMAND(QUERY_FLOW_COUNTER, query),
      .input = &mlx5_flow_counter_query_layout,
      .output = &mlx5_flow_counts_layout },
    {},
};
