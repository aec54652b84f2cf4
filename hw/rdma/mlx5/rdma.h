/*
 * The RDMA half of the model: QPs, keys and shared receive queues.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_MLX5_RDMA_H
#define HW_RDMA_MLX5_RDMA_H

#include "hw/rdma/mlx5/contexts.h"
#include "hw/rdma/mlx5/queues.h"

#define MLX5_LOG_MAX_READS  4
#define MLX5_LOG_MAX_PIECES 16
#define MLX5_LOG_MAX_GROUPS 14
#define MLX5_GROUP_MEMBERS  240

typedef struct Mlx5Qp {
    Mlx5Rings rings;
    bool holds_port; /* it is the QP 0 that opened the port */
    uint8_t context[mlx5_qp_size];
} Mlx5Qp;

typedef struct Mlx5Key {
    Mlx5Object object;
    RdmaKey base; /* its buffer holds the translations, of either mode */
    uint8_t context[mlx5_key_context_size];
} Mlx5Key;

typedef struct Mlx5Srq {
    Mlx5Object object;
    MellanoxSrq list;
    uint8_t context[MLX5_CONTEXT_MESSAGE_SIZE];
} Mlx5Srq;

static inline Mlx5Qp *mlx5_qp_of(const RdmaQp *base)
{
    return container_of(mlx5_queue_of(base), Mlx5Qp, rings.queue);
}

/* rdma.c */
extern const Mlx5Part mlx5_rdma_part;
bool mlx5_has_atomics(Mlx5 *mlx5);

/* qp.c, transition.c */
extern const RdmaCommand mlx5_qp_commands[];
extern const RdmaCommand mlx5_transition_commands[];
/* Back to RESET. */
void mlx5_reset_qp(Mlx5 *mlx5, Mlx5Qp *qp);
/* Makes the alternate path of an mlx5_qp the primary one. */
void mlx5_migrate_context(uint8_t *context);

/* work.c */
extern const Mlx5QueueOps mlx5_qp_ops;

/* mkey.c */
extern const RdmaCommand mlx5_key_commands[];
/* Makes the engine's key what key->context says. */
void mlx5_key_apply(Mlx5Key *key);
/* Each returns NULL, or what stands in the way. */
const char *mlx5_key_check(Mlx5 *mlx5, const uint8_t *context);
/* @first and @count are in octowords. */
const char *mlx5_key_translate(Mlx5 *mlx5, Mlx5Key *key, uint64_t first,
                               uint32_t count, const uint8_t *translations);

/* umr.c */
bool mlx5_take_umr(MellanoxWqe *wqe);
void mlx5_execute_umr(RdmaQp *qp, struct RdmaSend *send);

/* srq.c */
extern const RdmaCommand mlx5_srq_commands[];

/* multicast.c */
extern const RdmaCommand mlx5_multicast_commands[];
unsigned mlx5_list_group(RdmaEngine *engine, unsigned port, const IbGid *gid,
                         RdmaGroupMember *members);

/* counters.c */
extern const RdmaCommand mlx5_counter_commands[];

#endif
