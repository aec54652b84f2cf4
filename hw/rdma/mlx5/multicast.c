/*
 * Multicast groups. A QP that is in one cannot be destroyed.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mlx5/rdma.h"

QEMU_BUILD_BUG_ON(MLX5_GROUP_MEMBERS > RDMA_MAX_GROUP_MEMBERS);

/* The QPs of a group, or NULL if it has none. */
static GPtrArray *find_group(Mlx5 *mlx5, const void *gid)
{
    g_autoptr(GBytes) key = g_bytes_new_static(gid, sizeof(IbGid));

    return mlx5->state.groups ? g_hash_table_lookup(mlx5->state.groups, key)
                              : NULL;
}

unsigned mlx5_list_group(RdmaEngine *engine, unsigned port, const IbGid *gid,
                         RdmaGroupMember *members)
{
    const GPtrArray *group = find_group(mlx5_of_engine(engine), gid);
    unsigned count = group ? group->len : 0;

    for (unsigned i = 0; i < count; i++) {
        const Mlx5Qp *qp = group->pdata[i];

        members[i] = (RdmaGroupMember){
            .qpn = qp->rings.queue.base.number,
            .block_loopback = rdma_get(qp->context, mlx5_qp.block_loopback),
        };
    }
    return count;
}

static const uint8_t *gid_of(const RdmaCall *call)
{
    return call->input + mlx5_group.gid.offset;
}

/* NULL if there are too many. */
static GPtrArray *add_group(Mlx5 *mlx5, const uint8_t *gid)
{
    GPtrArray *group;

    if (!mlx5->state.groups) {
        mlx5->state.groups = g_hash_table_new_full(
            g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref,
            (GDestroyNotify)g_ptr_array_unref);
    }
    if (g_hash_table_size(mlx5->state.groups) == BIT(MLX5_LOG_MAX_GROUPS)) {
        return NULL;
    }
    group = g_ptr_array_new();
    g_hash_table_insert(mlx5->state.groups, g_bytes_new(gid, sizeof(IbGid)),
                        group);
    return group;
}

static void attach(RdmaAdapter *adapter, RdmaCall *call)
{
    Mlx5 *mlx5 = mlx5_of(adapter);
    Mlx5Queue *qp = mlx5_require(mlx5, call, MLX5_QP, mlx5_number(call));
    GPtrArray *group = find_group(mlx5, gid_of(call));

    if (!qp || (group && g_ptr_array_find(group, qp, NULL))) {
        return;
    }
    if (qp->base.type != RDMA_QP_UD) {
        rdma_call_refuse(adapter, call, MLX5_BAD_PARAM,
                         "%s QP 0x%x cannot join a group",
                         rdma_qp_type_name(qp->base.type), qp->base.number);
        return;
    }
    group = group ?: add_group(mlx5, gid_of(call));
    if (!group || group->len == MLX5_GROUP_MEMBERS) {
        rdma_call_refuse(adapter, call, MLX5_EXCEED_LIM,
                         "there is room for %lu groups of %u QPs",
                         BIT(MLX5_LOG_MAX_GROUPS), MLX5_GROUP_MEMBERS);
        return;
    }
    g_ptr_array_add(group, qp);
    qp->object.users++;
}

static void detach(RdmaAdapter *adapter, RdmaCall *call)
{
    Mlx5 *mlx5 = mlx5_of(adapter);
    Mlx5Queue *qp = mlx5_require(mlx5, call, MLX5_QP, mlx5_number(call));
    GPtrArray *group = find_group(mlx5, gid_of(call));
    g_autoptr(GBytes) key = g_bytes_new_static(gid_of(call), sizeof(IbGid));

    if (!qp) {
        return;
    }
    if (!group || !g_ptr_array_remove(group, qp)) {
        rdma_call_refuse(adapter, call, MLX5_BAD_PARAM,
                         "QP 0x%x is not in that group", qp->base.number);
        return;
    }
    qp->object.users--;
    if (!group->len) {
        g_hash_table_remove(mlx5->state.groups, key);
    }
}

const RdmaCommand mlx5_multicast_commands[] = {
    { MLX5_COMMAND(ATTACH_TO_MCG, attach), .input = &mlx5_group_layout },
    { MLX5_COMMAND(DETACH_FROM_MCG, detach), .input = &mlx5_group_layout },
    {},
};
