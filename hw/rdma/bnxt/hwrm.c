/*
 * The HWRM mailbox, and the choice between the two command channels.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/bnxt/function.h"
#include "hw/rdma/bnxt/roce-commands.h"

#define RCFW_OPCODES 0x100

static bool is_rcfw(uint16_t opcode)
{
    return opcode >= BNXT_RCFW_OPCODE(0) &&
           opcode < BNXT_RCFW_OPCODE(0) + RCFW_OPCODES;
}

static bool fetch_request(Bnxt *bnxt)
{
    BnxtFunction *function = bnxt->function;
    const uint8_t *mailbox = function->mailbox;

    if (rdma_get(mailbox, hwrm_short.signature) != HWRM_SHORT_SIGNATURE) {
        function->request_size = HWRM_MAILBOX_SIZE;
        memcpy(function->request, mailbox, HWRM_MAILBOX_SIZE);
        return true;
    }
    function->request_size = rdma_get(mailbox, hwrm_short.size);
    /* Even one of the wrong size has a header that says where to complain. */
    return rdma_dma_read(
        &bnxt->adapter, rdma_get(mailbox, hwrm_short.address),
        function->request,
        CLAMP(function->request_size, hwrm_request_size, HWRM_MAX_REQUEST));
}

void bnxt_start_command(Bnxt *bnxt)
{
    BnxtFunction *function = bnxt->function;
    RdmaCall *call = &function->call;
    uint16_t opcode;

    if (fetch_request(bnxt)) {
        opcode = rdma_get(function->request, hwrm_request.opcode);
        call->opcode = is_rcfw(opcode) ? HWRM_UNASSIGNED : opcode;
        memcpy(call->arguments, function->request, hwrm_request_size);
        rdma_call_execute(&bnxt->adapter, call);
    }
}

void bnxt_load(RdmaAdapter *adapter, RdmaCall *call)
{
    BnxtFunction *function = bnxt_of(adapter)->function;
    size_t size = function->request_size;
    size_t least =
        call->input_layout ? call->input_layout->size : hwrm_request_size;

    if (is_rcfw(call->opcode)) {
        bnxt_roce_load(adapter, call);
    } else if (size < least || size > HWRM_MAX_REQUEST) {
        rdma_call_refuse(adapter, call, HWRM_INVALID_PARAMS,
                         "the request has %zu bytes, not between %zu and %u",
                         size, least, HWRM_MAX_REQUEST);
    } else {
        memcpy(call->input, function->request, size);
    }
}

static void respond(Bnxt *bnxt, RdmaCall *call)
{
    const uint8_t *request = call->arguments;
    uint64_t address = rdma_get(request, hwrm_request.response_address);
    uint16_t sequence = rdma_get(request, hwrm_request.sequence);
    uint16_t ring = rdma_get(request, hwrm_request.cmpl_ring);
    bool has_body = call->output_layout && !call->status;
    size_t size = has_body ? call->output_layout->size : hwrm_response_size;
    uint8_t response[HWRM_MAX_RESPONSE] = { 0 };
    const uint8_t valid = 1;

    memcpy(response, call->output, has_body ? size : 0);
    rdma_set(response, hwrm_response.status, call->status);
    rdma_set(response, hwrm_response.opcode,
             rdma_get(request, hwrm_request.opcode));
    rdma_set(response, hwrm_response.sequence, sequence);
    rdma_set(response, hwrm_response.size, size);
    if (rdma_dma_write(&bnxt->adapter, address, response, size - 1) &&
        rdma_dma_write(&bnxt->adapter, address + size - 1, &valid, 1) &&
        ring != HWRM_NONE) {
        bnxt_post_done(bnxt, ring, sequence);
    }
}

void bnxt_finish(RdmaAdapter *adapter, RdmaCall *call)
{
    if (bnxt_has_failed(bnxt_of(adapter))) {
        return;
    }
    if (is_rcfw(call->opcode)) {
        bnxt_roce_finish(adapter, call);
    } else {
        respond(bnxt_of(adapter), call);
    }
}

/* The dispatcher knows only HWRM's statuses, and a fault may name any. */
unsigned bnxt_status_for(const RdmaCall *call, unsigned status)
{
    bool of_rcfw = status >= RCFW_FAIL && status <= RCFW_INTERNAL_ERROR;

    if (!status || is_rcfw(call->opcode) == of_rcfw) {
        return status;
    }
    switch (status) {
    case HWRM_NOT_SUPPORTED:
        return RCFW_NOT_IMPLEMENTED;
    case HWRM_INVALID_PARAMS:
        return RCFW_INVALID_PARAMETER;
    case HWRM_ALLOC_ERROR:
        return RCFW_RESOURCES;
    case HWRM_INTERNAL_ERROR:
        return RCFW_INTERNAL_ERROR;
    default:
        return of_rcfw ? HWRM_FAIL : RCFW_FAIL;
    }
}

uint32_t bnxt_qp_of(const RdmaCall *call)
{
    return is_rcfw(call->opcode) ? bnxt_roce_qp_of(call) : RDMA_NO_QP;
}

bool bnxt_fetch(Bnxt *bnxt, RdmaCall *call, RdmaField address, void *data,
                size_t size)
{
    uint64_t start = rdma_get(call->input, address);

    if (size && !rdma_dma_read(&bnxt->adapter, start, data, size)) {
        rdma_call_refuse(&bnxt->adapter, call, HWRM_INVALID_PARAMS,
                         "%s is 0x%" PRIx64 ", which cannot be read",
                         address.name, start);
        return false;
    }
    return true;
}
