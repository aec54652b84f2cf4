/*
 * The parts of the switch.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_SWITCH_INTERNAL_H
#define HW_RDMA_SWITCH_INTERNAL_H

#include "hw/rdma/fabric/tap.h"
#include "hw/rdma/switch.h"
#include "hw/rdma/switch/listener.h"
#include "hw/rdma/wire/agent.h"

/* Numbered from 1. Port 0 is the switch's own. */
#define SWITCH_PORTS 64

#define SWITCH_MULTICAST_LIDS 4096
#define SWITCH_NO_PORT        0xff

/* Multicast forwarding masks come in groups of 16 ports. */
#define SWITCH_MASK_PORTS 16
#define SWITCH_MASKS      (SWITCH_PORTS / SWITCH_MASK_PORTS + 1)

typedef struct SwitchPort SwitchPort;
typedef struct EthernetSwitch EthernetSwitch;

/* Whoever has connected to the switch's socket. */
typedef struct SwitchClient {
    RdmaConnection connection;
    RdmaSwitch *sw;
    GList link;
    SwitchPort *port; /* once it has joined as one */
    bool is_recorder;
    uint64_t recorded_guid;
} SwitchClient;

struct SwitchPort {
    RdmaSwitch *sw;
    unsigned number; /* each type of link has its own */
    IbPort *ib;      /* NULL for Ethernet */
    RdmaLink link;   /* as the agents see it; it carries no packets */
    RdmaLinkTraining training;
    RdmaLinkCounters counters;
    bool enabled;
    RdmaTask trainer;

    SwitchClient *client;
    RdmaFabricIdentity identity; /* kept, so that it gets this port again */
    RdmaPortStatus *status;
    RdmaLinkCounters far_counted; /* what of the status is in @counters */
    bool far_enabled;
    bool has_channel[SWITCH_PORTS + 1];
    const struct Stream *held_by; /* its frames wait for this one */

    bool was_down;
    bool change_unread; /* it went up or down since its PortInfo was read */
    uint8_t sl_to_vl[SWITCH_PORTS + 1][IB_SL_COUNT]; /* by input port */
};

struct RdmaSwitch {
    RdmaHost *host;
    RdmaListener *listener;
    GQueue clients;
    EthernetSwitch *ethernet; /* the stream clients, if it listens */
    RdmaTaps taps;

    IbNode *node;
    SwitchPort ports[SWITCH_PORTS + 1];
    uint64_t generation;
    SwitchPort ethernet_ports[SWITCH_PORTS + 1];
    uint64_t ethernet_generation;
    GHashTable *addresses;
    uint16_t linear_top;
    uint8_t life_time;
    uint8_t linear[IB_LID_MULTICAST];
    uint16_t multicast[SWITCH_MULTICAST_LIDS][SWITCH_MASKS];

    bool port_state_change;
    unsigned traps_left; /* until the manager has heard of that change */
    uint64_t trap_transaction;
    RdmaTimer trap_timer;
};

static inline RdmaSwitch *switch_of(const IbNode *node)
{
    return node->config.opaque;
}

/* switch.c: sends @reason, reports it, and ends the connection. */
void switch_refuse(SwitchClient *client, const char *reason);
/* An RdmaDial for a port in the same process. */
int switch_dial(void *sw, GError **error);

/* ports.c: the cables. */
void switch_init_ports(RdmaSwitch *sw);
/* The port that @identity would get. */
SwitchPort *switch_choose_port(RdmaSwitch *sw,
                               const RdmaFabricIdentity *identity,
                               GError **error);
/* Takes the mapping of @status. */
void switch_port_attach(SwitchPort *port, SwitchClient *client,
                        const RdmaFabricIdentity *identity,
                        RdmaPortStatus *status);
void switch_port_detach(SwitchPort *port);
bool switch_port_handle(SwitchPort *port, const RdmaMessage *message);
void switch_update_counters(RdmaSwitch *sw);

/* routes.c: the forwarding tables. */
extern const IbAttribute switch_attributes[];
void switch_void_routes(RdmaSwitch *sw);
/* NULL if the linear table has no entry. */
SwitchPort *switch_lookup(RdmaSwitch *sw, uint16_t lid);
/* Connects the two, if need be. False if that fails. */
bool switch_add_peer(RdmaRoute *route, SwitchPort *source, SwitchPort *target);
void switch_answer_query(SwitchPort *source, uint64_t destination);

/* management.c: the packets that the switch itself handles. */
void switch_receive(SwitchPort *port, const uint8_t *data, size_t size);
/* Counts a receive error. */
void switch_reject(SwitchPort *port, size_t size, const char *reason);
void switch_port_changed(void *opaque, IbPort *ib, unsigned changes);
void switch_send_trap(RdmaTimer *timer);
void switch_clear_state_change(RdmaSwitch *sw);

/* recorders.c */
void switch_add_recorder(SwitchClient *client, uint64_t guid);
void switch_tap_port(SwitchPort *port);
/* For a packet that enters the fabric at the switch. */
void switch_record(RdmaSwitch *sw, RdmaLinkType type, const uint8_t *data,
                   size_t size);

/* topology.c */
void switch_send_topology(SwitchClient *client);

/* bridge.c: Ethernet addresses, and the adapters' Ethernet ports. */
typedef struct EthernetPlace {
    struct Stream *stream;
    SwitchPort *port;
} EthernetPlace;

void bridge_learn(RdmaSwitch *sw, uint64_t mac, EthernetPlace place);
/* Neither a stream nor a port if the frame is to be flooded. */
EthernetPlace bridge_lookup(RdmaSwitch *sw, uint64_t mac);
void bridge_forget(RdmaSwitch *sw, EthernetPlace place);
void bridge_void_routes(RdmaSwitch *sw);
void bridge_set_link(SwitchPort *port, bool up);
bool bridge_handle(SwitchPort *port, const RdmaMessage *message);
/* A stream's frame, for @target or with NULL for all ports. */
void bridge_send(RdmaSwitch *sw, SwitchPort *target, const uint8_t *frame,
                 size_t size);
void bridge_release_ports(RdmaSwitch *sw, const struct Stream *receiver);

/* ethernet.c: the stream clients. */
bool ethernet_switch_has_streams(const EthernetSwitch *ethernet);
/* An adapter's frame. Holds @source back if the receiver is full. */
void ethernet_switch_send(EthernetSwitch *ethernet, SwitchPort *source,
                          const uint8_t *frame, size_t size);
EthernetSwitch *ethernet_switch_new(RdmaSwitch *sw, const char *path,
                                    GError **error);
void ethernet_switch_free(EthernetSwitch *ethernet);
json_t *ethernet_switch_json(EthernetSwitch *ethernet);

#endif
