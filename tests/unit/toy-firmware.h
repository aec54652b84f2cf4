/*
 * A firmware's tables, for testing what works from tables alone.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef TESTS_TOY_FIRMWARE_H
#define TESTS_TOY_FIRMWARE_H

#include "hw/rdma/decode.h"

#define TOY_ARGUMENT_FIELDS(F)                                                 \
    F(number, RDMA_BE32(0, 23, 0))                                             \
    F(mode, RDMA_BE32(0, 31, 28))
RDMA_LAYOUT(toy_arguments, 4, TOY_ARGUMENT_FIELDS);

#define TOY_CONTEXT_FIELDS(F)                                                  \
    F(size, RDMA_LE16(0, 11, 4))                                               \
    F(mode, RDMA_U8(2, 1, 0))                                                  \
    F(address, RDMA_BE64(8, 63, 0))                                            \
    F(text, RDMA_BYTES(16, 32))
RDMA_LAYOUT(toy_context, 48, TOY_CONTEXT_FIELDS);

enum {
    TOY_CREATE_QP = 1,
    TOY_QUERY_QP,
    TOY_CONFIGURE, /* has an output mailbox in mode 1 */
};

enum {
    TOY_INTERNAL = 1,
    TOY_FULL = 8,
};

extern const RdmaFirmware toy_firmware;

#endif
