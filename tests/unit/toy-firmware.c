/*
 * A firmware's tables, for testing what works from tables alone.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "toy-firmware.h"

static void choose_layouts(RdmaCall *call)
{
    if (rdma_get(call->arguments, toy_arguments.mode) == 1) {
        call->output_layout = &toy_context_layout;
    }
}

static const RdmaCommand commands[] = {
    { TOY_CREATE_QP, "CREATE_QP", .input = &toy_context_layout,
      .creates = RDMA_RESOURCE_QP },
    { TOY_QUERY_QP, "QUERY_QP", .output = &toy_context_layout },
    { TOY_CONFIGURE, "CONFIGURE", .choose_layouts = choose_layouts },
    { 0 },
};

static const RdmaCommand replaced[] = {
    { TOY_QUERY_QP, "QUERY_QP", .output = NULL },
    { 0 },
};

const RdmaFirmware toy_firmware = {
    .tables = (const RdmaCommand *const[]){ commands, replaced, NULL },
    .arguments = &toy_arguments_layout,
    .statuses = (const RdmaNamedValue[]){ { "OK", 0 },
                                          { "INTERNAL", TOY_INTERNAL },
                                          { "FULL", TOY_FULL },
                                          { 0 } },
    .internal_error_status = TOY_INTERNAL,
    .exhausted_status = TOY_FULL,
};
