/*
 * Memory keys, and the requests that register, bind and invalidate them.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hw/rdma/verbs/internal.h"

#define MIN_PAGE_SHIFT 9
#define MAX_PAGE_SHIFT 63

static void *key_index(const RdmaEngine *engine, uint32_t value)
{
    return GUINT_TO_POINTER(value & engine->key_index_mask);
}

RdmaKey *rdma_key_find(RdmaEngine *engine, uint32_t value)
{
    if (!engine->last_key || engine->last_key->value != value) {
        engine->last_key =
            g_hash_table_lookup(engine->keys, key_index(engine, value));
    }
    return engine->last_key;
}

bool rdma_key_add(RdmaEngine *engine, RdmaKey *key)
{
    if (rdma_key_find(engine, key->value)) {
        return false;
    }
    g_queue_init(&key->windows);
    key->binding = (GList){ .data = key };
    key->region = NULL;
    rdma_buffer_activate(engine, &key->buffer);
    g_hash_table_insert(engine->keys, key_index(engine, key->value), key);
    return true;
}

static void make_free(RdmaKey *key)
{
    if (key->region) {
        g_queue_unlink(&key->region->windows, &key->binding);
        key->region = NULL;
    }
    key->free = true;
}

void rdma_key_remove(RdmaEngine *engine, RdmaKey *key)
{
    if (key->region) {
        make_free(key);
    }
    while (key->windows.head) {
        make_free(key->windows.head->data);
    }
    engine->last_key = NULL;
    g_hash_table_remove(engine->keys, key_index(engine, key->value));
}

/* Each of the next functions returns NULL, or what stands in the way. */

static const char *check_owner(const RdmaKey *key, uint32_t pd)
{
    if (!key) {
        return "it does not exist";
    }
    return key->pd == pd ? NULL : "it belongs to another PD";
}

static const char *invalidate(RdmaQp *qp, RdmaKey *key, uint32_t value)
{
    if (!key->registrable && !key->binds_to_qp) {
        return "it is neither a fast-registration region nor a type 2 window";
    }
    if (key->irrevocable) {
        return "it was created without the right to be invalidated";
    }
    if (key->free) {
        return NULL;
    }
    if (key->value != value) {
        return "its tag is out of date";
    }
    if (key->windows.length) {
        return "windows are bound to it";
    }
    if (key->binds_to_qp && key->qpn != qp->number) {
        return "it is bound to another QP";
    }
    make_free(key);
    return NULL;
}

static void apply(RdmaKey *key, const RdmaKeyChange *change)
{
    key->value = change->key;
    key->access = change->access;
    key->start = change->start;
    key->length = change->length;
    key->free = false;
}

static const char *register_pages(RdmaQp *qp, RdmaKey *key,
                                  const RdmaKeyChange *change)
{
    RdmaEngine *engine = qp->engine;
    uint64_t page_mask;
    uint64_t end;

    if (!qp->privileged) {
        return "the QP may not register memory";
    }
    if (!key->registrable || key->kind != RDMA_KEY_PAGED) {
        return "it is not a fast-registration region";
    }
    if (!key->free) {
        return "it is still valid";
    }
    if (key->local_only && change->access & RDMA_REMOTE_ACCESS) {
        return "it was created without the right to grant remote access";
    }
    if (change->page_shift < MIN_PAGE_SHIFT ||
        change->page_shift > MAX_PAGE_SHIFT) {
        return "the page size is out of range";
    }
    page_mask = (UINT64_C(1) << change->page_shift) - 1;
    if (!g_uint64_checked_add(&end, change->start & page_mask,
                              change->length) ||
        !engine->front->load_pages(engine, key, change,
                                   (end >> change->page_shift) +
                                       !!(end & page_mask))) {
        return "the page list is too long or unreadable";
    }
    apply(key, change);
    key->buffer.page_shift = change->page_shift;
    key->buffer.offset = change->start & page_mask;
    rdma_buffer_activate(engine, &key->buffer);
    return NULL;
}

static const char *check_region(const RdmaKey *region, uint32_t pd,
                                const RdmaKeyChange *change)
{
    if (!region || region->value != change->region_key || region->free ||
        region->kind == RDMA_KEY_WINDOW || region->pd != pd) {
        return "the region's key is not valid in this PD";
    }
    if (!(region->access & RDMA_WINDOW_BIND)) {
        return "the region does not allow windows";
    }
    if (change->access & (RDMA_REMOTE_WRITE | RDMA_REMOTE_ATOMIC) &&
        !(region->access & RDMA_LOCAL_WRITE)) {
        return "the window is writable and the region is not";
    }
    if (change->start < region->start || change->length > region->length ||
        change->start - region->start > region->length - change->length) {
        return "the window reaches outside the region";
    }
    return NULL;
}

static const char *bind_window(RdmaQp *qp, RdmaKey *key,
                               const RdmaKeyChange *change)
{
    RdmaKey *region = rdma_key_find(qp->engine, change->region_key);
    const char *obstacle;

    if (key->kind != RDMA_KEY_WINDOW || key->binds_to_qp != change->to_qp) {
        return "it is not a window of that type";
    }
    if (key->binds_to_qp && !key->free) {
        return "it is still bound";
    }
    if (!key->binds_to_qp && !change->length) {
        make_free(key);
        key->value = change->key;
        return NULL;
    }
    obstacle = check_region(region, qp->pd, change);
    if (obstacle) {
        return obstacle;
    }
    make_free(key);
    apply(key, change);
    if (change->zero_based) {
        key->start = 0;
    }
    key->region = region;
    key->region_start = change->start;
    key->qpn = qp->number;
    g_queue_push_tail_link(&region->windows, &key->binding);
    return NULL;
}

bool rdma_key_invalidate(RdmaQp *qp, uint32_t pd, uint32_t value)
{
    RdmaKey *key = rdma_key_find(qp->engine, value);
    const char *obstacle = check_owner(key, pd) ?: invalidate(qp, key, value);

    if (obstacle) {
        rdma_report(qp->engine->host, RDMA_REPORT_ERROR, qp->number,
                    "key 0x%x cannot be invalidated: %s", value, obstacle);
    }
    return !obstacle;
}

static void change_key(RdmaQp *qp, RdmaSend *send)
{
    const RdmaKeyChange *change = &send->request.change;
    RdmaKey *key = rdma_key_find(qp->engine, change->key);
    const char *obstacle = check_owner(key, qp->pd);

    if (!obstacle) {
        obstacle = send->request.opcode == RDMA_OP_BIND
                       ? bind_window(qp, key, change)
                       : register_pages(qp, key, change);
    }
    if (obstacle) {
        rdma_send_fail(qp, send, RDMA_BIND_ERROR,
                       "of key 0x%x to %" PRIu64 " bytes at 0x%" PRIx64
                       " failed: %s",
                       change->key, change->length, change->start, obstacle);
    }
}

void rdma_send_execute_local(RdmaQp *qp, RdmaSend *send)
{
    RdmaSendRequest *request = &send->request;

    if (request->opcode != RDMA_OP_NOP && qp->engine->front->change_key) {
        qp->engine->front->change_key(qp, send);
    } else if (request->opcode == RDMA_OP_INVALIDATE) {
        if (!rdma_key_invalidate(qp, qp->pd, request->immediate)) {
            request->status = RDMA_BIND_ERROR;
        }
    } else if (request->opcode != RDMA_OP_NOP) {
        change_key(qp, send);
    }
}
