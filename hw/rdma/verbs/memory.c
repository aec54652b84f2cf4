/*
 * Protection checks, and access to the memory that passes them.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hw/rdma/verbs/internal.h"

static const char *access_name(RdmaAccess access)
{
    switch (access) {
    case RDMA_LOCAL_READ:
        return "local read";
    case RDMA_LOCAL_WRITE:
        return "local write";
    case RDMA_REMOTE_READ:
        return "remote read";
    case RDMA_REMOTE_WRITE:
        return "remote write";
    case RDMA_REMOTE_ATOMIC:
        return "remote atomic";
    case RDMA_WINDOW_BIND:
        return "window bind";
    }
    g_assert_not_reached();
}

static const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

static RdmaEngine *engine_of(const RdmaMemoryRequest *request)
{
    return request->qp ? request->qp->engine : request->engine;
}

static uint32_t qpn_of(const RdmaMemoryRequest *request)
{
    return request->qp ? request->qp->number : RDMA_NO_QP;
}

G_GNUC_PRINTF(3, 4)
static bool deny(const RdmaMemoryRequest *request, RdmaDenial denial,
                 const char *format, ...)
{
    va_list arguments;

    if (request->qp) {
        request->qp->denial = denial;
        request->qp->denied_access = request->access;
    }
    va_start(arguments, format);
    rdma_vreport(engine_of(request)->host, RDMA_REPORT_ERROR, qpn_of(request),
                 format, arguments, "%s of %u byte%s at 0x%" PRIx64 " ",
                 request->what, request->range.length,
                 plural(request->range.length), request->range.address);
    va_end(arguments);
    return false;
}

static const char *kind_name(const RdmaKey *key)
{
    return key->kind == RDMA_KEY_WINDOW ? "window" : "region";
}

static bool check_rights(const RdmaMemoryRequest *request, const RdmaKey *key)
{
    if (key->free) {
        return deny(request, RDMA_DENIED_KEY,
                    "uses %s 0x%x, which is invalidated or unbound",
                    kind_name(key), key->value);
    }
    if (key->pd != request->pd) {
        return deny(request, RDMA_DENIED_PD,
                    "uses %s 0x%x of PD 0x%x from PD 0x%x", kind_name(key),
                    key->value, key->pd, request->pd);
    }
    if (!(key->access & request->access) ||
        (key->kind == RDMA_KEY_WINDOW &&
         !(request->access & RDMA_REMOTE_ACCESS))) {
        return deny(request, RDMA_DENIED_RIGHT,
                    "needs the %s right, which %s 0x%x lacks",
                    access_name(request->access), kind_name(key), key->value);
    }
    if (key->binds_to_qp && key->qpn != qpn_of(request)) {
        return deny(request, RDMA_DENIED_PD,
                    "uses window 0x%x, which is bound to QP 0x%x", key->value,
                    key->qpn);
    }
    return true;
}

static bool check_range(const RdmaMemoryRequest *request, const RdmaKey *key)
{
    const RdmaSge *range = &request->range;
    uint64_t offset = range->address - key->start;
    uint64_t excess;

    if (range->address < key->start) {
        excess = key->start - range->address;
        return deny(request, RDMA_DENIED_RANGE,
                    "starts %" PRIu64 " byte%s before %s 0x%x", excess,
                    plural(excess), kind_name(key), key->value);
    }
    if (offset > key->length || range->length > key->length - offset) {
        excess = offset + range->length - key->length;
        return deny(request, RDMA_DENIED_RANGE,
                    "ends %" PRIu64 " byte%s past %s 0x%x", excess,
                    plural(excess), kind_name(key), key->value);
    }
    return true;
}

bool rdma_memory_check(const RdmaMemoryRequest *request, RdmaSpan *span)
{
    RdmaEngine *engine = engine_of(request);
    uint64_t address = request->range.address;
    uint32_t value = request->range.key;
    const RdmaKey *key;

    *span = (RdmaSpan){ .engine = engine, .offset = address };
    if (value && value == engine->reserved_key && request->qp &&
        request->qp->privileged &&
        (request->access & (RDMA_LOCAL_READ | RDMA_LOCAL_WRITE))) {
        return true;
    }
    key = rdma_key_find(engine, value);
    if (!key) {
        return deny(request, RDMA_DENIED_KEY,
                    "uses key 0x%x, which does not exist", value);
    }
    if (key->value != value) {
        return deny(request, RDMA_DENIED_KEY,
                    "uses key 0x%x, but that %s's key is 0x%x", value,
                    kind_name(key), key->value);
    }
    if (!check_rights(request, key) || !check_range(request, key)) {
        return false;
    }
    if (key->kind == RDMA_KEY_WINDOW) {
        if (!key->region) {
            return deny(request, RDMA_DENIED_KEY,
                        "uses window 0x%x, which is unbound", value);
        }
        address += key->region_start - key->start;
        key = key->region;
    }
    span->offset = address;
    if (key->kind == RDMA_KEY_PAGED) {
        span->buffer = &key->buffer;
        span->offset -= key->start;
    } else if (key->kind == RDMA_KEY_INDIRECT) {
        span->indirect = key;
        span->qp = request->qp;
        span->offset -= key->start;
    }
    return true;
}

bool rdma_span_read(const RdmaSpan *span, void *data, size_t size)
{
    RdmaHost *host = span->engine->host;

    if (span->indirect) {
        return rdma_indirect_copy(span, RDMA_LOCAL_READ, data, size);
    }
    return span->buffer ? rdma_buffer_read(span->engine, span->buffer,
                                           span->offset, data, size)
                        : host->ops->dma_read(host, span->offset, data, size);
}

bool rdma_span_write(const RdmaSpan *span, const void *data, size_t size)
{
    RdmaHost *host = span->engine->host;

    if (span->indirect) {
        return rdma_indirect_copy(span, RDMA_LOCAL_WRITE, (void *)data, size);
    }
    return span->buffer ? rdma_buffer_write(span->engine, span->buffer,
                                            span->offset, data, size)
                        : host->ops->dma_write(host, span->offset, data, size);
}

bool rdma_span_publish(const RdmaSpan *span, const void *data, size_t size)
{
    RdmaSpan last = *span;

    if (size > 1 && !rdma_span_write(span, data, size - 1)) {
        return false;
    }
    __atomic_thread_fence(__ATOMIC_RELEASE);
    last.offset += size - 1;
    return !size || rdma_span_write(&last, (const uint8_t *)data + size - 1, 1);
}

static uint64_t atomic_result(RdmaOpcode opcode, const IbAtomic *operands,
                              uint64_t old)
{
    uint64_t mask = operands->swap_mask;
    uint64_t operand = operands->swap_add;

    if (opcode == RDMA_OP_FETCH_ADD) {
        /* No carry leaves a field's top bit. */
        return ((old & ~mask) + (operand & ~mask)) ^ ((old ^ operand) & mask);
    }
    if ((old ^ operands->compare) & operands->compare_mask) {
        return old;
    }
    return (old & ~mask) | (operand & mask);
}

