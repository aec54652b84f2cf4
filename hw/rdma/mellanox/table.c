/*
 * The tables of objects that the driver has handed to the hardware, and the
 * checks that it keeps to their life cycle.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mellanox.h"

static const char *const kind_names[MELLANOX_KIND_COUNT] = {
    [MELLANOX_QP] = "QP",   [MELLANOX_SRQ] = "SRQ", [MELLANOX_CQ] = "CQ",
    [MELLANOX_MPT] = "MPT", [MELLANOX_EQ] = "EQ",   [MELLANOX_MCG] = "MCG",
};

/* Its address marks the slot of an object that was torn down. */
static char tombstone;

static uint32_t index_of(const MellanoxTable *table, uint32_t number)
{
    return number & (table->count - 1);
}

static void *slot(MellanoxHca *hca, MellanoxKind kind, uint32_t number)
{
    const MellanoxTable *table = &hca->tables[kind];

    return table->objects ? table->objects[index_of(table, number)] : NULL;
}

void *mellanox_lookup(MellanoxHca *hca, MellanoxKind kind, uint32_t number)
{
    void *object = slot(hca, kind, number);

    return object == &tombstone ? NULL : object;
}

bool mellanox_was_destroyed(MellanoxHca *hca, MellanoxKind kind,
                            uint32_t number)
{
    return slot(hca, kind, number) == &tombstone;
}

static const char *absence(MellanoxHca *hca, MellanoxKind kind, uint32_t number)
{
    return mellanox_was_destroyed(hca, kind, number) ? "has been torn down"
                                                     : "was never created";
}

void *mellanox_require(MellanoxHca *hca, RdmaCall *call, MellanoxKind kind,
                       uint32_t number)
{
    void *object = mellanox_lookup(hca, kind, number);

    if (!object) {
        rdma_call_refuse_misuse(&hca->adapter, call,
                                kind == MELLANOX_QP ? MELLANOX_BAD_QP_STATE
                                                    : MELLANOX_BAD_RES_STATE,
                                mellanox_was_destroyed(hca, kind, number)
                                    ? RDMA_RULE_USE_AFTER_TEARDOWN
                                    : RDMA_RULE_WRONG_STATE,
                                "%s 0x%x %s", kind_names[kind], number,
                                absence(hca, kind, number));
    }
    return object;
}

void *mellanox_doorbell_target(MellanoxHca *hca, MellanoxKind kind,
                               uint32_t number)
{
    void *object = mellanox_lookup(hca, kind, number);

    if (!object) {
        rdma_report_rule(&hca->adapter.host, RDMA_RULE_DEAD_DOORBELL,
                         RDMA_NO_QP, "a doorbell rang for %s 0x%x, which %s",
                         kind_names[kind], number, absence(hca, kind, number));
    }
    return object;
}

bool mellanox_check_uar(RdmaHost *host, const char *kind, uint32_t number,
                        uint32_t owner, uint32_t uar)
{
    if (uar != owner) {
        rdma_report_rule(host, RDMA_RULE_DEAD_DOORBELL, RDMA_NO_QP,
                         "a doorbell for %s 0x%x rang on UAR %u, but the queue "
                         "belongs to UAR %u",
                         kind, number, uar, owner);
    }
    return uar == owner;
}

static uint64_t entry_address(const MellanoxTable *table,
                              const MellanoxArea *area, uint32_t number)
{
    return area->base + (uint64_t)index_of(table, number) * area->entry_size;
}

uint64_t mellanox_context_address(MellanoxHca *hca, MellanoxKind kind,
                                  uint32_t number)
{
    const MellanoxTable *table = &hca->tables[kind];

    return entry_address(table, &table->areas[0], number);
}

static unsigned area_count(const MellanoxTable *table)
{
    unsigned count = 0;

    while (count < MELLANOX_MAX_AREAS && table->areas[count].name) {
        count++;
    }
    return count;
}

