/*
 * Checksums and large sends for IP over InfiniBand, by the Ethernet offloads.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/frame.h"
#include "hw/rdma/transport.h"
#include "net/eth.h"

#define IPOIB_FIELDS(F)                                                        \
    F(type, RDMA_BE16(0, 15, 0))                                               \
    F(reserved, RDMA_BE16(2, 15, 0))
RDMA_LAYOUT(ipoib, 4, IPOIB_FIELDS);

/* A datagram this far into a frame has its IP header where a frame does. */
#define HEADROOM (rdma_ethernet_size - ipoib_size)

static bool carries_ip(const uint8_t *datagram, size_t size)
{
    unsigned type = size >= ipoib_size ? rdma_get(datagram, ipoib.type) : 0;

    return type == ETH_P_IP || type == ETH_P_IPV6;
}

/* The frame's type goes over the reserved field, which is returned. */
static uint16_t disguise_as_frame(uint8_t *frame)
{
    uint16_t reserved = rdma_get(frame + HEADROOM, ipoib.reserved);

    memset(frame, 0, HEADROOM);
    rdma_set(frame, rdma_ethernet.type, rdma_get(frame + HEADROOM, ipoib.type));
    return reserved;
}

/* False if a large send cannot be cut. Anything else may lack IP headers. */
static bool apply(uint8_t *frame, uint32_t size, RdmaOffloads offloads,
                  uint32_t offset, bool last)
{
    bool good = true;
    uint16_t reserved;

    if (!carries_ip(frame + HEADROOM, size)) {
        return !offloads.header_size;
    }
    reserved = disguise_as_frame(frame);
    if (offloads.header_size) {
        offloads.header_size += HEADROOM;
        good = offloads.header_size >= rdma_ethernet_size &&
               rdma_frame_make_segment(frame, HEADROOM + size, &offloads,
                                       offset, last);
    } else {
        rdma_frame_add_checksums(frame, HEADROOM + size, &offloads);
    }
    rdma_set(frame + HEADROOM, ipoib.reserved, reserved);
    return good;
}

static bool build(RdmaQp *qp, RdmaSend *send, uint32_t offset, void *payload,
                  uint32_t size)
{
    uint32_t headers = send->request.offloads.header_size;
    uint8_t frame[HEADROOM + IB_MAX_PACKET];
    uint8_t *datagram = frame + HEADROOM;

    if (!rdma_send_gather(qp, send, 0, datagram, headers) ||
        !rdma_send_gather(qp, send, headers + offset, datagram + headers,
                          size - headers)) {
        return false;
    }
    if (!apply(frame, size, send->request.offloads, offset,
               offset + size == send->length)) {
        rdma_send_fail(qp, send, RDMA_LOCAL_OPERATION_ERROR,
                       "is a large send, but its first %u bytes are not the "
                       "headers of TCP over IPoIB",
                       headers);
        return false;
    }
    memcpy(payload, datagram, size);
    return true;
}

static void complete(RdmaQp *qp, const RdmaCompletion *completion,
                     const void *payload, uint32_t size)
{
    RdmaCompletion classified = *completion;
    uint8_t copy[HEADROOM + IB_MAX_PACKET];
    RdmaFrame frame;

    if (size <= IB_MAX_PACKET && carries_ip(payload, size)) {
        memcpy(copy + HEADROOM, payload, size);
        disguise_as_frame(copy);
        rdma_frame_parse(&frame, copy, HEADROOM + size);
        rdma_frame_verify(&frame);
        classified.frame = &frame;
    }
    rdma_receive_complete(qp, &classified);
}

const RdmaDatagramOffloads rdma_ipoib_offloads = { build, complete };
