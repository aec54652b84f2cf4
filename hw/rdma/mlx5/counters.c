/*
 * Q counters: sets of transport counts, each shared by the queues that name it.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mlx5/rdma.h"

#define COUNT(name) (&mlx5_counts.name)

struct Mlx5QCounter {
    Mlx5Object object;
    /* What is missing from the sum of the engine's counts for its queues. */
    uint8_t balance[mlx5_counts_size];
};

static const RdmaField *const send_errors[RDMA_STATUS_COUNT] = {
    [RDMA_LOCAL_LENGTH_ERROR] = COUNT(send_length_errors),
    [RDMA_LOCAL_OPERATION_ERROR] = COUNT(send_operation_errors),
    [RDMA_LOCAL_PROTECTION_ERROR] = COUNT(send_protection_errors),
    [RDMA_FLUSHED] = COUNT(send_flushes),
    [RDMA_BIND_ERROR] = COUNT(bind_errors),
    [RDMA_BAD_RESPONSE] = COUNT(bad_responses),
    [RDMA_REMOTE_INVALID_REQUEST] = COUNT(invalid_requests_sent),
    [RDMA_REMOTE_ACCESS_ERROR] = COUNT(access_errors_sent),
    [RDMA_REMOTE_OPERATION_ERROR] = COUNT(remote_operation_errors),
    [RDMA_RETRY_EXCEEDED] = COUNT(retries_exceeded),
    [RDMA_RNR_RETRY_EXCEEDED] = COUNT(rnr_retries_exceeded),
};

static const RdmaField *const receive_errors[RDMA_STATUS_COUNT] = {
    [RDMA_LOCAL_LENGTH_ERROR] = COUNT(receive_length_errors),
    [RDMA_LOCAL_OPERATION_ERROR] = COUNT(receive_operation_errors),
    [RDMA_LOCAL_PROTECTION_ERROR] = COUNT(receive_protection_errors),
    [RDMA_FLUSHED] = COUNT(receive_flushes),
};

static const RdmaField *const events[RDMA_EVENT_COUNT] = {
    [RDMA_EVENT_QP_REQUEST_ERROR] = COUNT(invalid_requests_received),
    [RDMA_EVENT_QP_ACCESS_ERROR] = COUNT(access_errors_received),
};

static void add(uint8_t *counts, const RdmaField *field, uint64_t amount)
{
    rdma_set(counts, *field, rdma_get(counts, *field) + amount);
}

static void increment(Mlx5Queue *queue, const RdmaField *field)
{
    if (queue->counter && field) {
        add(queue->counter->balance, field, 1);
    }
}

void mlx5_count_error(Mlx5Queue *queue, const RdmaCompletion *completion)
{
    bool receive = completion->flags & RDMA_RECEIVE;

    increment(queue, receive ? COUNT(receive_errors) : COUNT(send_errors));
    increment(queue,
              (receive ? receive_errors : send_errors)[completion->status]);
}

void mlx5_count_event(Mlx5Queue *queue, RdmaEvent event)
{
    increment(queue, events[event]);
}

static void add_queue(uint8_t *counts, const Mlx5Queue *queue, int sign)
{
    const RdmaQpCounters *own = &queue->base.counters;

    add(counts, COUNT(writes), sign * own->writes);
    add(counts, COUNT(reads), sign * own->reads);
    add(counts, COUNT(atomics), sign * own->atomics);
    add(counts, COUNT(out_of_buffer), sign * own->without_receive);
    add(counts, COUNT(out_of_sequence), sign * own->out_of_sequence);
    add(counts, COUNT(duplicates), sign * own->duplicates);
    add(counts, COUNT(rnr_naks), sign * own->rnr_naks);
    add(counts, COUNT(sequence_naks), sign * own->sequence_naks);
    add(counts, COUNT(implied_naks), sign * own->missing_responses);
    add(counts, COUNT(ack_timeouts), sign * own->ack_timeouts);
}

void mlx5_unbind_counter(Mlx5Queue *queue)
{
    if (queue->counter) {
        add_queue(queue->counter->balance, queue, 1);
        queue->counter = NULL;
    }
}

bool mlx5_bind_counter(Mlx5 *mlx5, RdmaCall *call, Mlx5Queue *queue,
                       unsigned number)
{
    Mlx5QCounter *counter =
        number ? mlx5_require(mlx5, call, MLX5_Q_COUNTER, number) : NULL;

    if (number && !counter) {
        return false;
    }
    mlx5_unbind_counter(queue);
    queue->counter = counter;
    if (counter) {
        add_queue(counter->balance, queue, -1);
    }
    return true;
}

static GSList *list_queues(Mlx5 *mlx5, const Mlx5QCounter *counter)
{
    GSList *queues = NULL;
    GHashTableIter iterator;
    gpointer qp;

    g_hash_table_iter_init(&iterator, mlx5->adapter.engine.qps);
    while (g_hash_table_iter_next(&iterator, NULL, &qp)) {
        if (mlx5_queue_of(qp)->counter == counter) {
            queues = g_slist_prepend(queues, mlx5_queue_of(qp));
        }
    }
    return queues;
}

/* Linux frees a counter that QPs outside RTS still name. */
static void free_counter(Mlx5 *mlx5, void *counter)
{
    g_slist_free_full(list_queues(mlx5, counter),
                      (GDestroyNotify)mlx5_unbind_counter);
}

static void alloc_q_counter(RdmaAdapter *adapter, RdmaCall *call)
{
    Mlx5QCounter *counter =
        mlx5_create(mlx5_of(adapter), call, MLX5_Q_COUNTER, sizeof(*counter));

    if (counter) {
        counter->object.destroy = free_counter;
    }
}

static void dealloc_q_counter(RdmaAdapter *adapter, RdmaCall *call)
{
    mlx5_destroy_named(mlx5_of(adapter), call, MLX5_Q_COUNTER);
}

static void query_q_counter(RdmaAdapter *adapter, RdmaCall *call)
{
    Mlx5 *mlx5 = mlx5_of(adapter);
    Mlx5QCounter *counter =
        mlx5_require(mlx5, call, MLX5_Q_COUNTER,
                     rdma_get(call->input, mlx5_counter_query.counter));
    bool clear = rdma_get(call->input, mlx5_counter_query.clear);
    g_autoptr(GSList) queues = NULL;

    if (!counter) {
        return;
    }
    queues = list_queues(mlx5, counter);
    memcpy(call->output, counter->balance, sizeof(counter->balance));
    if (clear) {
        memset(counter->balance, 0, sizeof(counter->balance));
    }
    for (const GSList *link = queues; link; link = link->next) {
        add_queue(call->output, link->data, 1);
        if (clear) {
            add_queue(counter->balance, link->data, -1);
        }
    }
}

const RdmaCommand mlx5_counter_commands[] = {
    { MLX5_COMMAND(ALLOC_Q_COUNTER, alloc_q_counter),
      .output = &mlx5_created_layout },
    { MLX5_COMMAND(DEALLOC_Q_COUNTER, dealloc_q_counter) },
    { MLX5_COMMAND(QUERY_Q_COUNTER, query_q_counter),
      .input = &mlx5_counter_query_layout, .output = &mlx5_counts_layout },
    {},
};
