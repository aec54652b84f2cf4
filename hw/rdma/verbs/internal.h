/*
 * What the verbs layer's files share.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_VERBS_INTERNAL_H
#define HW_RDMA_VERBS_INTERNAL_H

#include "hw/rdma/transport.h"

#define RDMA_OBSERVE(engine, hook, ...)                                        \
    do {                                                                       \
        if ((engine)->observer) {                                              \
            (engine)->observer->hook(__VA_ARGS__);                             \
        }                                                                      \
    } while (0)

#define RDMA_REMOTE_ACCESS                                                     \
    (RDMA_REMOTE_READ | RDMA_REMOTE_WRITE | RDMA_REMOTE_ATOMIC)

static inline void *rdma_table_find(GHashTable *table, uint32_t number)
{
    return g_hash_table_lookup(table, GUINT_TO_POINTER(number));
}

static inline const RdmaTransportOps *rdma_qp_transport(const RdmaQp *qp)
{
    return qp->type == RDMA_QP_RAW_PACKET ? qp->engine->raw_transport
                                          : qp->engine->transport->ops;
}

/* engine.c */
void rdma_engine_raise(RdmaEngine *engine, RdmaEvent event, uint32_t number);
void rdma_qp_unschedule(RdmaQp *qp);
/* Gives the QP a turn now; not from within the engine. */
void rdma_qp_run(RdmaQp *qp);

/* buffer.c */
struct RdmaPageCache *rdma_page_cache_new(void);

/* indirect.c */
bool rdma_indirect_copy(const RdmaSpan *span, RdmaAccess access, uint8_t *data,
                        size_t size);

/* key.c */
RdmaKey *rdma_key_find(RdmaEngine *engine, uint32_t value);

/* cq.c */
void rdma_cq_fail_users(RdmaTask *task);

/* srq.c */
/* Leaves its QPs to fail at their next receive. */
void rdma_srq_mark_failed(RdmaSrq *srq);

/* qp.c */
void rdma_qp_enter(RdmaQp *qp, RdmaQpState state);
void rdma_qp_check_drained(RdmaQp *qp);

/* send-queue.c */
void rdma_send_discard_all(RdmaQp *qp, bool flush);
/* False once the ring is empty. */
bool rdma_send_flush_one(RdmaQp *qp);

/* receive-queue.c */
void rdma_receive_release(RdmaQp *qp);
void rdma_receive_flush_held(RdmaQp *qp);
bool rdma_receive_flush_one(RdmaQp *qp);

/* memory.c */
bool rdma_sges_copy(RdmaMemoryRequest *request, const RdmaSge *sges,
                    uint64_t offset, void *data, uint32_t size);
uint64_t rdma_sges_length(const RdmaSge *sges, unsigned count);

#endif