bool rdma_span_atomic(const RdmaSpan *span, RdmaOpcode opcode,
                      const IbAtomic *operands, uint64_t *original)
{
    uint64_t word;

    if (!rdma_span_read(span, &word, sizeof(word))) {
        return false;
    }
    *original = GUINT64_FROM_LE(word);
    word = GUINT64_TO_LE(atomic_result(opcode, operands, *original));
    return word == GUINT64_TO_LE(*original) ||
           rdma_span_write(span, &word, sizeof(word));
}

uint64_t rdma_sges_length(const RdmaSge *sges, unsigned count)
{
    uint64_t length = 0;

    for (unsigned i = 0; i < count; i++) {
        length += sges[i].length;
    }
    return length;
}

/* The caller has checked that the list is long enough. */
bool rdma_sges_copy(RdmaMemoryRequest *request, const RdmaSge *sges,
                    uint64_t offset, void *data, uint32_t size)
{
    for (uint8_t *next = data; size; sges++) {
        uint32_t piece;
        RdmaSpan span;

        if (offset >= sges->length) {
            offset -= sges->length;
            continue;
        }
        piece = MIN(size, sges->length - offset);
        request->range = (RdmaSge){ sges->address + offset, piece, sges->key };
        if (!rdma_memory_check(request, &span) ||
            !(request->access == RDMA_LOCAL_READ
                  ? rdma_span_read(&span, next, piece)
                  : rdma_span_write(&span, next, piece))) {
            return false;
        }
        next += piece;
        size -= piece;
        offset = 0;
    }
    return true;
}
