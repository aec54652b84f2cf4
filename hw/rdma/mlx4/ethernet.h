/*
 * The Ethernet side of the ConnectX model: its state and parts.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_MLX4_ETHERNET_H
#define HW_RDMA_MLX4_ETHERNET_H

#include "hw/rdma/mellanox.h"
#include "hw/rdma/mlx4/ethernet-formats.h"

#define MLX4_MAX_ETHERNET_MTU 9900
#define MLX4_LOG_MAX_RSS      7
/* A multicast table's usual entry holds this many. */
#define MLX4_QPS_PER_RULE 248

typedef struct Mlx4 Mlx4;
typedef struct Mlx4Qp Mlx4Qp;

typedef struct Mlx4QpList {
    unsigned count;
    uint32_t qpns[RDMA_MAX_GROUP_MEMBERS];
} Mlx4QpList;

/* What the shared port does not keep. */
typedef struct Mlx4EthernetPort {
    uint16_t vlans[MLX4_PORT_TABLE];
    bool gid_is_v2[MLX4_PORT_TABLE];
    uint8_t vlan_filter[mlx4_vlan_filter_size];
    Mlx4QpList default_multicast;
    Mlx4QpList default_unicast;
} Mlx4EthernetPort;

/* A QP that only spreads frames over a range of others. */
typedef struct Mlx4Rss {
    uint32_t size; /* 0 for any other QP */
    uint32_t base;
    uint32_t udp_base;
    uint32_t default_qpn;
    unsigned inputs;
    uint8_t key[RDMA_RSS_KEY_SIZE];
} Mlx4Rss;

/* ethernet-port.c */
extern const RdmaCommand mlx4_ethernet_commands[];
/* Adds to the reply of QUERY_PORT. */
void mlx4_describe_ethernet_port(RdmaEthernetPort *port, uint8_t *reply);
/* NULL if SET_PORT asks for no Ethernet setting that is known. */
const RdmaLayout *mlx4_ethernet_setting_layout(const RdmaCall *call);
void mlx4_set_ethernet_port(Mlx4 *mlx4, RdmaCall *call);

/* frames.c */
/* Parses the rest of a raw packet QP's WQE. */
bool mlx4_take_frame(MellanoxWqe *wqe, const uint8_t *control);
/* Moves the headers of an LSO segment into the request. */
bool mlx4_take_lso(MellanoxWqe *wqe);
void mlx4_describe_frame(uint8_t *cqe, const RdmaFrame *frame);
/* The part of that which IPoIB has too. */
void mlx4_describe_checksums(uint8_t *cqe, const RdmaFrame *frame);
/* These add RoCE's addresses, which an InfiniBand port ignores. */
void mlx4_add_roce_path(Mlx4 *mlx4, const uint8_t *context, RdmaPath *path);
void mlx4_add_roce_datagram(MellanoxWqe *wqe, const uint8_t *segment);
void mlx4_describe_roce(uint8_t *cqe, const RdmaCompletion *completion);

/* steering.c */
/* Reads RST2INIT_QP's mailbox; false after refusing it. */
bool mlx4_configure_rss(Mlx4 *mlx4, RdmaCall *call, Mlx4Rss *rss);
void mlx4_write_default_group(MellanoxHca *hca, RdmaCall *call);
void mlx4_steer_frame(RdmaEthernetPort *port, RdmaFrame *frame,
                      RdmaFramePath path);

/* rules.c */
extern const RdmaCommand mlx4_rule_commands[];
bool mlx4_manages_steering(Mlx4 *mlx4);
/* Makes INIT_HCA's table of rules stand for the multicast table. */
bool mlx4_adopt_rule_table(Mlx4 *mlx4, RdmaCall *call);
void mlx4_clear_rules(Mlx4 *mlx4);
void mlx4_match_rules(Mlx4 *mlx4, unsigned port, const RdmaFrame *frame,
                      RdmaFramePath path, Mlx4QpList *targets);
unsigned mlx4_list_group_rules(Mlx4 *mlx4, unsigned port, const IbGid *gid,
                               RdmaGroupMember *members);

#endif
