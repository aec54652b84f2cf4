/*
 * User-mode registration (UMR): the WQE that registers, binds and invalidates.
 * It is kept whole, as its request's inline data, until its turn comes.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mlx5/rdma.h"
#include "hw/rdma/transport.h"

#define KEY(name) mlx5_key_context.name
#define PARAMETER(parameter, name)                                             \
    { (MellanoxParameter)MLX5_UMR_##parameter, &KEY(name) }

#define HEAD_SIZE (mlx5_umr_size + mlx5_key_context_size)

static const MellanoxQpField parameters[] = {
    PARAMETER(LENGTH, length),
    PARAMETER(LENGTH, all_addresses),
    PARAMETER(PAGE_SHIFT, page_shift),
    PARAMETER(START, start),
    PARAMETER(PD, pd),
    PARAMETER(REMOTE_INVALIDATION, remote_invalidation),
    PARAMETER(TAG, tag),
    PARAMETER(QPN, qpn),
    PARAMETER(LOCAL_READ, local_read),
    PARAMETER(LOCAL_WRITE, local_write),
    PARAMETER(REMOTE_READ, remote_read),
    PARAMETER(REMOTE_WRITE, remote_write),
    PARAMETER(REMOTE_ATOMIC, remote_atomic),
    PARAMETER(SMALL_FENCE, small_fence),
    PARAMETER(FREE, free),
    {},
};

static uint64_t unknown_parameters(uint64_t mask)
{
    for (const MellanoxQpField *known = parameters; known->field; known++) {
        mask &= ~BIT_ULL(known->parameter);
    }
    return mask;
}

static bool sets(const uint8_t *umr, Mlx5KeyParameter parameter)
{
    return rdma_get(umr, mlx5_umr.mask) & BIT_ULL(parameter);
}

static uint32_t translation_size(const uint8_t *umr)
{
    return rdma_get(umr, mlx5_umr.octowords) * MLX5_OCTOWORD;
}

/* The name in traces, which also decides what the request waits for. */
static RdmaOpcode classify(const uint8_t *umr, const uint8_t *context)
{
    if (sets(umr, MLX5_UMR_FREE) && rdma_get(context, KEY(free))) {
        return RDMA_OP_INVALIDATE;
    }
    return sets(umr, MLX5_UMR_LENGTH) && !sets(umr, MLX5_UMR_PAGE_SHIFT)
               ? RDMA_OP_BIND
               : RDMA_OP_REGISTER;
}

static bool check_translations(MellanoxWqe *wqe, const uint8_t *umr)
{
    size_t given = wqe->end - wqe->next;

    if (given && !rdma_get(umr, mlx5_umr.is_inline)) {
        given = rdma_get(wqe->next, mellanox_data.byte_count);
    }
    return translation_size(umr) <= given ||
           mellanox_wqe_reject(wqe,
                               "announces %u bytes of translations and has %zu",
                               translation_size(umr), given);
}

bool mlx5_take_umr(MellanoxWqe *wqe)
{
    RdmaSendRequest *request = wqe->request;
    const uint8_t *umr = mellanox_wqe_take(wqe, &mlx5_umr_layout);
    const uint8_t *context =
        umr ? mellanox_wqe_take(wqe, &mlx5_key_context_layout) : NULL;
    uint64_t unknown;

    request->opcode = RDMA_OP_REGISTER;
    if (!context || !check_translations(wqe, umr)) {
        return false;
    }
    unknown = unknown_parameters(rdma_get(umr, mlx5_umr.mask));
    if (unknown) {
        return mellanox_wqe_reject(
            wqe, "changes fields 0x%" PRIx64 ", which keys here do not have",
            unknown);
    }
    request->opcode = classify(umr, context);
    request->change = (RdmaKeyChange){
        .key = request->immediate,
        .start = rdma_get(context, KEY(start)),
        .length = rdma_get(context, KEY(length)),
    };
    request->inline_size = wqe->end - umr;
    memcpy(request->inline_data, umr, request->inline_size);
    return true;
}

