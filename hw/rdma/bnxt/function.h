/*
 * The PCI function as HWRM shows it: its objects, state and parts.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_BNXT_FUNCTION_H
#define HW_RDMA_BNXT_FUNCTION_H

#include "hw/rdma/bnxt/bnxt.h"
#include "hw/rdma/bnxt/entries.h"
#include "hw/rdma/bnxt/hwrm-function.h"
#include "hw/rdma/bnxt/hwrm-rings.h"
#include "hw/rdma/tunnel.h"

#define BNXT_VECTORS   64
#define BNXT_MAX_MTU   9500
#define BNXT_MAX_FRAME (BNXT_MAX_MTU + rdma_ethernet_size + 2 * RDMA_TAG_SIZE)
#define BNXT_MAX_MULTICAST 128
/* Objects of all kinds share these. RoCE's commands have 12 bits for one. */
#define BNXT_IDS 4096

typedef struct BnxtTraits {
    unsigned capabilities;
    unsigned express_generation;
    unsigned express_lanes;
    uint16_t speeds;
    const char *part_number;
} BnxtTraits;

typedef enum BnxtState {
    BNXT_READY,
    BNXT_REGISTERED, /* a driver has announced itself */
    BNXT_FAILED,
} BnxtState;

typedef enum BnxtKind {
    BNXT_NQ, /* a ring with a vector: all completion rings of the 574xx */
    BNXT_CQ, /* the 575xx's completion ring, which reports to an NQ */
    BNXT_TX,
    BNXT_RX, /* aggregation rings too */
    BNXT_GROUP,
    BNXT_STATISTICS,
    BNXT_VNIC,
    BNXT_RSS,
    BNXT_L2_FILTER,
    BNXT_FLOW_FILTER,
    BNXT_KINDS,
} BnxtKind;

/* Objects name each other by identifier, and so may outlive each other. */
typedef struct BnxtObject {
    Bnxt *bnxt;
    BnxtKind kind;
    uint16_t id;
    GList link;
    void (*release)(struct BnxtObject *object); /* optional */
} BnxtObject;

typedef struct BnxtRing {
    BnxtObject object;
    HwrmRingType type;
    uint16_t logical_id;
    uint16_t statistics;
    RdmaBuffer buffer;
    uint32_t size;
    uint32_t producer;
    uint32_t consumer;
} BnxtRing;

typedef struct BnxtCompletionRing {
    BnxtRing ring;
    bool odd_lap;
    bool armed;
    uint16_t nq; /* a CQ's */
    uint64_t handle;
    uint16_t moderation_count;
    int64_t moderation_period;
    RdmaTimer moderation_timer;
} BnxtCompletionRing;

typedef struct BnxtTxRing {
    BnxtRing ring;
    uint16_t completion_ring;
    RdmaTask task;
    bool halted;
    /* The packet under way, while it has descriptors. */
    struct {
        unsigned descriptors;
        uint32_t opaque;
        bool completes;
        RdmaOffloads offloads;
        uint32_t length;
        uint32_t sent; /* of a large send's payload */
        unsigned piece_count;
        RdmaSge pieces[BNXT_MAX_DESCRIPTORS];
    } packet;
} BnxtTxRing;

typedef struct BnxtRxRing {
    BnxtRing ring;
    uint16_t aggregation_ring; /* or 0 */
} BnxtRxRing;

typedef struct BnxtDestination {
    uint16_t rx_ring;
    uint16_t completion_ring;
} BnxtDestination;

typedef struct BnxtGroup {
    BnxtObject object;
    BnxtDestination destination;
} BnxtGroup;

typedef struct BnxtVnic {
    BnxtObject object;
    BnxtDestination destination; /* of what RSS does not hash */
    uint16_t rss;
    uint16_t mru;
    bool strips_tags;
    bool takes_roce;
    uint8_t placement[hwrm_placement_size];
    uint8_t mask[hwrm_rx_mask_size];
    unsigned multicast_count;
    uint64_t multicast[BNXT_MAX_MULTICAST];
} BnxtVnic;

