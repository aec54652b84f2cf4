/*
 * An InfiniBand node as a subnet manager sees it, with the subnet and
 * performance management agents that adapters and the switch share.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_IB_NODE_H
#define HW_RDMA_IB_NODE_H

#include "hw/rdma/link.h"
#include "hw/rdma/packet.h"

#define IB_MAD_SIZE  256
#define IB_MAX_GUIDS 128
#define IB_MAX_PKEYS 128
#define IB_SL_COUNT  16

#define IB_DESCRIPTION_SIZE 64

/* From a driver opening a port to its link coming up, in the guest's time. */
#define IB_LINK_TRAINING_TIME RDMA_SECOND

typedef enum IbPortState {
    IB_PORT_DOWN = 1,
    IB_PORT_INIT,
    IB_PORT_ARMED,
    IB_PORT_ACTIVE,
} IbPortState;

typedef enum IbPortChange {
    IB_CHANGE_STATE = 1 << 0,
    IB_CHANGE_LID = 1 << 1,
    IB_CHANGE_SM = 1 << 2,
    IB_CHANGE_GID = 1 << 3,
    IB_CHANGE_PKEY = 1 << 4,
    IB_CHANGE_SL_TO_VL = 1 << 5,
    IB_CHANGE_REREGISTER = 1 << 6,
} IbPortChange;

typedef enum IbSpeed {
    IB_SPEED_SDR,
    IB_SPEED_DDR,
    IB_SPEED_QDR,
    IB_SPEED_FDR,
    IB_SPEED_EDR,
} IbSpeed;

typedef struct IbNode IbNode;

typedef struct IbPort {
    IbNode *node;
    uint8_t number;
    RdmaLink *link; /* set by the node's owner; the source of the counters */

    IbPortState state;
    uint16_t lid;
    uint8_t lmc;
    uint16_t sm_lid;
    uint8_t sm_sl;
    uint16_t mtu;     /* in bytes, as the subnet manager set it */
    uint16_t max_mtu; /* the driver may lower it while the port is shut */
    uint32_t capability_mask;
    uint64_t gid_prefix;
    uint64_t guids[IB_MAX_GUIDS];
    uint16_t pkeys[IB_MAX_PKEYS];
    uint8_t sl_to_vl[IB_SL_COUNT];

    /* Counted by whoever checks packets; the agents saturate them. */
    uint64_t pkey_violations;
    uint64_t qkey_violations;
    uint64_t vl15_dropped;
} IbPort;

typedef struct IbNodeConfig {
    RdmaHost *host; /* the clock of the M_Key lease */
    uint64_t guid;  /* port n gets guid + n */
    uint32_t vendor_id;
    uint16_t device_id;
    uint32_t revision;
    const char *description;
    uint8_t port_count;
    uint8_t guid_count;
    uint8_t pkey_count;
    uint16_t max_mtu;
    IbSpeed speed; /* of each of four lanes */
    /* @changes is a set of IbPortChange. */
    void (*port_changed)(void *opaque, IbPort *port, unsigned changes);
    void *opaque;
} IbNodeConfig;

/* A channel adapter. */
IbNode *ib_node_new(const IbNodeConfig *config);
void ib_node_free(IbNode *node);
/* As after power-on: ports down and disabled. Reports no change. */
void ib_node_reset(IbNode *node);
/* At most IB_DESCRIPTION_SIZE bytes are read. A reset restores the default. */
void ib_node_set_description(IbNode *node, const char *description);
/* Its IB_DESCRIPTION_SIZE bytes need not end in a zero. */
const char *ib_node_description(const IbNode *node);
/* Ports count from 1; NULL if there is no such port. */
IbPort *ib_node_port(IbNode *node, unsigned number);

/* The driver's switch. The port enables its link only while it is open. */
void ib_port_set_open(IbPort *port, bool open);
/* For the link's client to pass on RdmaLinkClient.set_up. */
void ib_port_set_link_up(IbPort *port, bool up);

/* For bits such as IsSM. A trap tells the subnet manager of a change. */
void ib_port_set_capabilities(IbPort *port, uint32_t mask);

/* Takes an adapter's traps to its driver. Called from a timer. */
typedef void IbTrapHandler(void *opaque, IbPort *port,
                           const uint8_t mad[IB_MAD_SIZE]);
void ib_node_set_trap_handler(IbNode *node, IbTrapHandler *handler,
                              void *opaque);

typedef struct IbMadSource {
    bool check_mkey;
    uint16_t slid;
    bool check_bkey;
    bool identified; /* the rest is known, so a trap can name the sender */
    uint32_t qpn;
    IbGid gid; /* zero without a GRH */
} IbMadSource;

/*
 * Answers an SMP, performance or baseboard MAD that arrived at @port; false if
 * it gets no answer. A directed route's D bit and hop pointer are left to the
 * caller.
 */
bool ib_port_process_mad(IbPort *port, const IbMadSource *source,
                         const uint8_t request[IB_MAD_SIZE],
                         uint8_t response[IB_MAD_SIZE]);

#endif
