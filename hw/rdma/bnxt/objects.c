/*
 * The objects that HWRM allocates: identifiers, limits and leaks.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/bnxt/function.h"

static const struct {
    const char *name;
    unsigned maximum;
    bool needs_reservation;
} kinds[BNXT_KINDS] = {
    [BNXT_NQ] = { "notification ring", BNXT_VECTORS, false },
    [BNXT_CQ] = { "completion ring", 256, false },
    [BNXT_TX] = { "TX ring", 128, true },
    [BNXT_RX] = { "RX ring", 128, true },
    [BNXT_GROUP] = { "ring group", 64, true },
    [BNXT_STATISTICS] = { "statistics context", 128, false },
    [BNXT_VNIC] = { "VNIC", 128, true },
    [BNXT_RSS] = { "RSS context", 128, false },
    [BNXT_L2_FILTER] = { "L2 filter", RDMA_ETHERNET_ADDRESSES, false },
    [BNXT_FLOW_FILTER] = { "n-tuple filter", 1024, false },
};

const char *bnxt_kind_name(BnxtKind kind)
{
    return kinds[kind].name;
}

unsigned bnxt_maximum(const Bnxt *bnxt, BnxtKind kind)
{
    bool absent = bnxt_is_p5(bnxt)
                      ? kind == BNXT_GROUP || kind == BNXT_FLOW_FILTER
                      : kind == BNXT_CQ;

    return absent ? 0 : kinds[kind].maximum;
}

void *bnxt_named(Bnxt *bnxt, RdmaCall *call, BnxtKind kind, RdmaField field)
{
    uint64_t id = rdma_get(call->input, field);
    void *object = bnxt_find(bnxt, kind, id);

    if (!object) {
        rdma_call_refuse(&bnxt->adapter, call, HWRM_INVALID_PARAMS,
                         "%s is 0x%" PRIx64 ", which is no %s", field.name, id,
                         kinds[kind].name);
    }
    return object;
}

void *bnxt_follow(const BnxtObject *user, BnxtKind kind, uint16_t id)
{
    void *object = bnxt_find(user->bnxt, kind, id);

    if (!object) {
        rdma_report_rule(
            &user->bnxt->adapter.host, RDMA_RULE_USE_AFTER_TEARDOWN, RDMA_NO_QP,
            "%s 0x%x uses %s 0x%x, which was freed", kinds[user->kind].name,
            user->id, kinds[kind].name, id);
    }
    return object;
}

void *bnxt_create(Bnxt *bnxt, RdmaCall *call, BnxtKind kind, size_t size)
{
    BnxtFunction *function = bnxt->function;
    bool by_reservation = kinds[kind].needs_reservation;
    unsigned limit = by_reservation ? function->state.reserved[kind]
                                    : bnxt_maximum(bnxt, kind);
    BnxtObject *object;

    if (function->kinds[kind].length >= limit) {
        rdma_call_refuse(
            &bnxt->adapter, call, HWRM_ALLOC_ERROR,
            "no %s is left of the %u that %s", kinds[kind].name, limit,
            by_reservation ? "FUNC_CFG reserved" : "the function has");
        return NULL;
    }
    /* In rotation, so that a stale identifier is noticed. None is 0. */
    do {
        function->last_id = function->last_id % (BNXT_IDS - 1) + 1;
    } while (function->objects[function->last_id]);

    object = g_malloc0(size);
    object->bnxt = bnxt;
    object->kind = kind;
    object->id = function->last_id;
    object->link.data = object;
    function->objects[object->id] = object;
    g_queue_push_tail_link(&function->kinds[kind], &object->link);
    rdma_set(call->output, hwrm_created.id, object->id);
    return object;
}

void bnxt_destroy(BnxtObject *object)
{
    BnxtFunction *function = object->bnxt->function;

    function->objects[object->id] = NULL;
    g_queue_unlink(&function->kinds[object->kind], &object->link);
    if (object->release) {
        object->release(object);
    }
    g_free(object);
}

void bnxt_destroy_named(Bnxt *bnxt, RdmaCall *call, BnxtKind kind,
                        RdmaField field)
{
    BnxtObject *object = bnxt_named(bnxt, call, kind, field);

    if (object) {
        bnxt_destroy(object);
    }
}

void bnxt_destroy_all(Bnxt *bnxt)
{
    for (BnxtKind kind = 0; kind < BNXT_KINDS; kind++) {
        GQueue *queue = &bnxt->function->kinds[kind];

        while (queue->head) {
            bnxt_destroy(g_queue_peek_head(queue));
        }
    }
}

void bnxt_report_leaks(Bnxt *bnxt)
{
    for (BnxtKind kind = 0; kind < BNXT_KINDS; kind++) {
        rdma_report_leak(&bnxt->adapter.host, "the driver unregistered",
                         kinds[kind].name, bnxt->function->kinds[kind].length);
    }
}

void bnxt_list_objects(RdmaAdapter *adapter, json_t *rows)
{
    Bnxt *bnxt = bnxt_of(adapter);

    for (BnxtKind kind = 0; kind < BNXT_KINDS; kind++) {
        rdma_describe_objects(rows, kinds[kind].name,
                              bnxt->function->kinds[kind].length);
    }
    bnxt_roce_list_objects(bnxt, rows);
}
