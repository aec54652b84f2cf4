/*
 * A switch and adapters' ports on a virtual clock, with a minimal subnet
 * manager.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef TESTS_UNIT_FABRIC_RIG_H
#define TESTS_UNIT_FABRIC_RIG_H

#include "hw/rdma/mad.h"
#include "hw/rdma/spoiler.h"
#include "hw/rdma/switch.h"

#define RIG_MAX_ENDS   70
#define RIG_SWITCH_LID 100
#define RIG_GUID(n)    (UINT64_C(0x0002c90300000000) + 16 * (n))

typedef struct Rig Rig;

typedef struct RigHost {
    RdmaHost host;
    Rig *rig;
} RigHost;

/* An adapter with one port. Number n is at switch port n, with LID n. */
typedef struct End {
    Rig *rig;
    unsigned number;
    IbNode *node;
    IbPort *port;
    RdmaLink *link; /* a spoiler */
    RdmaLinkClient client;
    GQueue received; /* GBytes */
    unsigned writable_calls;
    unsigned changes;
} End;

struct Rig {
    RigHost switch_side;
    RigHost port_side;
    RigHost recorder_side; /* settling leaves it out */
    int64_t now;
    GMutex reports_lock;
    GString *reports;
    char *folder;
    char *path;
    RdmaSwitch *sw;
    End *ends[RIG_MAX_ENDS];
    GThread *server;
    int stop_server;
};

/* On a rig without a switch. It must leave no descriptor or file behind. */
void rig_play(void (*play)(Rig *rig, void *opaque), void *opaque);
void rig_add_test(const char *name, void (*test)(Rig *rig));
void rig_start_switch(Rig *rig);
void rig_stop_switch(Rig *rig);
/* Between these the switch runs on a thread, so that calls may wait for it. */
void rig_serve(Rig *rig);
void rig_stop_serving(Rig *rig);

/* Runs one side, or both, until nothing is left to do at this time. */
bool rig_run(RigHost *side);
void rig_settle(Rig *rig);
void rig_advance(Rig *rig, int64_t time);
/* Asserts that a report since the last call contains @text. */
void rig_assert_reported(Rig *rig, const char *text);

RdmaFabricIdentity rig_identity(unsigned number);
RdmaLink *rig_join(Rig *rig, unsigned number, GError **error);
/* An open FDR port on @link, or on one that it joins if that is NULL. */
End *rig_add_end(Rig *rig, unsigned number, RdmaLink *link);
void rig_remove_end(Rig *rig, unsigned number);
/* Adds the ends from 1 to @count, and activates them with end 1 as manager. */
void rig_bring_up(Rig *rig, unsigned count);
void rig_activate(Rig *rig, unsigned number);
void rig_set_route(Rig *rig, uint16_t lid, uint8_t port);
void rig_set_group(Rig *rig, uint16_t lid, uint16_t ports);

void mad_init(uint8_t *mad, IbMadClass class, IbMadMethod method,
              uint16_t attribute, uint32_t modifier);
/* A directed SMP as it leaves an adapter, for the switch or for @next_port. */
void mad_direct(uint8_t *mad, unsigned next_port);
void end_send_mad(End *end, uint16_t dlid, const uint8_t *mad);
/* False if nothing has arrived. @headers may be NULL. */
bool end_take_mad(End *end, uint8_t *mad, IbHeaders *headers);
/* Asks the switch from end 1, replacing @data, and returns the status. */
IbMadStatus rig_smp(Rig *rig, IbMadMethod method, uint16_t attribute,
                    uint32_t modifier, uint8_t *data);

/* Data packets are numbered by their PSN. False if the link has no room. */
bool end_try_send(End *end, uint16_t dlid, uint32_t psn, size_t payload);
/* Waits for a route if need be, and lets the packet arrive. */
void end_send(End *end, uint16_t dlid, uint32_t psn, size_t payload);
/* Checks the payload of the next packet, and returns its PSN; -1 if none. */
int end_take(End *end);

#endif
