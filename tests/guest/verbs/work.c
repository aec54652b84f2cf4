/*
 * Posts work requests and checks their completions.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "work.h"

enum {
    /* Poll without pause only at first: the host may have few processors. */
    EAGER_POLLS = 200,
    POLL_MICROSECONDS = 200,
};

bool is_atomic(enum ibv_wr_opcode opcode)
{
    return opcode == IBV_WR_ATOMIC_CMP_AND_SWP ||
           opcode == IBV_WR_ATOMIC_FETCH_AND_ADD;
}

void require_atomics(void)
{
    require(device.attr.atomic_cap != IBV_ATOMIC_NONE, "atomics");
}

void post(Endpoint *endpoint, Work work)
{
    struct ibv_send_wr *refused;
    struct ibv_send_wr request = {
        .wr_id = (uintptr_t)work.buffer,
        .sg_list = work.buffer->pieces,
        .num_sge = work.buffer->piece_count,
        .opcode = work.opcode,
        .send_flags = work.flags | (work.unsignalled ? 0 : IBV_SEND_SIGNALED),
        .imm_data = htonl(work.immediate),
    };

    if (endpoint->transport == IBV_QPT_UD) {
        request.wr.ud.ah = endpoint->ah;
        request.wr.ud.remote_qpn = endpoint->peer.qpn;
        request.wr.ud.remote_qkey = endpoint->settings.qkey;
    } else if (is_atomic(work.opcode)) {
        request.wr.atomic.remote_addr = work.remote.address;
        request.wr.atomic.rkey = work.remote.key;
        request.wr.atomic.compare_add = work.compare_or_add;
        request.wr.atomic.swap = work.swap;
    } else {
        request.wr.rdma.remote_addr = work.remote.address;
        request.wr.rdma.rkey = work.remote.key;
    }
    CHECK_CALL(ibv_post_send(endpoint->qp, &request, &refused));
}

void post_receive(Endpoint *endpoint, Buffer *buffer)
{
    struct ibv_srq *srq = endpoint->settings.srq;
    struct ibv_recv_wr *refused;
    struct ibv_recv_wr request = {
        .wr_id = (uintptr_t)buffer,
        .sg_list = buffer->pieces,
        .num_sge = buffer->piece_count,
    };

    CHECK_CALL(srq ? ibv_post_srq_recv(srq, &request, &refused)
                   : ibv_post_recv(endpoint->qp, &request, &refused));
}

Buffer *post_message(Endpoint *endpoint, uint32_t seed)
{
    Buffer *buffer = buffer_new(SMALL, 1);

    buffer_fill(buffer, seed);
    post(endpoint, (Work){ .opcode = IBV_WR_SEND, .buffer = buffer });
    return buffer;
}

Buffer *post_room(Endpoint *endpoint)
{
    Buffer *buffer = buffer_new(endpoint_header_size(endpoint) + SMALL, 1);

    post_receive(endpoint, buffer);
    return buffer;
}

struct ibv_wc next_completion(struct ibv_cq *cq)
{
    double deadline = now_seconds() + PATIENCE_SECONDS;
    struct ibv_wc completion;

    for (int polls = 0;; polls++) {
        int count = ibv_poll_cq(cq, 1, &completion);

        CHECK(count >= 0);
        if (count) {
            return completion;
        }
        if (polls > EAGER_POLLS) {
            if (now_seconds() > deadline) {
                FAIL("no completion in %d s", PATIENCE_SECONDS);
            }
            usleep(POLL_MICROSECONDS);
        }
    }
}

struct ibv_wc expect_completion(struct ibv_cq *cq, const Buffer *buffer,
                                enum ibv_wc_status status)
{
    struct ibv_wc completion = next_completion(cq);

    if (completion.status != status) {
        FAIL("completion with '%s' (vendor error %#x), not '%s'",
             ibv_wc_status_str(completion.status), completion.vendor_err,
             ibv_wc_status_str(status));
    }
    CHECK_EQUAL(completion.wr_id, (uintptr_t)buffer);
    if (options.vendor_errors[status]) {
        CHECK_EQUAL(completion.vendor_err, options.vendor_errors[status]);
    }
    return completion;
}

struct ibv_wc expect_sent(Endpoint *endpoint, const Buffer *buffer)
{
    struct ibv_wc completion =
        expect_completion(endpoint->send_cq, buffer, IBV_WC_SUCCESS);

    CHECK_EQUAL(completion.qp_num, endpoint->qp->qp_num);
    return completion;
}

struct ibv_wc expect_received(Endpoint *endpoint, const Buffer *buffer,
                              uint32_t seed, uint32_t length)
{
    uint32_t header = endpoint_header_size(endpoint);
    struct ibv_wc completion =
        expect_completion(endpoint->receive_cq, buffer, IBV_WC_SUCCESS);

    CHECK_EQUAL(completion.opcode, IBV_WC_RECV);
    CHECK_EQUAL(completion.qp_num, endpoint->qp->qp_num);
    CHECK_EQUAL(completion.byte_len, header + length);
    buffer_check_part(buffer, seed, header, length);
    return completion;
}

void expect_no_completion(struct ibv_cq *cq)
{
    struct ibv_wc completion;

    settle();
    if (ibv_poll_cq(cq, 1, &completion) != 0) {
        FAIL("unexpected completion with '%s'",
             ibv_wc_status_str(completion.status));
    }
}

void pass_message(Endpoint *endpoint, bool sending, uint32_t seed)
{
    Buffer *buffer;

    if (sending) {
        peer_barrier();
        buffer = post_message(endpoint, seed);
        expect_sent(endpoint, buffer);
    } else {
        buffer = post_room(endpoint);
        peer_barrier();
        expect_received(endpoint, buffer, seed, SMALL);
    }
    buffer_free(buffer);
}
