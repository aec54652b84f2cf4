/*
 * Posting work requests and checking their completions.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef VERBS_WORK_H
#define VERBS_WORK_H

#include "endpoint.h"

enum {
    /* The size of a message whose size does not matter. */
    SMALL = 100,
};

typedef struct Work {
    enum ibv_wr_opcode opcode;
    Buffer *buffer; /* whose address is the request's id */
    RemoteBuffer remote;
    int flags;
    bool unsignalled;
    uint32_t immediate;
    uint64_t compare_or_add;
    uint64_t swap;
} Work;

void post(Endpoint *endpoint, Work work);
void post_receive(Endpoint *endpoint, Buffer *buffer);

/* Each posts a new small buffer, and returns it. */
Buffer *post_message(Endpoint *endpoint, uint32_t seed);
Buffer *post_room(Endpoint *endpoint);

struct ibv_wc next_completion(struct ibv_cq *cq);
/* Waits for the next completion, which must be @buffer's and have @status. */
struct ibv_wc expect_completion(struct ibv_cq *cq, const Buffer *buffer,
                                enum ibv_wc_status status);
struct ibv_wc expect_sent(Endpoint *endpoint, const Buffer *buffer);
/* Also checks that @buffer got @length bytes of the pattern, and no more. */
struct ibv_wc expect_received(Endpoint *endpoint, const Buffer *buffer,
                              uint32_t seed, uint32_t length);
void expect_no_completion(struct ibv_cq *cq);

/* Moves one checked message to the peer if @sending, or else from it. */
void pass_message(Endpoint *endpoint, bool sending, uint32_t seed);

bool is_atomic(enum ibv_wr_opcode opcode);
void require_atomics(void);

#endif
