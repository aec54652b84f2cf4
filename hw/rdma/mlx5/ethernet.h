/*
 * The Ethernet half: its objects, and the calls between its files.
 *
 * A frame goes from the root flow table through others to a TIR, which names
 * an RQ or hashes over an RQT. An SQ sends through a TIS.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_MLX5_ETHERNET_H
#define HW_RDMA_MLX5_ETHERNET_H

#include "hw/rdma/mlx5/ethernet-formats.h"
#include "hw/rdma/mlx5/queues.h"

#define MLX5_LOG_MAX_LSO      18
#define MLX5_LOG_MAX_RQT_SIZE 8

/* vport.c */

typedef enum Mlx5ListType {
    MLX5_LIST_UNICAST,
    MLX5_LIST_MULTICAST,
    MLX5_LIST_VLAN,
    MLX5_LIST_COUNT,
} Mlx5ListType;

#define MLX5_LIST_BYTES 2048

/* It exists while an Ethernet function is open. */
typedef struct Mlx5Ethernet {
    RdmaEthernetPort *port;
    bool admin_up;
    bool sends_pause;
    bool obeys_pause;
    uint8_t vport[MLX5_CONTEXT_END]; /* as a query gives it */
    struct {
        uint16_t count;
        uint8_t entries[MLX5_LIST_BYTES];
    } lists[MLX5_LIST_COUNT];
    struct Mlx5FlowTable *roots[MLX5_TABLE_TYPES];
    uint32_t flow_entries;
} Mlx5Ethernet;

extern const RdmaCommand mlx5_vport_commands[];
extern const Mlx5Part mlx5_vport_part;
/* NULL after refusing @call. */
Mlx5Ethernet *mlx5_require_ethernet(Mlx5 *mlx5, RdmaCall *call);
bool mlx5_roce_is_enabled(Mlx5 *mlx5);
bool mlx5_vport_owns(const Mlx5Ethernet *ethernet, uint64_t mac);

/* ethernet-port.c */
extern const Mlx5Register mlx5_ethernet_registers[];
void mlx5_open_ethernet_port(Mlx5Ethernet *ethernet);
/* For a register that begins with its port; NULL after refusing @call. */
Mlx5Ethernet *mlx5_require_local_port(Mlx5 *mlx5, RdmaCall *call);

/* ethernet-counters.c */
extern const RdmaCommand mlx5_vport_counter_commands[];
extern const Mlx5Register mlx5_counter_registers[];
#define MLX5_COUNT_SIZE 16
void mlx5_put_count(uint8_t *place, RdmaFrameCount count);

/* ethernet-queues.c */

typedef struct Mlx5RawQueue {
    Mlx5Rings rings;
    uint8_t context[MLX5_CONTEXT_END];
    bool flushes;
    const struct Mlx5Tis *tis; /* of an SQ, which without one sends no frame */
    bool strips_tags;          /* of an RQ */
    /* Of the frame that an RQ is receiving. */
    uint32_t flow_tag;
    uint8_t hash_type;
} Mlx5RawQueue;

static inline Mlx5RawQueue *mlx5_raw_queue_of(Mlx5Queue *queue)
{
    return container_of(queue, Mlx5RawQueue, rings.queue);
}

static inline bool mlx5_strips_tag(const Mlx5RawQueue *rq,
                                   const RdmaFrame *frame)
{
    return rq->strips_tags && frame->tag_type == RDMA_TAG_CUSTOMER;
}

extern const RdmaCommand mlx5_raw_queue_commands[];

/* frames.c */
extern const Mlx5QueueOps mlx5_sq_ops;
extern const Mlx5QueueOps mlx5_rq_ops;

/* interfaces.c */

typedef struct Mlx5Tis {
    Mlx5Object object;
    const Mlx5Object *domain;
    uint8_t priority;
} Mlx5Tis;

typedef struct Mlx5Rqt {
    Mlx5Object object;
    unsigned capacity;
    GPtrArray *queues; /* of Mlx5RawQueue; a power of two */
} Mlx5Rqt;

typedef struct Mlx5Tir {
    Mlx5Object object;
    const Mlx5Object *domain;
    Mlx5RawQueue *queue; /* or else */
    const Mlx5Rqt *table;
    uint8_t context[mlx5_tir_size];
} Mlx5Tir;

extern const RdmaCommand mlx5_interface_commands[];

/* flow-tables.c */

typedef struct Mlx5Match {
    uint8_t bytes[mlx5_match_size];
} Mlx5Match;

typedef struct Mlx5FlowCounter {
    Mlx5Object object;
    RdmaFrameCount count;
} Mlx5FlowCounter;

typedef struct Mlx5FlowEntry {
    Mlx5Match value;
    uint32_t index;
    struct Mlx5FlowGroup *group;
    unsigned actions;
    uint32_t flow_tag;
    GPtrArray *destinations; /* TIRs, and one table at most */
    GPtrArray *counters;
    uint64_t hits;
} Mlx5FlowEntry;

typedef struct Mlx5FlowGroup {
    Mlx5Object object;
    struct Mlx5FlowTable *table;
    uint32_t first;
    uint32_t last;
    Mlx5Match mask;
    GTree *entries; /* by value, then by index */
} Mlx5FlowGroup;

/* Frames only move to tables of a higher level, so every walk ends. */
typedef struct Mlx5FlowTable {
    Mlx5Object object;
    Mlx5TableType type;
    uint8_t level;
    uint32_t size;
    struct Mlx5FlowTable *miss;
    uint64_t misses;
    GQueue groups;  /* by index */
    GTree *entries; /* by index; it owns them */
} Mlx5FlowTable;

extern const RdmaCommand mlx5_flow_commands[];
extern const Mlx5Part mlx5_flow_part;
/* The table that a command names; NULL after refusing it. */
Mlx5FlowTable *mlx5_require_flow_table(Mlx5 *mlx5, RdmaCall *call);
/* The same for a group of that table. */
Mlx5FlowGroup *mlx5_require_flow_group(Mlx5 *mlx5, RdmaCall *call,
                                       uint32_t number);
/* True if frames may go on from @from to @to; else refuses @call. */
bool mlx5_check_next_table(Mlx5 *mlx5, RdmaCall *call,
                           const Mlx5FlowTable *from, const Mlx5FlowTable *to);

/* flow-entries.c */

#define MLX5_LOG_MAX_FLOWS         16
#define MLX5_LOG_MAX_DESTINATIONS  6
#define MLX5_LOG_MAX_FLOW_COUNTERS 3

extern const RdmaCommand mlx5_flow_entry_commands[];
/* For Mlx5FlowTable.entries and Mlx5FlowGroup.entries. */
GTree *mlx5_new_table_entries(void);
GTree *mlx5_new_group_entries(void);
/* The matching entry with the lowest index; or NULL. */
Mlx5FlowEntry *mlx5_match_entry(const Mlx5FlowTable *table,
                                const Mlx5Match *headers);

/* flow-counters.c */
#define MLX5_LOG_COUNTER_BULK 7
extern const RdmaCommand mlx5_flow_counter_commands[];

/* flow-inspect.c */
void mlx5_list_flows(RdmaAdapter *adapter, json_t *rows);

/* steering.c */
void mlx5_steer_frame(RdmaEthernetPort *port, RdmaFrame *frame,
                      RdmaFramePath path);

#endif