typedef struct BnxtPhy {
    uint16_t forced_speed; /* 0 while it negotiates */
    uint16_t auto_speeds;
    uint8_t auto_pause;
    uint8_t forced_pause;
    bool loops;
    bool mac_loops;
    uint64_t link_downs;
} BnxtPhy;

typedef struct BnxtFunction {
    Bnxt *bnxt;
    RdmaBar registers;
    RdmaBar doorbells;
    RdmaBar vectors;

    uint8_t mailbox[HWRM_MAILBOX_SIZE];
    uint8_t request[HWRM_MAX_REQUEST];
    size_t request_size;
    RdmaCall call;

    BnxtObject *objects[BNXT_IDS];
    GQueue kinds[BNXT_KINDS];
    uint16_t last_id;

    uint32_t heartbeats;
    uint32_t restarts;
    RdmaTimer restart_timer;

    /* A reset clears this. */
    struct {
        uint32_t window;
        uint32_t doorbell_halves[BNXT_DOORBELL_PAGES];
        uint16_t reserved[BNXT_KINDS];
        uint32_t wanted_events;
        uint16_t event_ring;
        bool driver_recovers;
        bool driver_follows_resets;
        bool restart_announced;
        bool restarted; /* and the driver has yet to learn of it */
        RdmaTunnelPorts tunnels;
        BnxtPhy phy;
    } state;
} BnxtFunction;

#define BNXT_ROW(command) .opcode = HWRM_##command, .name = #command
/* For the rows that create something. */
#define BNXT_NEEDS_DRIVER .states = 1 << BNXT_REGISTERED

#define BNXT_FOREACH(variable, bnxt, kind)                                     \
    for (GList *link_ = (bnxt)->function->kinds[kind].head;                    \
         link_ && ((variable) = link_->data); link_ = link_->next)

static inline const BnxtTraits *bnxt_traits(const Bnxt *bnxt)
{
    return bnxt->adapter.model->traits;
}

static inline bool bnxt_has_failed(const Bnxt *bnxt)
{
    return bnxt->adapter.firmware_state == BNXT_FAILED;
}

/* What takes the completions of Ethernet rings. */
static inline BnxtKind bnxt_completion_kind(const Bnxt *bnxt)
{
    return bnxt_is_p5(bnxt) ? BNXT_CQ : BNXT_NQ;
}

/* Entries between the consumer and the producer. */
static inline uint32_t bnxt_ring_used(const BnxtRing *ring)
{
    return (ring->producer - ring->consumer) & (ring->size - 1);
}

/* objects.c */

static inline void *bnxt_find(Bnxt *bnxt, BnxtKind kind, uint64_t id)
{
    BnxtObject *object = id < BNXT_IDS ? bnxt->function->objects[id] : NULL;

    return object && object->kind == kind ? object : NULL;
}

const char *bnxt_kind_name(BnxtKind kind);
unsigned bnxt_maximum(const Bnxt *bnxt, BnxtKind kind);
/* The object that a field of the request names; NULL after refusing. */
void *bnxt_named(Bnxt *bnxt, RdmaCall *call, BnxtKind kind, RdmaField field);
/* One that @user has kept the identifier of; NULL after reporting its loss. */
void *bnxt_follow(const BnxtObject *user, BnxtKind kind, uint16_t id);
/* Zeroed, with its identifier in the response; NULL after refusing. */
void *bnxt_create(Bnxt *bnxt, RdmaCall *call, BnxtKind kind, size_t size);
void bnxt_destroy(BnxtObject *object);
void bnxt_destroy_named(Bnxt *bnxt, RdmaCall *call, BnxtKind kind,
                        RdmaField field);
void bnxt_destroy_all(Bnxt *bnxt);
void bnxt_report_leaks(Bnxt *bnxt);
void bnxt_list_objects(RdmaAdapter *adapter, json_t *rows);

