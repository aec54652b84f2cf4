/*
 * What the management agents share, and what the switch adds to them.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_WIRE_AGENT_H
#define HW_RDMA_WIRE_AGENT_H

#include "hw/rdma/mad.h"

#define IB_DATA_VLS            8
#define IB_ARBITRATION_ENTRIES 8
#define IB_ARBITRATION_SIZE    (2 * IB_ARBITRATION_ENTRIES)
#define IB_MAX_COUNTERS        9

/* About a second, as 4.096 us times two to this power: guests can be slow. */
#define IB_RESPONSE_TIME 18

enum {
    IB_WIDTH_1X = 1 << 0,
    IB_WIDTH_4X = 1 << 1,
    IB_WIDTHS = IB_WIDTH_1X | IB_WIDTH_4X,
};

#define IB_TRAP_INTERVAL RDMA_SECOND

typedef enum IbKeyProtection {
    IB_KEY_READABLE,
    IB_KEY_HIDDEN, /* anyone may read, but not the key */
    IB_KEY_PRIVATE,
} IbKeyProtection;

/* An M_Key or a B_Key. */
typedef struct IbManagementKey {
    uint64_t value;
    uint8_t protection;
    uint16_t lease; /* seconds */
    int64_t expiry;
    uint64_t violations;
} IbManagementKey;

typedef enum IbTrapKind {
    IB_TRAP_KIND_CAPABILITIES,
    IB_TRAP_KIND_MKEY,
    IB_TRAP_KIND_BKEY,
    IB_TRAP_KIND_COUNT,
} IbTrapKind;

/* An adapter's trap, which is repeated until it is repressed. */
typedef struct IbTrap {
    IbPort *port;
    RdmaTimer timer;
    uint8_t mad[IB_MAD_SIZE];
} IbTrap;

/* A port with the state that only its agents see. */
typedef struct IbManagedPort {
    IbPort port;

    bool open;
    bool disabled; /* by the subnet manager */
    bool link_up;
    bool retraining;
    uint8_t widths_enabled;
    uint8_t speeds_enabled; /* a bit for each IbSpeed */
    uint8_t width;
    IbSpeed speed;

    IbManagementKey mkey;
    IbManagementKey bkey;
    IbTrap traps[IB_TRAP_KIND_COUNT];

    /* PortInfo fields that are kept for the manager and have no effect. */
    uint8_t settings[ib_port_info_size];
    uint8_t arbitration[2][IB_ARBITRATION_SIZE];

    uint64_t link_downed;
    /* Each counter's total when it was last cleared. */
    uint64_t cleared[IB_MAX_COUNTERS];
    uint64_t cleared_extended[IB_MAX_COUNTERS];
} IbManagedPort;

typedef struct IbMadCall {
    IbNode *node;
    IbPort *arrival;
    uint32_t modifier;
    bool hide_mkey;
    const uint8_t *in; /* the attribute in the request */
    uint8_t *out;      /* and in the response, zeroed */
} IbMadCall;

/* A Set is answered by @get too. Tables end with a zeroed row. */
typedef struct IbAttribute {
    uint16_t id;
    IbMadStatus (*get)(const IbMadCall *call);
    IbMadStatus (*set)(const IbMadCall *call);
} IbAttribute;

struct IbNode {
    IbNodeConfig config;
    IbNodeType type;
    char default_description[IB_DESCRIPTION_SIZE];
    char description[IB_DESCRIPTION_SIZE];
    IbTrapHandler *trap_handler;
    void *trap_opaque;
    uint64_t trap_transaction;
    const IbAttribute *switch_attributes; /* looked at first */
    IbManagedPort ports[];                /* only a switch uses port 0 */
};

extern const IbAttribute ib_subnet_attributes[];
extern const IbAttribute ib_performance_attributes[];
extern const IbAttribute ib_baseboard_attributes[];

IbNode *ib_switch_node_new(const IbNodeConfig *config,
                           const IbAttribute *attributes);

static inline IbManagedPort *ib_managed(IbPort *port)
{
    return RDMA_CONTAINER(port, IbManagedPort, port);
}

/* The port that has the LID, keys and GUIDs which apply at @port. */
static inline IbPort *ib_end_port(IbPort *port)
{
    return port->node->type == IB_NODE_SWITCH ? &port->node->ports[0].port
                                              : port;
}

static inline uint8_t ib_speeds_up_to(IbSpeed speed)
{
    return (2U << speed) - 1;
}

static inline void ib_set_saturated(void *data, RdmaField field, uint64_t value)
{
    rdma_set(data, field, MIN(value, rdma_field_mask(field)));
}

/* To an adapter, port 0 is the one that the MAD arrived at. May be NULL. */
IbPort *ib_call_port(const IbMadCall *call, uint32_t number);
/* Fills in ClassPortInfo. */
void ib_describe_class(uint8_t *attribute, uint16_t capabilities);
void ib_port_notify(IbPort *port, unsigned changes);
IbPhysicalState ib_port_physical_state(IbPort *port);
/* Takes both ends of the link back to Init, or Down if it is now disabled. */
void ib_port_retrain(IbPort *port);

/* Fills in the headers of a zeroed @mad and of its notice, which it returns. */
uint8_t *ib_trap_prepare(IbPort *port, uint8_t *mad, uint64_t transaction,
                         unsigned type, unsigned number);
void ib_traps_init(IbPort *port);
void ib_traps_destroy(IbPort *port);
/* @mad, an SMP or a baseboard MAD, had the wrong key. */
void ib_trap_bad_key(IbPort *port, const IbMadSource *source,
                     const uint8_t *mad);
void ib_trap_repress(IbPort *port, const uint8_t *mad);

void ib_port_clear_counters(IbPort *port);
void ib_port_info_reset(IbPort *port);
/* The port that a PortInfo MAD is about, or NULL. */
IbPort *ib_port_info_subject(const IbMadCall *call);
IbMadStatus ib_port_info_get(const IbMadCall *call);
IbMadStatus ib_port_info_set(const IbMadCall *call);

/* Between the SLtoVLMappingTable attribute and one VL for each SL. */
void ib_sl_to_vl_pack(uint8_t *attribute, const uint8_t *table);
void ib_sl_to_vl_unpack(uint8_t *table, const uint8_t *attribute);
void ib_sl_to_vl_reset(uint8_t *table);

#endif
