/*
 * Raw packet QPs, and the frames that tests send through them.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef VERBS_RAW_H
#define VERBS_RAW_H

#include <net/ethernet.h>

#include "device.h"

enum {
    RAW_DEPTH = 8,
    RAW_PORT = 7471,
    RAW_PAYLOAD = 101,
};

/* A frame is UDP over IPv4 without a tag, unless these say otherwise. */
typedef enum Shape {
    SHAPE_TCP = 1 << 0,
    SHAPE_IPV6 = 1 << 1,
    SHAPE_TAGGED = 1 << 2,
    SHAPE_COUNT = 1 << 3,
} Shape;

typedef struct Frame {
    uint8_t data[ETH_FRAME_LEN];
    size_t size;
    unsigned shape;
    size_t network;
    size_t transport;
} Frame;

typedef enum RawInterface {
    RAW_CLASSIC,
    RAW_EXTENDED_POLL,
    RAW_EXTENDED_POST,
} RawInterface;

typedef struct Raw {
    struct ibv_cq *cq;
    struct ibv_cq_ex *extended_cq;
    struct ibv_qp *qp;
    struct ibv_qp_ex *extended_qp;
    struct ibv_mr *mr;
    /* RAW_DEPTH slots to receive in, then one to send from. */
    uint8_t slots[RAW_DEPTH + 1][ETH_FRAME_LEN];
} Raw;

/* No interface has this address, so only a rule can bring a frame in. */
extern const uint8_t raw_target[ETH_ALEN];

/* For the target and that port, with right checksums. */
Frame frame_new(unsigned shape, uint16_t port);
/* Writes @value in place of each checksum that the frame has. */
Frame frame_with_checksums(Frame frame, uint16_t value);

/* Ready to send, with its receives posted. */
Raw *raw_new(RawInterface interface);
/* A normal rule takes frames for the target, and UDP for @port unless 0. */
struct ibv_flow *raw_steer(Raw *raw, enum ibv_flow_attr_type type,
                           uint16_t priority, uint16_t port);
/* Returns 0 or an errno value. */
int raw_post(Raw *raw, Frame frame, unsigned flags);
void raw_send(Raw *raw, Frame frame, unsigned flags);
/* The next frame must be this one. Returns whether it has IP_CSUM_OK. */
bool raw_expect(Raw *raw, Frame frame);

#endif
