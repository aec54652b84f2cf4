/*
 * What RoCE's objects have in common: numbers, limits, rings and their end.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/bnxt/roce.h"

static const struct {
    const char *name;
    uint32_t maximum;
    uint32_t first;
    unsigned shift;
} kinds[RDMA_RESOURCE_COUNT] = {
    /* rdma-core's provider garbles the top byte of a datagram's source QP. */
    [RDMA_RESOURCE_QP] = { "QP", 0x4000, BNXT_GSI_QPN + 1, 0 },
    [RDMA_RESOURCE_CQ] = { "CQ", 0x8000, 1, 0 },
    [RDMA_RESOURCE_SRQ] = { "SRQ", 0x1000, 1, 0 },
    [RDMA_RESOURCE_KEY] = { "key", 0x10000, 1, BNXT_KEY_TAG_BITS },
    [RDMA_RESOURCE_AH] = { "address handle", 0x8000, 1, 0 },
};

/* Users come before what they use. */
static const RdmaResource teardown_order[] = {
    RDMA_RESOURCE_QP,  RDMA_RESOURCE_SRQ, RDMA_RESOURCE_CQ,
    RDMA_RESOURCE_KEY, RDMA_RESOURCE_AH,
};

static GHashTable *table_of(Bnxt *bnxt, RdmaResource resource)
{
    return rdma_adapter_objects(&bnxt->adapter, resource);
}

uint32_t bnxt_roce_maximum(RdmaResource resource)
{
    return kinds[resource].maximum;
}

void *bnxt_roce_find(Bnxt *bnxt, RdmaResource resource, uint32_t number)
{
    unsigned shift = kinds[resource].shift;

    return g_hash_table_lookup(table_of(bnxt, resource),
                               GUINT_TO_POINTER(number >> shift << shift));
}

void *bnxt_roce_named(Bnxt *bnxt, RdmaCall *call, RdmaResource resource,
                      RdmaField field)
{
    uint32_t number = rdma_get(call->input, field);
    void *object = bnxt_roce_find(bnxt, resource, number);

    if (!object) {
        rdma_call_refuse_misuse(&bnxt->adapter, call, RCFW_INVALID_PARAMETER,
                                RDMA_RULE_USE_AFTER_TEARDOWN,
                                "%s 0x%x does not exist", kinds[resource].name,
                                number);
    }
    return object;
}

/* In rotation, so that a stale number is noticed. */
uint32_t bnxt_roce_allocate(Bnxt *bnxt, RdmaCall *call)
{
    RdmaResource resource = call->command->creates;
    uint32_t *last = &bnxt->roce->last_numbers[resource];
    uint32_t limit = bnxt->roce->limits[resource];
    uint32_t first = kinds[resource].first;
    uint32_t number;

    if (g_hash_table_size(table_of(bnxt, resource)) >= limit) {
        rdma_call_refuse(&bnxt->adapter, call, RCFW_RESOURCES,
                         "no %s is left of the function's %u",
                         kinds[resource].name, limit);
        return 0;
    }
    do {
        *last = *last < first || *last - first + 1 >= limit ? first : *last + 1;
        number = *last << kinds[resource].shift;
    } while (bnxt_roce_find(bnxt, resource, number));
    rdma_set(call->output, rcfw_created.xid, number);
    return number;
}

bool bnxt_roce_check_unused(Bnxt *bnxt, RdmaCall *call, unsigned users)
{
    if (users) {
        rdma_call_refuse_misuse(&bnxt->adapter, call, RCFW_FAIL,
                                RDMA_RULE_USE_AFTER_TEARDOWN,
                                "it is still in use, %u times", users);
    }
    return !users;
}

bool bnxt_roce_check_doorbell_page(Bnxt *bnxt, RdmaCall *call, RdmaField field)
{
    return rdma_call_check_field(&bnxt->adapter, call, field, 0,
                                 BNXT_DOORBELL_PAGES - 1);
}

