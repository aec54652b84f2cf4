/*
 * What the parts of the model contribute: commands, registers, capabilities
 * and the engine's callbacks.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mlx5/core.h"
#include "hw/rdma/mlx5/ethernet.h"
#include "hw/rdma/mlx5/rdma.h"

const RdmaCommand *const mlx5_command_tables[] = {
    mlx5_firmware_commands,
    mlx5_capability_commands,
    mlx5_page_commands,
    mlx5_register_commands,
    mlx5_eq_commands,
    mlx5_cq_commands,
    mlx5_port_commands,
    mlx5_roce_commands,
    /* QPs and keys */
    mlx5_key_commands,
    mlx5_qp_commands,
    mlx5_transition_commands,
    mlx5_srq_commands,
    mlx5_multicast_commands,
    mlx5_counter_commands,

    /* Ethernet */
    mlx5_vport_commands,
    mlx5_vport_counter_commands,
    mlx5_raw_queue_commands,
    mlx5_interface_commands,
    mlx5_flow_commands,
    mlx5_flow_entry_commands,
    mlx5_flow_counter_commands,
    NULL,
};

const Mlx5Register *const mlx5_register_tables[] = {
    mlx5_common_registers,
    mlx5_ethernet_registers,
    mlx5_counter_registers,
    NULL,
};

const RdmaLayout *const mlx5_capability_layouts[MLX5_PAGE_COUNT] = {
    [MLX5_PAGE_GENERAL] = &mlx5_general_caps_layout,
    [MLX5_PAGE_OFFLOADS] = &mlx5_offload_caps_layout,
    [MLX5_PAGE_FLOW_TABLE] = &mlx5_flow_caps_layout,
    [MLX5_PAGE_ATOMIC] = &mlx5_atomic_caps_layout,
    [MLX5_PAGE_ROCE] = &mlx5_roce_caps_layout,
};

const Mlx5Part *const mlx5_parts[] = {
    &mlx5_core_part,
    &mlx5_port_part,
    &mlx5_roce_part,
    /* QPs and keys */
    &mlx5_rdma_part,

    /* Ethernet */
    &mlx5_vport_part,
    &mlx5_flow_part,
    NULL,
};

static RdmaFetch fetch_send(RdmaQp *qp, RdmaSendRequest *request)
{
    Mlx5Queue *queue = mlx5_queue_of(qp);

    return queue->ops->fetch_send ? queue->ops->fetch_send(queue, request)
                                  : RDMA_EMPTY;
}

static RdmaFetch fetch_receive(RdmaQp *qp, RdmaReceiveRequest *request)
{
    Mlx5Queue *queue = mlx5_queue_of(qp);

    return queue->ops->fetch_receive ? queue->ops->fetch_receive(queue, request)
                                     : RDMA_EMPTY;
}

static const RdmaFrontOps front = {
    .fetch_send = fetch_send,
    .fetch_receive = fetch_receive,
    .fetch_shared = mellanox_fetch_shared,
    .count_shared = mellanox_count_shared,
    .change_key = mlx5_execute_umr,
    .list_group = mlx5_list_group,
    .write_completion = mlx5_write_completion,
    .count_consumed = mlx5_count_consumed,
    .notify = mlx5_notify,
    .raise_event = mlx5_raise_event,
};

void mlx5_set_class_hooks(RdmaAdapterClass *class)
{
    class->front = &front;
    class->list_flows = mlx5_list_flows;
    class->steer_frame = mlx5_steer_frame;
}
