/*
 * ACCESS_REG, and the registers that are not Ethernet's.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mlx5/core.h"

static IbPort *port_of(Mlx5 *mlx5, RdmaCall *call)
{
    return mlx5_require_infiniband(mlx5, call,
                                   rdma_get(call->input, mlx5_pcap.local_port));
}

static void read_pcap(Mlx5 *mlx5, RdmaCall *call)
{
    const IbPort *port = port_of(mlx5, call);

    if (port) {
        rdma_set(call->output, mlx5_pcap.local_port, port->number);
        rdma_set(call->output, mlx5_pcap.capability_mask,
                 port->capability_mask);
    }
}

static void write_pcap(Mlx5 *mlx5, RdmaCall *call)
{
    IbPort *port = port_of(mlx5, call);

    if (port) {
        ib_port_set_capabilities(
            port, rdma_get(call->input, mlx5_pcap.capability_mask));
    }
}

static void read_description(Mlx5 *mlx5, RdmaCall *call)
{
    rdma_set_bytes(call->output, mlx5_node_description.description,
                   ib_node_description(mlx5->adapter.node));
}

static void write_description(Mlx5 *mlx5, RdmaCall *call)
{
    ib_node_set_description(mlx5->adapter.node,
                            (const char *)call->input +
                                mlx5_node_description.description.offset);
}

/* The engine's atomics work on little-endian words, which is what 0 says. */
static void read_endianness(Mlx5 *mlx5, RdmaCall *call)
{
    rdma_set(call->output, mlx5_endianness.big_endian, false);
}

static void write_endianness(Mlx5 *mlx5, RdmaCall *call)
{
    rdma_call_check_field(&mlx5->adapter, call, mlx5_endianness.big_endian, 0,
                          0);
}

const Mlx5Register mlx5_common_registers[] = {
    { MLX5_PCAP, "PCAP", &mlx5_pcap_layout, read_pcap, write_pcap },
    { MLX5_NODE_DESCRIPTION, "NODE_DESC", &mlx5_node_description_layout,
      read_description, write_description },
    { MLX5_HOST_ENDIANNESS, "HOST_ENDIANNESS", &mlx5_endianness_layout,
      read_endianness, write_endianness },
    {},
};

static const Mlx5Register *register_of(const RdmaCall *call)
{
    for (const Mlx5Register *const *table = mlx5_register_tables; *table;
         table++) {
        for (const Mlx5Register *row = *table; row->name; row++) {
            if (row->id == mlx5_number(call)) {
                return row;
            }
        }
    }
    return NULL;
}

static void choose_layouts(RdmaCall *call)
{
    const Mlx5Register *row = register_of(call);

    call->input_layout = call->output_layout = row ? row->layout : NULL;
}

static void access_reg(RdmaAdapter *adapter, RdmaCall *call)
{
    const Mlx5Register *row = register_of(call);
    bool writes = mlx5_op_mod(call) == MLX5_WRITE_REGISTER;

    if (!rdma_call_check_range(adapter, call, "op_mod", mlx5_op_mod(call),
                               MLX5_WRITE_REGISTER, MLX5_READ_REGISTER)) {
        return;
    }
    if (!row) {
        rdma_call_refuse(adapter, call, MLX5_BAD_PARAM,
                         "register 0x%x is not implemented", mlx5_number(call));
        return;
    }
    if (!(writes ? row->write : row->read)) {
        rdma_call_refuse(adapter, call, MLX5_BAD_PARAM,
                         "register %s cannot be %s", row->name,
                         writes ? "written" : "read");
        return;
    }
    if (writes) {
        row->write(mlx5_of(adapter), call);
    }
    if (!call->status && row->read) {
        row->read(mlx5_of(adapter), call);
    }
}

const RdmaCommand mlx5_register_commands[] = {
    { MLX5_COMMAND_IF(ACCESS_REG, access_reg, MLX5_IF_STARTED),
      .choose_layouts = choose_layouts },
    {},
};
