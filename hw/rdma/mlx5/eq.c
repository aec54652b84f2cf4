/*
 * Event queues, the interrupts that they raise, and the engine's events.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/pci/msix.h"
#include "hw/rdma/mlx5/core.h"

enum {
    QUEUE_TYPE_QP,
    QUEUE_TYPE_RQ,
    QUEUE_TYPE_SQ,
};

struct Mlx5Eq {
    Mlx5Object object;
    RdmaBuffer buffer;
    uint32_t size;
    uint32_t produced;
    uint32_t consumed;
    bool armed;
    uint8_t context[mlx5_eq_size];
};

uint32_t mlx5_eq_uar(const Mlx5Eq *eq)
{
    return rdma_get(eq->context, mlx5_eq.uar);
}

static void interrupt_if_due(Mlx5 *mlx5, Mlx5Eq *eq)
{
    if (eq->armed && eq->produced != eq->consumed) {
        eq->armed = false;
        /* INTx is not modelled: Linux does not probe without MSI-X. */
        if (msix_enabled(PCI_DEVICE(&mlx5->adapter))) {
            rdma_adapter_interrupt(&mlx5->adapter,
                                   rdma_get(eq->context, mlx5_eq.vector));
        }
    }
}

void mlx5_update_eq(Mlx5 *mlx5, Mlx5Eq *eq, const uint8_t *doorbell, bool arm)
{
    eq->consumed = mellanox_widen_consumed(
        eq->produced, rdma_get(doorbell, mlx5_eq_doorbell.consumed));
    eq->armed |= arm;
    interrupt_if_due(mlx5, eq);
}

void mlx5_post_to_eq(Mlx5 *mlx5, Mlx5Eq *eq, const RdmaLayout *layout,
                     uint8_t *eqe)
{
    RdmaAdapter *adapter = &mlx5->adapter;
    uint64_t offset = (uint64_t)(eq->produced & (eq->size - 1)) * mlx5_eqe_size;
    unsigned type = rdma_get(eqe, mlx5_eqe.type);

    if (mlx5->adapter.unresponsive) {
        return;
    }
    rdma_set(eqe, mlx5_eqe.owner, !!(eq->produced & eq->size));
    if (eq->produced - eq->consumed >= eq->size &&
        !rdma_get(eq->context, mlx5_eq.ignore_overrun)) {
        rdma_set(eq->context, mlx5_eq.ring_status, MELLANOX_OVERFLOWED);
        rdma_report_rule(&adapter->host, RDMA_RULE_QUEUE_OVERRUN, RDMA_NO_QP,
                         "EQ 0x%x is full at %u entries, and loses an event "
                         "of type 0x%x",
                         eq->object.number, eq->size, type);
    } else if (!rdma_buffer_publish(&adapter->engine, &eq->buffer, offset, eqe,
                                    mlx5_eqe_size)) {
        rdma_set(eq->context, mlx5_eq.ring_status, MELLANOX_WRITE_FAILED);
        rdma_report(&adapter->host, RDMA_REPORT_ERROR, RDMA_NO_QP,
                    "EQ 0x%x cannot be written, and loses an event of type "
                    "0x%x",
                    eq->object.number, type);
    } else {
        eq->produced++;
        rdma_trace_entry(adapter, eq->object.number, layout, eqe);
        interrupt_if_due(mlx5, eq);
    }
}

static gboolean subscribes(void *number, void *eq, void *type)
{
    return extract64(rdma_get(((Mlx5Eq *)eq)->context, mlx5_eq.events),
                     GPOINTER_TO_INT(type), 1);
}

Mlx5Eq *mlx5_subscriber(Mlx5 *mlx5, unsigned type)
{
    return g_hash_table_find(mlx5->tables[MLX5_EQ].objects, subscribes,
                             GUINT_TO_POINTER(type));
}

bool mlx5_post_event(Mlx5 *mlx5, const RdmaLayout *layout, uint8_t *eqe)
{
    Mlx5Eq *eq = mlx5_subscriber(mlx5, rdma_get(eqe, mlx5_eqe.type));

    if (eq) {
        mlx5_post_to_eq(mlx5, eq, layout, eqe);
    }
    return eq;
}

static unsigned notify_queue(Mlx5 *mlx5, RdmaEvent event, uint32_t number)
{
    Mlx5Queue *queue = mlx5_lookup_queue(mlx5, number);

    if (queue->ops->notice) {
        queue->ops->notice(queue, event);
    }
    return queue->object.kind == MLX5_RQ   ? QUEUE_TYPE_RQ
           : queue->object.kind == MLX5_SQ ? QUEUE_TYPE_SQ
                                           : QUEUE_TYPE_QP;
}