/* hwrm.c */
void bnxt_start_command(Bnxt *bnxt);
void bnxt_load(RdmaAdapter *adapter, RdmaCall *call);
void bnxt_finish(RdmaAdapter *adapter, RdmaCall *call);
unsigned bnxt_status_for(const RdmaCall *call, unsigned status);
uint32_t bnxt_qp_of(const RdmaCall *call);
/* Reads a table that the request points to; false after refusing. */
bool bnxt_fetch(Bnxt *bnxt, RdmaCall *call, RdmaField address, void *data,
                size_t size);

/* firmware.c, function.c */
extern const RdmaCommand bnxt_firmware_commands[];
extern const RdmaCommand bnxt_function_commands[];

/* health.c */
extern const RdmaCommand bnxt_health_commands[];
void bnxt_init_health(Bnxt *bnxt);
uint32_t bnxt_read_health(Bnxt *bnxt, hwaddr offset);
void bnxt_write_health(Bnxt *bnxt, hwaddr offset, uint32_t value);
void bnxt_fail(RdmaAdapter *adapter);
/* Makes the driver watch the firmware, once it can be told. */
void bnxt_appoint_watcher(Bnxt *bnxt);
void bnxt_restart_firmware(Bnxt *bnxt);

/* rings.c */
extern const RdmaCommand bnxt_ring_commands[];
/* Reads the entry that lies @ahead of the consumer. */
bool bnxt_ring_peek(const BnxtRing *ring, uint32_t ahead, uint8_t *entry);
void bnxt_ring_consume(BnxtRing *ring, uint32_t count);

/* doorbell.c */
void bnxt_write_doorbell(RdmaAdapter *adapter, hwaddr offset, uint64_t value,
                         unsigned size);

/* completion.c */
extern const RdmaCommand bnxt_completion_commands[];
void bnxt_init_completion_ring(BnxtCompletionRing *ring);
/* Reports an overrun if not. */
bool bnxt_has_room(BnxtCompletionRing *ring, unsigned count);
/* Appends @count entries, for which there is room; moderation applies. */
void bnxt_complete(BnxtCompletionRing *ring, uint8_t *entries, unsigned count);
/* After a doorbell has moved the consumer. */
void bnxt_set_armed(BnxtCompletionRing *ring, bool armed);
void bnxt_post_done(Bnxt *bnxt, uint16_t ring, uint16_t sequence);
/* False if the driver does not listen for it. */
bool bnxt_post_event(Bnxt *bnxt, BnxtEvent event, uint8_t *entry);

/* transmit.c */
void bnxt_init_tx_ring(BnxtTxRing *ring);
void bnxt_transmit(BnxtTxRing *ring);
void bnxt_port_writable(RdmaEthernetPort *port);

/* tunnel.c */
extern const RdmaCommand bnxt_tunnel_commands[];

/* filters.c */
extern const RdmaCommand bnxt_filter_commands[];
void bnxt_steer_frame(RdmaEthernetPort *port, RdmaFrame *frame,
                      RdmaFramePath path);
/* Tells the port where RoCE is received, after a change to a filter or VNIC. */
void bnxt_publish_addresses(Bnxt *bnxt);
void bnxt_remove_filters(Bnxt *bnxt, uint16_t vnic);

/* vnic.c */
extern const RdmaCommand bnxt_vnic_commands[];
void bnxt_vnic_receive(const BnxtVnic *vnic, RdmaFrame *frame);

/* receive.c */
void bnxt_receive(const BnxtVnic *vnic, BnxtDestination destination,
                  const RdmaFrame *frame, bool hashed);

/* port.c */
extern const RdmaCommand bnxt_port_commands[];
void bnxt_reset_phy(Bnxt *bnxt);
void bnxt_port_changed(RdmaAdapter *adapter, IbPort *port, unsigned changes);

/* statistics.c */
extern const RdmaCommand bnxt_statistics_commands[];
/* Those of the ring's context; NULL after reporting that it is gone. */
BnxtCounters *bnxt_counters_of(const BnxtRing *ring);
void bnxt_count(BnxtTraffic *traffic, uint64_t destination, size_t size);

#endif
