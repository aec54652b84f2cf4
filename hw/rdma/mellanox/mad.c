/*
 * MAD_IFC, by which the driver reaches the management agents.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mad.h"
#include "hw/rdma/mellanox.h"

#define RECEIVED(name) mellanox_received_mad.name
#define OLD(name)      mellanox_mad_2005.name

static bool announces_sender(const RdmaCall *call)
{
    return mellanox_op_modifier(call) & MELLANOX_MAD_RECEIVED;
}

static bool has_2005_modifier(const RdmaCall *call)
{
    return rdma_get(call->arguments, mellanox_modifier_2005.received);
}

void mellanox_choose_mad_layouts(RdmaCall *call)
{
    if (announces_sender(call)) {
        call->input_layout = &mellanox_received_mad_layout;
    } else if (has_2005_modifier(call)) {
        /* Only the trace and the checker look at this block. */
        call->input_layout = &mellanox_mad_2005_layout;
    } else {
        call->input_layout = &mellanox_mad_layout;
    }
    call->output_layout = &mellanox_mad_layout;
}

static void check_modifier(RdmaHost *host, const RdmaCall *call, uint16_t slid)
{
    if (has_2005_modifier(call)) {
        rdma_report_rule(host, RDMA_RULE_RESERVED_BITS, RDMA_NO_QP,
                         "MAD_IFC: operation modifier 0x10, as in the 2005 "
                         "layout, does not fit its 4 bits; "
                         "the extended information is announced by 0x%x",
                         MELLANOX_MAD_RECEIVED);
    } else if (slid && !announces_sender(call)) {
        rdma_report_rule(host, RDMA_RULE_RESERVED_BITS, RDMA_NO_QP,
                         "MAD_IFC: the input modifier has source LID 0x%x, but "
                         "operation modifier 0x%x "
                         "does not announce the extended information",
                         slid, mellanox_op_modifier(call));
    }
}

static void check_offsets(RdmaHost *host, const RdmaCall *call, uint16_t slid)
{
    uint16_t found = rdma_get(call->input, RECEIVED(remote_lid));

    if (found == slid || call->input_layout == &mellanox_mad_layout) {
        return;
    }
    if (rdma_get(call->input, OLD(remote_lid)) == slid) {
        rdma_report_rule(
            host, RDMA_RULE_RESERVED_BITS, RDMA_NO_QP,
            "MAD_IFC: source LID 0x%x is at offset 0x%x, as in the 2005 "
            "layout; it belongs at 0x%x, "
            "and the remote QPN, SL and P_Key index %d bytes later too",
            slid, OLD(remote_lid).offset, RECEIVED(remote_lid).offset,
            RECEIVED(remote_lid).offset - OLD(remote_lid).offset);
    } else {
        rdma_report_rule(host, RDMA_RULE_RESERVED_BITS, RDMA_NO_QP,
                         "MAD_IFC: the source LID is 0x%x in the input "
                         "modifier, but 0x%x at offset 0x%x",
                         slid, found, RECEIVED(remote_lid).offset);
    }
}

static IbMadSource source_of(const RdmaCall *call)
{
    unsigned modifier = mellanox_op_modifier(call);
    IbMadSource source = {
        .check_mkey = !(modifier & MELLANOX_MAD_IGNORE_MKEY),
        .check_bkey = !(modifier & MELLANOX_MAD_IGNORE_BKEY),
        .slid = mellanox_in_modifier(call) >> MELLANOX_MAD_SLID_SHIFT,
        .identified = announces_sender(call),
        .qpn = rdma_get(call->input, RECEIVED(remote_qpn)),
    };

    /* Linux passes a stale GRH when the packet had none. */
    if (rdma_get(call->input, RECEIVED(has_grh))) {
        rdma_get_bytes(call->input + RECEIVED(grh).offset, ib_grh.sgid,
                       &source.gid);
    }
    return source;
}

void mellanox_process_mad(RdmaAdapter *adapter, RdmaCall *call, IbPort *port,
                          const IbMadSource *source, size_t offset)
{
    const uint8_t *mad = call->input + offset;
    unsigned method = rdma_get(mad, mellanox_mad.method);

    /* Drivers pass on a trap's repression too, and expect no answer to it. */
    if (!ib_port_process_mad(port, source, mad, call->output + offset) &&
        method != IB_METHOD_TRAP_REPRESS) {
        rdma_call_refuse(
            adapter, call, MELLANOX_BAD_PKT,
            "port %u discards the MAD from LID 0x%x with class 0x%" PRIx64
            ", method 0x%x and attribute 0x%" PRIx64,
            port->number, source->slid,
            rdma_get(mad, mellanox_mad.management_class), method,
            rdma_get(mad, mellanox_mad.attribute));
    }
}

void mellanox_mad_ifc(RdmaAdapter *adapter, RdmaCall *call)
{
    MellanoxHca *hca = mellanox_hca(adapter);
    IbPort *port = mellanox_require_port(
        hca, call, mellanox_in_modifier(call) & MELLANOX_MAD_PORT_MASK);
    IbMadSource source = source_of(call);

    check_modifier(&adapter->host, call, source.slid);
    if (hca->family->repeats_slid || has_2005_modifier(call)) {
        check_offsets(&adapter->host, call, source.slid);
    }
    if (port) {
        mellanox_process_mad(adapter, call, port, &source, 0);
    }
}
