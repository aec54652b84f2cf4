/*
 * Which occasions a fault matches, and on which of those it fires.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hw/rdma/fault.h"
#include "hw/rdma/packet.h"

static void update_sites(RdmaFaultSet *set)
{
    set->sites = 0;
    for (unsigned i = 0; i < set->count; i++) {
        set->sites |= 1u << set->faults[i]->site;
    }
}

void rdma_faults_add(RdmaFaultSet *set, RdmaFault *fault)
{
    /* Different faults with one seed must not pick the same packets. */
    const guint32 seed[] = { fault->trigger.seed, fault->action };

    g_assert(set->count < RDMA_MAX_FAULTS);
    fault->id = ++set->last_id;
    fault->random = g_rand_new_with_seed_array(seed, G_N_ELEMENTS(seed));
    set->faults[set->count++] = fault;
    update_sites(set);
}

void rdma_faults_remove(RdmaFaultSet *set, unsigned index)
{
    rdma_fault_free(set->faults[index]);
    memmove(&set->faults[index], &set->faults[index + 1],
            (--set->count - index) * sizeof(set->faults[0]));
    update_sites(set);
}

void rdma_faults_clear(RdmaFaultSet *set)
{
    while (set->count) {
        rdma_faults_remove(set, set->count - 1);
    }
}

static bool allows(uint64_t wanted, uint64_t value)
{
    return wanted == RDMA_FAULT_ANY || wanted == value;
}

static bool matches_command(const RdmaFault *fault,
                            const RdmaOccasion *occasion)
{
    const RdmaCommand *command = occasion->call->command;

    if (fault->action == RDMA_LIMIT) {
        return command->creates == fault->resource;
    }
    return rdma_command_matches(fault->command, command->name) &&
           (!fault->conditions->len ||
            rdma_call_has(occasion->firmware, occasion->call,
                          fault->conditions));
}

static bool matches(const RdmaFault *fault, const RdmaOccasion *occasion)
{
    if (fault->site != occasion->site ||
        (occasion->only_by_number && fault->number == RDMA_FAULT_ANY)) {
        return false;
    }
    if (fault->site == RDMA_SITE_COMMAND) {
        return matches_command(fault, occasion);
    }
    return allows(fault->number, occasion->number) &&
           allows(fault->port, occasion->port) &&
           allows(fault->opcode, occasion->opcode) &&
           allows(fault->service,
                  occasion->opcode & ~(uint64_t)(IB_OPERATION_COUNT - 1));
}

static bool is_due(RdmaFault *fault, const RdmaOccasion *occasion)
{
    const RdmaTrigger *trigger = &fault->trigger;
    uint64_t count = fault->matched - trigger->after;

    if (fault->action == RDMA_LIMIT) {
        return occasion->existing >= fault->maximum;
    }
    if (fault->matched <= trigger->after ||
        (trigger->times && fault->fired == trigger->times)) {
        return false;
    }
    if (trigger->nth) {
        return count == trigger->nth;
    }
    if (trigger->every) {
        return count % trigger->every == 0;
    }
    return trigger->rate == 0 || g_rand_double(fault->random) < trigger->rate;
}

RdmaFault *rdma_faults_next(RdmaFaultSet *set, const RdmaOccasion *occasion,
                            unsigned *index)
{
    while (*index < set->count) {
        RdmaFault *fault = set->faults[(*index)++];

        if (matches(fault, occasion)) {
            fault->matched++;
            if (is_due(fault, occasion)) {
                fault->fired++;
                return fault;
            }
        }
    }
    return NULL;
}
