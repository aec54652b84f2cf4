/*
 * Memory behind indirect keys, which are lists of pieces of other keys.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hw/rdma/verbs/internal.h"

/* The piece that holds the byte at @offset, or NULL. */
static const RdmaKeyPiece *find_piece(const RdmaKey *key, uint64_t offset)
{
    uint32_t low = 0;
    uint32_t high = key->piece_count;

    while (low < high) {
        uint32_t middle = low + (high - low) / 2;

        if (key->pieces[middle].end <= offset) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low < key->piece_count ? &key->pieces[low] : NULL;
}

static bool deny(const RdmaSpan *span, const char *why)
{
    rdma_report(span->engine->host, RDMA_REPORT_ERROR,
                span->qp ? span->qp->number : RDMA_NO_QP,
                "indirect key 0x%x %s", span->indirect->value, why);
    return false;
}

/* The outer key grants the remote rights; the inner ones need only local. */
bool rdma_indirect_copy(const RdmaSpan *span, RdmaAccess access, uint8_t *data,
                        size_t size)
{
    RdmaMemoryRequest request = {
        .what = "an indirect access",
        .qp = span->qp,
        .pd = span->indirect->pd,
        .access = access,
        .engine = span->engine,
    };

    if (span->depth == RDMA_MAX_INDIRECTION) {
        return deny(span, "lies behind too many others");
    }
    for (uint64_t offset = span->offset; size;) {
        const RdmaKeyPiece *piece = find_piece(span->indirect, offset);
        RdmaSge *range = &request.range;
        RdmaSpan inner;

        if (!piece) {
            return deny(span, "is longer than its pieces");
        }
        *range = piece->range;
        range->address += range->length - (piece->end - offset);
        range->length = MIN(size, piece->end - offset);
        if (!rdma_memory_check(&request, &inner)) {
            return false;
        }
        inner.depth = span->depth + 1;
        if (access == RDMA_LOCAL_READ
                ? !rdma_span_read(&inner, data, range->length)
                : !rdma_span_write(&inner, data, range->length)) {
            return false;
        }
        offset += range->length;
        data += range->length;
        size -= range->length;
    }
    return true;
}
