/*
 * VNICs, the interfaces that filters lead to, and their RSS tables.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/bnxt/function.h"

typedef struct Rss {
    BnxtObject object;
    unsigned inputs; /* HWRM's bits are those of RdmaHashInput */
    uint8_t key[RDMA_RSS_KEY_SIZE];
    BnxtDestination table[HWRM_RSS_GROUPS];
} Rss;

#define HASH_INPUTS (2 * RDMA_HASH_IPV6_UDP - 1)

static unsigned table_size(const Bnxt *bnxt)
{
    return bnxt_is_p5(bnxt) ? HWRM_RSS_PAIRS : HWRM_RSS_GROUPS;
}

void bnxt_vnic_receive(const BnxtVnic *vnic, RdmaFrame *frame)
{
    Bnxt *bnxt = vnic->object.bnxt;
    const Rss *rss = bnxt_find(bnxt, BNXT_RSS, vnic->rss);

    if (rss && rdma_frame_hash(frame, rss->inputs, rss->key)) {
        bnxt_receive(vnic, rss->table[frame->hash % table_size(bnxt)], frame,
                     true);
    } else if (vnic->destination.rx_ring) {
        bnxt_receive(vnic, vnic->destination, frame, false);
    } else {
        rdma_report(&bnxt->adapter.host, RDMA_REPORT_DROP, RDMA_NO_QP,
                    "a frame of %zu bytes was dropped at VNIC 0x%x: VNIC_CFG "
                    "has given it no ring",
                    frame->size, vnic->object.id);
    }
}

/* It offers no TPA on the 575xx; on the 574xx drivers take that for granted. */
static void describe_vnics(RdmaAdapter *adapter, RdmaCall *call)
{
    rdma_set(call->output, hwrm_vnic_capabilities.mru, BNXT_MAX_FRAME);
    rdma_set(call->output, hwrm_vnic_capabilities.strips_tags, true);
    rdma_set(call->output, hwrm_vnic_capabilities.roce_too, true);
}

static void allocate_vnic(RdmaAdapter *adapter, RdmaCall *call)
{
    BnxtVnic *vnic =
        bnxt_create(bnxt_of(adapter), call, BNXT_VNIC, sizeof(*vnic));

    if (vnic) {
        vnic->mru = BNXT_MAX_FRAME;
    }
}

static void free_vnic(RdmaAdapter *adapter, RdmaCall *call)
{
    Bnxt *bnxt = bnxt_of(adapter);
    BnxtObject *vnic = bnxt_named(bnxt, call, BNXT_VNIC, hwrm_object.id);

    if (vnic) {
        bnxt_remove_filters(bnxt, vnic->id);
        bnxt_destroy(vnic);
    }
}

static bool choose_destination(Bnxt *bnxt, RdmaCall *call,
                               BnxtDestination *destination)
{
    const uint8_t *input = call->input;
    const BnxtGroup *group;

    if (rdma_get(input, hwrm_vnic.set_ring_group)) {
        group = bnxt_named(bnxt, call, BNXT_GROUP, hwrm_vnic.ring_group);
        if (group) {
            *destination = group->destination;
        }
    } else if (rdma_get(input, hwrm_vnic.set_rx_ring) &&
               rdma_get(input, hwrm_vnic.set_completion_ring) &&
               bnxt_named(bnxt, call, BNXT_RX, hwrm_vnic.rx_ring) &&
               bnxt_named(bnxt, call, BNXT_CQ, hwrm_vnic.completion_ring)) {
        destination->rx_ring = rdma_get(input, hwrm_vnic.rx_ring);
        destination->completion_ring =
            rdma_get(input, hwrm_vnic.completion_ring);
    }
    return !call->status;
}

static void configure_vnic(RdmaAdapter *adapter, RdmaCall *call)
{
    Bnxt *bnxt = bnxt_of(adapter);
    const uint8_t *input = call->input;
    BnxtVnic *vnic = bnxt_named(bnxt, call, BNXT_VNIC, hwrm_vnic.id);
    bool sets_rss = rdma_get(input, hwrm_vnic.set_rss);

    if (!vnic ||
        (sets_rss && !bnxt_named(bnxt, call, BNXT_RSS, hwrm_vnic.rss)) ||
        !choose_destination(bnxt, call, &vnic->destination)) {
        return;
    }
    if (sets_rss) {
        vnic->rss = rdma_get(input, hwrm_vnic.rss);
    }
    /* Linux does not set the MRU's enable bit on the 575xx. */
    vnic->mru = rdma_get(input, hwrm_vnic.mru) ?: vnic->mru;
    vnic->strips_tags = rdma_get(input, hwrm_vnic.strips_tags);
    vnic->takes_roce = rdma_get(input, hwrm_vnic.roce);
    bnxt_publish_addresses(bnxt);
}