void mlx5_raise_event(RdmaEngine *engine, RdmaEvent event, uint32_t number)
{
    Mlx5 *mlx5 = mlx5_of_engine(engine);
    const MellanoxEventCode *code = &mellanox_event_codes[event];
    uint8_t eqe[mlx5_eqe_size] = {};

    rdma_set(eqe, mlx5_eqe.type, code->type);
    if (code->type == MELLANOX_EVENT_CQ_ERROR) {
        rdma_set(eqe, mlx5_cq_error_eqe.cqn, number);
        rdma_set(eqe, mlx5_cq_error_eqe.syndrome, code->syndrome);
        mlx5_post_event(mlx5, &mlx5_cq_error_eqe_layout, eqe);
        return;
    }
    if (event != RDMA_EVENT_SRQ_LIMIT && event != RDMA_EVENT_SRQ_ERROR) {
        rdma_set(eqe, mlx5_queue_eqe.queue_type,
                 notify_queue(mlx5, event, number));
    }
    rdma_set(eqe, mlx5_queue_eqe.number, number);
    mlx5_post_event(mlx5, &mlx5_queue_eqe_layout, eqe);
}

static void free_eq(Mlx5 *mlx5, void *eq)
{
    mlx5_buffer_free(mlx5, &((Mlx5Eq *)eq)->buffer);
}

static void create_eq(RdmaAdapter *adapter, RdmaCall *call)
{
    static const Mlx5BufferFormat format = { &mlx5_eq.log_page_size,
                                             &mlx5_eq.page_offset,
                                             mlx5_eq_size };
    Mlx5 *mlx5 = mlx5_of(adapter);
    Mlx5Eq *eq;

    if (!rdma_call_check_field(adapter, call, mlx5_eq.log_size, 0,
                               MLX5_LOG_MAX_RING_SIZE) ||
        !rdma_call_check_field(adapter, call, mlx5_eq.vector, 0,
                               MLX5_VECTORS - 1)) {
        return;
    }
    eq = mlx5_create(mlx5, call, MLX5_EQ, sizeof(*eq));
    if (!eq) {
        return;
    }
    eq->object.destroy = free_eq;
    eq->size = BIT(rdma_get(call->input, mlx5_eq.log_size));
    memcpy(eq->context + MLX5_HEADER_SIZE, call->input + MLX5_HEADER_SIZE,
           mlx5_eq_size - MLX5_HEADER_SIZE);
    if (!mlx5_use(mlx5, call, eq, MLX5_UAR, mlx5_eq_uar(eq)) ||
        !mlx5_buffer_load(mlx5, call, &eq->buffer, &format,
                          (uint64_t)eq->size * mlx5_eqe_size)) {
        mlx5_destroy(mlx5, eq);
    }
}

static void destroy_eq(RdmaAdapter *adapter, RdmaCall *call)
{
    mlx5_destroy_named(mlx5_of(adapter), call, MLX5_EQ);
}

static void query_eq(RdmaAdapter *adapter, RdmaCall *call)
{
    const Mlx5Eq *eq =
        mlx5_require(mlx5_of(adapter), call, MLX5_EQ, mlx5_number(call));

    if (eq) {
        memcpy(call->output, eq->context, sizeof(eq->context));
        rdma_set(call->output, mlx5_eq.arming,
                 eq->armed ? MLX5_ARMED : MLX5_FIRED);
        rdma_set(call->output, mlx5_eq.consumed, eq->consumed);
        rdma_set(call->output, mlx5_eq.produced, eq->produced);
    }
}

static void gen_eqe(RdmaAdapter *adapter, RdmaCall *call)
{
    Mlx5 *mlx5 = mlx5_of(adapter);
    Mlx5Eq *eq = mlx5_require(mlx5, call, MLX5_EQ, mlx5_number(call));
    uint8_t eqe[mlx5_eqe_size];

    if (eq) {
        rdma_get_bytes(call->input, mlx5_generated.eqe, eqe);
        mlx5_post_to_eq(mlx5, eq, &mlx5_eqe_layout, eqe);
    }
}

const RdmaCommand mlx5_eq_commands[] = {
    { MLX5_COMMAND(CREATE_EQ, create_eq), .input = &mlx5_eq_layout,
      .output = &mlx5_created_layout },
    { MLX5_COMMAND(DESTROY_EQ, destroy_eq) },
    { MLX5_COMMAND(QUERY_EQ, query_eq), .output = &mlx5_eq_layout },
    { MLX5_COMMAND(GEN_EQE, gen_eqe), .input = &mlx5_generated_layout },
    {},
};
