/*
 * The registers of an Ethernet port: MTU, state, speed and pause frames.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mlx5/ethernet.h"

/* These count the header, a tag and the FCS. */
#define MIN_MTU     (RDMA_FRAME_MIN_SIZE + RDMA_FCS_SIZE)
#define DEFAULT_MTU 1522
#define MAX_MTU     10000

#define PROTOCOL_ETHERNET (1 << 2)
#define SPEED_100G_CR4    (1 << 20)

void mlx5_open_ethernet_port(Mlx5Ethernet *ethernet)
{
    ethernet->port->max_frame = DEFAULT_MTU - RDMA_FCS_SIZE;
    ethernet->port->max_large_send = BIT(MLX5_LOG_MAX_LSO);
    ethernet->sends_pause = ethernet->obeys_pause = true;
}

Mlx5Ethernet *mlx5_require_local_port(Mlx5 *mlx5, RdmaCall *call)
{
    rdma_set(call->output, mlx5_pmtu.local_port, MLX5_PORT);
    return rdma_call_check_field(&mlx5->adapter, call, mlx5_pmtu.local_port,
                                 MLX5_PORT, MLX5_PORT)
               ? mlx5_require_ethernet(mlx5, call)
               : NULL;
}

static void read_pmtu(Mlx5 *mlx5, RdmaCall *call)
{
    const Mlx5Ethernet *ethernet = mlx5_require_local_port(mlx5, call);

    if (ethernet) {
        size_t mtu = ethernet->port->max_frame + RDMA_FCS_SIZE;

        rdma_set(call->output, mlx5_pmtu.max_mtu, MAX_MTU);
        rdma_set(call->output, mlx5_pmtu.admin_mtu, mtu);
        rdma_set(call->output, mlx5_pmtu.oper_mtu, mtu);
    }
}

static void write_pmtu(Mlx5 *mlx5, RdmaCall *call)
{
    const Mlx5Ethernet *ethernet = mlx5_require_local_port(mlx5, call);

    if (ethernet &&
        rdma_call_check_field(&mlx5->adapter, call, mlx5_pmtu.admin_mtu,
                              MIN_MTU, MAX_MTU)) {
        ethernet->port->max_frame =
            rdma_get(call->input, mlx5_pmtu.admin_mtu) - RDMA_FCS_SIZE;
    }
}

static void read_paos(Mlx5 *mlx5, RdmaCall *call)
{
    const Mlx5Ethernet *ethernet = mlx5_require_local_port(mlx5, call);

    if (ethernet) {
        rdma_set(call->output, mlx5_paos.admin_status,
                 ethernet->admin_up ? MLX5_ADMIN_UP : MLX5_ADMIN_DOWN);
        rdma_set(call->output, mlx5_paos.oper_status,
                 ethernet->port->roce.up ? MLX5_ADMIN_UP : MLX5_ADMIN_DOWN);
    }
}

static void write_paos(Mlx5 *mlx5, RdmaCall *call)
{
    Mlx5Ethernet *ethernet = mlx5_require_local_port(mlx5, call);

    if (ethernet && rdma_get(call->input, mlx5_paos.set_admin_status) &&
        rdma_call_check_field(&mlx5->adapter, call, mlx5_paos.admin_status,
                              MLX5_ADMIN_UP, MLX5_ADMIN_DOWN)) {
        ethernet->admin_up =
            rdma_get(call->input, mlx5_paos.admin_status) == MLX5_ADMIN_UP;
        rdma_adapter_set_port_open(&mlx5->adapter, MLX5_PORT,
                                   ethernet->admin_up);
    }
}

static void read_ptys(Mlx5 *mlx5, RdmaCall *call)
{
    const Mlx5Ethernet *ethernet = mlx5_require_local_port(mlx5, call);

    if (ethernet &&
        rdma_call_check_field(&mlx5->adapter, call, mlx5_ptys.protocol,
                              PROTOCOL_ETHERNET, PROTOCOL_ETHERNET)) {
        rdma_set(call->output, mlx5_ptys.protocol, PROTOCOL_ETHERNET);
        rdma_set(call->output, mlx5_ptys.supported, SPEED_100G_CR4);
        rdma_set(call->output, mlx5_ptys.allowed, SPEED_100G_CR4);
        rdma_set(call->output, mlx5_ptys.active,
                 ethernet->port->roce.up ? SPEED_100G_CR4 : 0);
    }
}

/* There is one speed to choose from. */
static void write_ptys(Mlx5 *mlx5, RdmaCall *call)
{
    if (!mlx5_require_local_port(mlx5, call)) {
        return;
    }
    rdma_call_check_field(&mlx5->adapter, call, mlx5_ptys.allowed,
                          SPEED_100G_CR4, SPEED_100G_CR4);
}

static void read_pfcc(Mlx5 *mlx5, RdmaCall *call)
{
    const Mlx5Ethernet *ethernet = mlx5_require_local_port(mlx5, call);

    if (ethernet) {
        rdma_set(call->output, mlx5_pfcc.sends_pause, ethernet->sends_pause);
        rdma_set(call->output, mlx5_pfcc.obeys_pause, ethernet->obeys_pause);
    }
}

static void write_pfcc(Mlx5 *mlx5, RdmaCall *call)
{
    Mlx5Ethernet *ethernet = mlx5_require_local_port(mlx5, call);

    if (ethernet &&
        rdma_call_check_field(&mlx5->adapter, call,
                              mlx5_pfcc.sends_priority_pause, 0, 0) &&
        rdma_call_check_field(&mlx5->adapter, call,
                              mlx5_pfcc.obeys_priority_pause, 0, 0)) {
        ethernet->sends_pause = rdma_get(call->input, mlx5_pfcc.sends_pause);
        ethernet->obeys_pause = rdma_get(call->input, mlx5_pfcc.obeys_pause);
    }
}

const Mlx5Register mlx5_ethernet_registers[] = {
    { MLX5_PMTU, "PMTU", &mlx5_pmtu_layout, read_pmtu, write_pmtu },
    { MLX5_PTYS, "PTYS", &mlx5_ptys_layout, read_ptys, write_ptys },
    { MLX5_PAOS, "PAOS", &mlx5_paos_layout, read_paos, write_paos },
    { MLX5_PFCC, "PFCC", &mlx5_pfcc_layout, read_pfcc, write_pfcc },
    {},
};