static void configure_placement(RdmaAdapter *adapter, RdmaCall *call)
{
    BnxtVnic *vnic =
        bnxt_named(bnxt_of(adapter), call, BNXT_VNIC, hwrm_placement.vnic);

    if (vnic) {
        memcpy(vnic->placement, call->input, sizeof(vnic->placement));
    }
}

/* TPA permits the card to merge segments. The model never does. */
static void configure_tpa(RdmaAdapter *adapter, RdmaCall *call)
{
    bnxt_named(bnxt_of(adapter), call, BNXT_VNIC, hwrm_tpa.vnic);
}

static void allocate_rss(RdmaAdapter *adapter, RdmaCall *call)
{
    bnxt_create(bnxt_of(adapter), call, BNXT_RSS, sizeof(Rss));
}

static void free_rss(RdmaAdapter *adapter, RdmaCall *call)
{
    bnxt_destroy_named(bnxt_of(adapter), call, BNXT_RSS, hwrm_object.id);
}

static bool resolve(Bnxt *bnxt, const uint16_t *ids, size_t index,
                    BnxtDestination *destination)
{
    const BnxtGroup *group;

    if (bnxt_is_p5(bnxt)) {
        destination->rx_ring = le16_to_cpu(ids[2 * index]);
        destination->completion_ring = le16_to_cpu(ids[2 * index + 1]);
        return bnxt_find(bnxt, BNXT_RX, destination->rx_ring) &&
               bnxt_find(bnxt, BNXT_CQ, destination->completion_ring);
    }
    group = bnxt_find(bnxt, BNXT_GROUP, le16_to_cpu(ids[index]));
    if (group) {
        *destination = group->destination;
    }
    return group;
}

static bool load_rss(Bnxt *bnxt, RdmaCall *call, Rss *rss)
{
    uint16_t ids[HWRM_RSS_GROUPS];

    if (rss->inputs & ~HASH_INPUTS ||
        rdma_get(call->input, hwrm_rss.table_index)) {
        rdma_call_refuse(&bnxt->adapter, call, HWRM_INVALID_PARAMS,
                         "inputs must lie within 0x%x, and table_index be 0",
                         HASH_INPUTS);
        return false;
    }
    if (!bnxt_fetch(bnxt, call, hwrm_rss.table_address, ids, sizeof(ids)) ||
        !bnxt_fetch(bnxt, call, hwrm_rss.key_address, rss->key,
                    sizeof(rss->key))) {
        return false;
    }
    for (unsigned i = 0; i < table_size(bnxt); i++) {
        if (!resolve(bnxt, ids, i, &rss->table[i])) {
            rdma_call_refuse(&bnxt->adapter, call, HWRM_INVALID_PARAMS,
                             "entry %u of the table names rings that do not "
                             "exist",
                             i);
            return false;
        }
    }
    return true;
}

/* The 575xx's command names the VNIC; on the 574xx, VNIC_CFG does that. */
static void configure_rss(RdmaAdapter *adapter, RdmaCall *call)
{
    Bnxt *bnxt = bnxt_of(adapter);
    Rss loaded = { .inputs = rdma_get(call->input, hwrm_rss.inputs) };
    BnxtVnic *vnic = NULL;
    Rss *rss;

    if (bnxt_is_p5(bnxt)) {
        vnic = bnxt_named(bnxt, call, BNXT_VNIC, hwrm_rss.vnic);
        if (!vnic) {
            return;
        }
        if (!loaded.inputs) {
            vnic->rss = 0;
            return;
        }
    }
    rss = bnxt_named(bnxt, call, BNXT_RSS, hwrm_rss.context);
    if (!rss || (loaded.inputs && !load_rss(bnxt, call, &loaded))) {
        return;
    }
    loaded.object = rss->object;
    *rss = loaded;
    if (vnic) {
        vnic->rss = rss->object.id;
    }
}

const RdmaCommand bnxt_vnic_commands[] = {
    { BNXT_ROW(VNIC_QCAPS), describe_vnics,
      .output = &hwrm_vnic_capabilities_layout },
    { BNXT_ROW(VNIC_ALLOC), allocate_vnic, BNXT_NEEDS_DRIVER,
      .output = &hwrm_created_layout },
    { BNXT_ROW(VNIC_FREE), free_vnic, .input = &hwrm_object_layout },
    { BNXT_ROW(VNIC_CFG), configure_vnic, .input = &hwrm_vnic_layout },
    { BNXT_ROW(VNIC_PLCMODES_CFG), configure_placement,
      .input = &hwrm_placement_layout },
    { BNXT_ROW(VNIC_TPA_CFG), configure_tpa, .input = &hwrm_tpa_layout },
    { BNXT_ROW(VNIC_RSS_COS_LB_CTX_ALLOC), allocate_rss, BNXT_NEEDS_DRIVER,
      .output = &hwrm_created_layout },
    { BNXT_ROW(VNIC_RSS_COS_LB_CTX_FREE), free_rss,
      .input = &hwrm_object_layout },
    { BNXT_ROW(VNIC_RSS_CFG), configure_rss, .input = &hwrm_rss_layout },
    {},
};