uint32_t bnxt_roce_open_ring(Bnxt *bnxt, RdmaCall *call, RdmaBuffer *buffer,
                             const BnxtRingFields *fields, size_t entry_size,
                             uint32_t most)
{
    static const uint8_t page_shifts[] = { 12, 13, 16, 21, 23, 30 };
    RdmaAdapter *adapter = &bnxt->adapter;
    const uint8_t *input = call->input;
    uint32_t entries = rdma_get(input, fields->entries);

    if (!rdma_call_check_field(adapter, call, fields->entries, 1, most) ||
        !rdma_call_check_field(adapter, call, fields->levels, 0,
                               BNXT_MAX_LEVELS) ||
        !rdma_call_check_field(adapter, call, fields->page_size, 0,
                               ARRAY_SIZE(page_shifts) - 1)) {
        return 0;
    }
    if (!bnxt_open_pages(bnxt, buffer, rdma_get(input, fields->pages),
                         rdma_get(input, fields->levels),
                         page_shifts[rdma_get(input, fields->page_size)], 0,
                         entries * entry_size)) {
        rdma_call_refuse(adapter, call, RCFW_INVALID_PARAMETER,
                         "%s is not aligned", fields->pages.name);
        return 0;
    }
    return entries;
}

void bnxt_roce_destroy(Bnxt *bnxt, RdmaResource resource, void *object)
{
    RdmaEngine *engine = &bnxt->adapter.engine;

    switch (resource) {
    case RDMA_RESOURCE_QP:
        bnxt_add_qp_counters(&bnxt->roce->counters.of_destroyed, object);
        rdma_qp_remove(object);
        break;
    case RDMA_RESOURCE_CQ:
        rdma_cq_remove(object);
        break;
    case RDMA_RESOURCE_SRQ:
        rdma_srq_remove(object);
        break;
    case RDMA_RESOURCE_KEY:
        rdma_key_remove(engine, object);
        break;
    default:
        g_hash_table_steal(engine->ahs,
                           GUINT_TO_POINTER(((RdmaAh *)object)->number));
    }
    g_free(object);
}

void bnxt_roce_destroy_all(Bnxt *bnxt)
{
    BnxtRoce *roce = bnxt->roce;
    RocePort *port = &bnxt_port(bnxt)->roce;

    for (size_t i = 0; i < ARRAY_SIZE(teardown_order); i++) {
        g_autoptr(GList) objects =
            g_hash_table_get_values(table_of(bnxt, teardown_order[i]));

        for (GList *item = objects; item; item = item->next) {
            bnxt_roce_destroy(bnxt, teardown_order[i], item->data);
        }
    }
    roce->initialized = false;
    roce->counters = (BnxtRoceCounters){};
    memset(roce->limits, 0, sizeof(roce->limits));
    memset(roce->last_numbers, 0, sizeof(roce->last_numbers));
    memset(roce->congestion, 0, sizeof(roce->congestion));
    memset(roce->gids, 0, sizeof(roce->gids));
    memset(port->gids, 0, sizeof(port->gids));
    port->takes_v2 = false;
}

static unsigned count_gids(const BnxtRoce *roce)
{
    unsigned count = 0;

    for (unsigned i = 0; i < BNXT_GIDS; i++) {
        count += roce->gids[i].used;
    }
    return count;
}

static void report_leak(Bnxt *bnxt, const char *name, unsigned count)
{
    rdma_report_leak(&bnxt->adapter.host,
                     "the driver stopped the RoCE firmware", name, count);
}

void bnxt_roce_report_leaks(Bnxt *bnxt)
{
    for (size_t i = 0; i < ARRAY_SIZE(teardown_order); i++) {
        report_leak(bnxt, kinds[teardown_order[i]].name,
                    g_hash_table_size(table_of(bnxt, teardown_order[i])));
    }
    report_leak(bnxt, "GID", count_gids(bnxt->roce));
}

void bnxt_roce_list_objects(Bnxt *bnxt, json_t *rows)
{
    rdma_describe_objects(rows, "GID", count_gids(bnxt->roce));
}