bool mellanox_check_vacant(MellanoxHca *hca, RdmaCall *call, MellanoxKind kind,
                           uint32_t number)
{
    const MellanoxTable *table = &hca->tables[kind];
    const char *name = kind_names[kind];

    if (index_of(table, number) < table->reserved) {
        rdma_call_refuse(&hca->adapter, call, MELLANOX_BAD_RESOURCE,
                         "%s 0x%x is one of the %u that the firmware reserves",
                         name, number, table->reserved);
        return false;
    }
    if (mellanox_lookup(hca, kind, number)) {
        rdma_call_refuse_misuse(&hca->adapter, call,
                                kind == MELLANOX_QP ? MELLANOX_BAD_QP_STATE
                                                    : MELLANOX_BAD_RES_STATE,
                                RDMA_RULE_WRONG_STATE, "%s 0x%x exists already",
                                name, number);
        return false;
    }
    for (unsigned i = 0; i < area_count(table); i++) {
        uint64_t address = entry_address(table, &table->areas[i], number);

        if (!mellanox_icm_is_mapped(hca, address)) {
            rdma_call_refuse_misuse(
                &hca->adapter, call, MELLANOX_ICM_ERROR, RDMA_RULE_UNMAPPED_ICM,
                "the %s of %s 0x%x, at ICM address 0x%" PRIx64
                ", is not mapped",
                table->areas[i].name, name, number, address);
            return false;
        }
    }
    return true;
}

void mellanox_insert(MellanoxHca *hca, MellanoxKind kind, uint32_t number,
                     void *object)
{
    MellanoxTable *table = &hca->tables[kind];

    table->objects[index_of(table, number)] = object;
    table->live++;
}

void mellanox_destroy(MellanoxHca *hca, MellanoxKind kind, uint32_t number)
{
    MellanoxTable *table = &hca->tables[kind];
    void *object = mellanox_lookup(hca, kind, number);

    if (object) {
        table->objects[index_of(table, number)] = &tombstone;
        table->live--;
        table->destroy(hca, object);
    }
}

void mellanox_free_object(MellanoxHca *hca, void *object)
{
    g_free(object);
}

void mellanox_open_tables(MellanoxHca *hca)
{
    for (MellanoxKind kind = 0; kind < MELLANOX_KIND_COUNT; kind++) {
        hca->tables[kind].objects = g_new0(void *, hca->tables[kind].count);
    }
}

void mellanox_close_tables(MellanoxHca *hca)
{
    for (MellanoxKind kind = 0; kind < MELLANOX_KIND_COUNT; kind++) {
        MellanoxTable *table = &hca->tables[kind];

        for (uint32_t index = 0; table->live; index++) {
            mellanox_destroy(hca, kind, index);
        }
        g_free(table->objects);
        *table = (MellanoxTable){};
    }
}

/* The first index from @first on that is in use, or @end. */
static uint64_t next_live(MellanoxHca *hca, MellanoxKind kind, uint64_t first,
                          uint64_t end)
{
    while (first < end && !mellanox_lookup(hca, kind, first)) {
        first++;
    }
    return MIN(first, end);
}

/* Drivers unlink multicast entries without clearing them: those do not count.
 */
static bool has_life_cycle(MellanoxHca *hca, MellanoxKind kind)
{
    return kind != MELLANOX_MCG && hca->tables[kind].live;
}

void mellanox_report_leaks(MellanoxHca *hca)
{
    for (MellanoxKind kind = 0; kind < MELLANOX_KIND_COUNT; kind++) {
        const MellanoxTable *table = &hca->tables[kind];

        if (has_life_cycle(hca, kind)) {
            rdma_report_rule(
                &hca->adapter.host, RDMA_RULE_LEAKED_OBJECT, RDMA_NO_QP,
                "CLOSE_HCA: %s 0x%" PRIx64 " is still alive (%u in all)",
                kind_names[kind], next_live(hca, kind, 0, table->count),
                table->live);
        }
    }
}

static void check_area(MellanoxHca *hca, MellanoxKind kind,
                       const MellanoxArea *area, uint64_t start, uint64_t end)
{
    uint64_t first = (MAX(start, area->base) - area->base) / area->entry_size;
    uint64_t last = (MAX(end, area->base) - area->base) / area->entry_size;
    uint64_t limit = MIN(last, hca->tables[kind].count);
    uint64_t index = next_live(hca, kind, first, limit);

    if (index < limit) {
        rdma_report_rule(&hca->adapter.host, RDMA_RULE_UNMAPPED_ICM, RDMA_NO_QP,
                         "UNMAP_ICM: 0x%" PRIx64 " to 0x%" PRIx64
                         " holds the %s of live %s 0x%" PRIx64,
                         start, end, area->name, kind_names[kind], index);
    }
}

void mellanox_check_unmapping(MellanoxHca *hca, uint64_t start, uint64_t end)
{
    for (MellanoxKind kind = 0; kind < MELLANOX_KIND_COUNT; kind++) {
        const MellanoxTable *table = &hca->tables[kind];

        for (unsigned i = 0; has_life_cycle(hca, kind) && i < area_count(table);
             i++) {
            check_area(hca, kind, &table->areas[i], start, end);
        }
    }
}