/* Page addresses and PDs are the kernel's business. */
static const char *check_authority(const RdmaQp *qp, const Mlx5Key *key,
                                   const uint8_t *umr)
{
    if (!rdma_get(key->context, KEY(changeable))) {
        return "it was created without the right to be changed";
    }
    if (qp->type == RDMA_QP_LOCAL) {
        return NULL;
    }
    if (key->base.pd != qp->pd) {
        return "it belongs to another PD";
    }
    if (sets(umr, MLX5_UMR_PD)) {
        return "only the UMR QP may move a key to another PD";
    }
    return key->base.kind == RDMA_KEY_INDIRECT ||
                   rdma_get(mlx5_qp_of(qp)->context, mlx5_qp.fast_registration)
               ? NULL
               : "the QP may change only indirect keys";
}

static const char *check_conditions(const RdmaQp *qp, const RdmaKey *key,
                                    const uint8_t *umr)
{
    if (rdma_get(umr, mlx5_umr.needs_free) && !key->free) {
        return "it is still valid";
    }
    if (rdma_get(umr, mlx5_umr.needs_valid) && key->free) {
        return "it is free";
    }
    if (rdma_get(umr, mlx5_umr.needs_qpn) && key->qpn != qp->number) {
        return "it is not bound to this QP";
    }
    return NULL;
}

static const char *change(Mlx5 *mlx5, Mlx5Key *key, const uint8_t *umr,
                          const uint8_t *translations)
{
    uint64_t first = rdma_get(umr, mlx5_umr.offset_high) << 16 |
                     rdma_get(umr, mlx5_umr.offset);
    uint8_t context[mlx5_key_context_size];
    const char *obstacle;

    memcpy(context, key->context, sizeof(context));
    /* A peer may have invalidated it. */
    rdma_set(context, KEY(free), key->base.free);
    mellanox_copy_parameters(context, umr + mlx5_umr_size, parameters,
                             rdma_get(umr, mlx5_umr.mask));
    obstacle =
        mlx5_key_check(mlx5, context)
            ?: mlx5_key_translate(
                   mlx5, key, rdma_get(umr, mlx5_umr.has_offset) ? first : 0,
                   rdma_get(umr, mlx5_umr.octowords), translations);
    if (!obstacle) {
        memcpy(key->context, context, sizeof(context));
        mlx5_key_apply(key);
    }
    return obstacle;
}

static bool read_translations(RdmaQp *qp, const uint8_t *pointer, void *list,
                              uint32_t size)
{
    const Mlx5Key *source = mlx5_lookup(mlx5_of_engine(qp->engine), MLX5_MKEY,
                                        rdma_get(pointer, mellanox_data.key) >>
                                            MELLANOX_KEY_INDEX_SHIFT);
    RdmaMemoryRequest request = {
        .what = "a UMR's read",
        .qp = qp,
        /* The UMR QP has no PD: Linux 5.10 names one that is not the key's. */
        .pd = source && qp->type == RDMA_QP_LOCAL ? source->base.pd : qp->pd,
        .access = RDMA_LOCAL_READ,
        .range = { rdma_get(pointer, mellanox_data.address), size,
                   rdma_get(pointer, mellanox_data.key) },
    };
    RdmaSpan span;

    return rdma_memory_check(&request, &span) &&
           rdma_span_read(&span, list, size);
}

void mlx5_execute_umr(RdmaQp *qp, RdmaSend *send)
{
    Mlx5 *mlx5 = mlx5_of_engine(qp->engine);
    uint32_t value = send->request.change.key;
    Mlx5Key *key =
        mlx5_lookup(mlx5, MLX5_MKEY, value >> MELLANOX_KEY_INDEX_SHIFT);
    const uint8_t *umr = send->request.inline_data;
    uint32_t size = translation_size(umr);
    g_autofree uint8_t *list = NULL;
    const char *obstacle = !key ? "it does not exist"
                                : check_authority(qp, key, umr)
                                      ?: check_conditions(qp, &key->base, umr);

    if (!obstacle && size && !rdma_get(umr, mlx5_umr.is_inline)) {
        list = g_malloc(size);
        if (!read_translations(qp, umr + HEAD_SIZE, list, size)) {
            send->request.status = RDMA_LOCAL_PROTECTION_ERROR;
            return;
        }
    }
    obstacle = obstacle ?: change(mlx5, key, umr, list ?: umr + HEAD_SIZE);
    if (obstacle) {
        rdma_send_fail(qp, send, RDMA_BIND_ERROR, "of key 0x%x failed: %s",
                       value, obstacle);
    } else {
        /* The pieces after those that it wrote were summed again. */
        send->length = MAX(size, key->base.piece_count * MLX5_OCTOWORD);
    }
}
