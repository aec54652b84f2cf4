/*
 * Any text as faults and as a trace filter. What parses is then put to use.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "fuzz.h"
#include "hw/rdma/control.h"
#include "hw/rdma/fault.h"
#include "tests/unit/toy-firmware.h"

#define PORTS  2
#define ROUNDS 4

/* Users copy a fault's text from a listing, so it must mean the same again. */
static void check_text(const RdmaFault *fault)
{
    g_autoptr(GPtrArray) again =
        rdma_faults_parse(fault->text, &toy_firmware, PORTS, NULL);
    const RdmaFault *twin;

    g_assert_nonnull(again);
    g_assert_cmpuint(again->len, ==, 1);
    twin = again->pdata[0];
    g_assert_cmpstr(twin->text, ==, fault->text);
    g_assert_cmpint(twin->site, ==, fault->site);
    g_assert_cmpint(twin->duration, ==, fault->duration);
}

static void show(RdmaFaultSet *set, RdmaSite site, unsigned round)
{
    static RdmaCall call;
    RdmaOccasion occasion = { .site = site,
                              .number = round,
                              .only_by_number = round == ROUNDS - 1,
                              .firmware = &toy_firmware,
                              .call = &call,
                              .existing = round,
                              .port = 1 + round % PORTS,
                              .opcode = round };
    const RdmaFault *fault;
    unsigned index = 0;

    if (site == RDMA_SITE_COMMAND) {
        rdma_call_prepare(
            &call, rdma_command_by_opcode(
                       &toy_firmware, TOY_CREATE_QP + round % TOY_CONFIGURE));
    }
    while ((fault = rdma_faults_next(set, &occasion, &index))) {
        g_assert_true(!fault->trigger.times ||
                      fault->fired <= fault->trigger.times);
        FUZZ_GOAL(site == RDMA_SITE_PACKET);
        FUZZ_GOAL(fault->patches->len &&
                  rdma_call_assign(&toy_firmware, &call, RDMA_REPLY,
                                   fault->patches, NULL));
    }
}

static void try_faults(const char *text)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) faults =
        rdma_faults_parse(text, &toy_firmware, PORTS, &error);
    RdmaFaultSet set = {};

    g_assert_true(!faults != !error);
    while (faults && faults->len && set.count < RDMA_MAX_FAULTS) {
        check_text(faults->pdata[0]);
        rdma_faults_add(&set, g_ptr_array_steal_index(faults, 0));
    }
    for (RdmaSite site = RDMA_SITE_COMMAND; site <= RDMA_SITE_FPDU; site++) {
        for (unsigned i = 0; i < ROUNDS && rdma_faults_watch(&set, site); i++) {
            show(&set, site, i);
        }
    }
    rdma_faults_clear(&set);
}

static void try_filter(const char *text)
{
    static const RdmaTopic topic = { RDMA_TRACE_COMMAND, 1, "QUERY_QP" };
    g_autoptr(GError) error = NULL;
    g_autoptr(RdmaTraceFilter) filter =
        rdma_trace_filter_new(text, &toy_firmware, &error);

    g_assert_true(!filter != !error);
    FUZZ_GOAL(filter && rdma_trace_filter_passes(filter, &topic) &&
              filter->commands->len);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup(size ? (const char *)data : "", size);

    try_faults(text);
    try_filter(text);
    return 0;
}
