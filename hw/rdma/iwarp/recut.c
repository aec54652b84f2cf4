/*
 * Re-cutting the stream, as a software TCP or a middlebox does: an FPDU's head
 * joins the segment before it, and its tail waits for the next FPDU's head.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hw/rdma/iwarp/internal.h"

/* The same for the same stream. MPA's length field stays in one piece. */
static uint32_t choose_head(const IwarpSegment *fpdu, uint32_t most)
{
    uint32_t crc =
        rdma_get(fpdu->data + fpdu->size - MPA_CRC_SIZE, mpa_trailer.crc);

    if (fpdu->size <= most && crc % 2) {
        return fpdu->size;
    }
    most = MIN(most, fpdu->size - 1);
    return MPA_LENGTH_SIZE + crc / 2 % (most - MPA_LENGTH_SIZE + 1);
}

static void move_head(IwarpSegment *from, IwarpSegment *to, uint32_t size)
{
    memcpy(to->data + to->size, from->data, size);
    to->size += size;
    from->size -= size;
    memmove(from->data, from->data + size, from->size);
}

static void recut(IwarpQp *iw, IwarpSegment *fpdu)
{
    IwarpSender *sender = &iw->sender;
    IwarpSegment *before = sender->count ? sender->newest : NULL;
    uint32_t room =
        before && before->open ? iw->connection.mss - before->size : 0;

    if (room >= MPA_LENGTH_SIZE) {
        move_head(fpdu, before, choose_head(fpdu, room));
        sender->assigned = iwarp_segment_end(before);
    } else {
        before = iwarp_segment_new(iw->transport);
        move_head(fpdu, before, choose_head(fpdu, fpdu->size - 1));
        iwarp_tcp_queue(iw, before);
    }
    if (fpdu->size) {
        fpdu->open = true;
        iwarp_tcp_queue(iw, fpdu);
    } else {
        iwarp_segment_free(iw->transport, fpdu);
    }
}

void iwarp_queue_fpdu(IwarpQp *iw, IwarpSegment *fpdu)
{
    IwarpTransport *transport = iw->transport;

    if (transport->judge && iw->link == transport->wire &&
        transport->judge(transport->judge_opaque, iw->qp,
                         iw->sender.assigned)) {
        recut(iw, fpdu);
    } else {
        iwarp_tcp_queue(iw, fpdu);
    }
}

void iwarp_set_recut_judge(IwarpTransport *transport, IwarpRecutJudge *judge,
                           void *opaque)
{
    transport->judge = judge;
    transport->judge_opaque = opaque;
}
