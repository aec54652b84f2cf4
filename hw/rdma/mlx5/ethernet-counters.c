/*
 * The statistics of an Ethernet port, and of its virtual port.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mlx5/ethernet.h"

#define PPCNT 0x5008

enum {
    GROUP_802_3 = 0x00,
    GROUP_RFC_2863 = 0x01,
    GROUP_RFC_2819 = 0x02,
    GROUP_PRIORITY = 0x10,
    GROUP_PHYSICAL = 0x12,
    GROUP_INFINIBAND = 0x20,
};

#define PPCNT_FIELDS(F)                                                        \
    F(local_port, MLX5_BODY(0x00, 23, 16))                                     \
    F(group, MLX5_BODY(0x00, 5, 0))                                            \
    F(clear, MLX5_BODY(0x04, 31, 31))                                          \
    F(priority, MLX5_BODY(0x04, 4, 0))
RDMA_LAYOUT(mlx5_ppcnt, 0x110, PPCNT_FIELDS);

#define COUNTER(offset) MLX5_BODY64(0x08 + (offset))

#define IEEE_FIELDS(F)                                                         \
    F(sent_frames, COUNTER(0x00))                                              \
    F(received_frames, COUNTER(0x08))                                          \
    F(bad_fcs, COUNTER(0x10))                                                  \
    F(sent_bytes, COUNTER(0x20))                                               \
    F(received_bytes, COUNTER(0x28))                                           \
    F(sent_multicast, COUNTER(0x30))                                           \
    F(sent_broadcast, COUNTER(0x38))                                           \
    F(received_multicast, COUNTER(0x40))                                       \
    F(received_broadcast, COUNTER(0x48))                                       \
    F(too_long, COUNTER(0x60))
RDMA_LAYOUT(ieee_802_3, mlx5_ppcnt_size, IEEE_FIELDS);

#define INTERFACE_FIELDS(F)                                                    \
    F(received_bytes, COUNTER(0x00))                                           \
    F(received_unicast, COUNTER(0x08))                                         \
    F(received_errors, COUNTER(0x18))                                          \
    F(sent_bytes, COUNTER(0x28))                                               \
    F(sent_unicast, COUNTER(0x30))                                             \
    F(unsent, COUNTER(0x38))                                                   \
    F(sent_errors, COUNTER(0x40))                                              \
    F(received_multicast, COUNTER(0x48))                                       \
    F(received_broadcast, COUNTER(0x50))                                       \
    F(sent_multicast, COUNTER(0x58))                                           \
    F(sent_broadcast, COUNTER(0x60))
RDMA_LAYOUT(rfc_2863, mlx5_ppcnt_size, INTERFACE_FIELDS);

#define MONITOR_FIELDS(F)                                                      \
    F(bytes, COUNTER(0x08))                                                    \
    F(frames, COUNTER(0x10))                                                   \
    F(broadcast, COUNTER(0x18))                                                \
    F(multicast, COUNTER(0x20))                                                \
    F(bad_fcs, COUNTER(0x28))                                                  \
    F(runts, COUNTER(0x30))                                                    \
    F(too_long, COUNTER(0x38))
RDMA_LAYOUT(rfc_2819, mlx5_ppcnt_size, MONITOR_FIELDS);

#define PRIORITY_FIELDS(F)                                                     \
    F(received_bytes, COUNTER(0x00))                                           \
    F(received_frames, COUNTER(0x20))                                          \
    F(sent_bytes, COUNTER(0x28))                                               \
    F(sent_frames, COUNTER(0x48))
RDMA_LAYOUT(per_priority, mlx5_ppcnt_size, PRIORITY_FIELDS);

#define VPORT_QUERY_FIELDS(F)                                                  \
    F(other_vport, RDMA_BE32(0x08, 31, 31))                                    \
    F(clear, RDMA_BE32(0x18, 31, 31))
RDMA_LAYOUT(mlx5_counter_query, 0x20, VPORT_QUERY_FIELDS);

/* Each has frames, then bytes. */
#define VPORT_FIELDS(F)                                                        \
    F(received_roce_unicast, MLX5_BODY_BYTES(0x20, 16))                        \
    F(sent_roce_unicast, MLX5_BODY_BYTES(0x30, 16))                            \
    F(received_roce_multicast, MLX5_BODY_BYTES(0x40, 16))                      \
    F(sent_roce_multicast, MLX5_BODY_BYTES(0x50, 16))                          \
    F(received_broadcast, MLX5_BODY_BYTES(0x60, 16))                           \
    F(sent_broadcast, MLX5_BODY_BYTES(0x70, 16))                               \
    F(received_unicast, MLX5_BODY_BYTES(0x80, 16))                             \
    F(sent_unicast, MLX5_BODY_BYTES(0x90, 16))                                 \
    F(received_multicast, MLX5_BODY_BYTES(0xa0, 16))                           \
    F(sent_multicast, MLX5_BODY_BYTES(0xb0, 16))
RDMA_LAYOUT(mlx5_vport_counters, 0x210, VPORT_FIELDS);

/* Both directions of one priority, or of all. */
typedef struct Totals {
    RdmaEthernetTraffic in;
    RdmaEthernetTraffic out;
} Totals;

static void add_traffic(RdmaEthernetTraffic *sum,
                        const RdmaEthernetTraffic *part)
{
    sum->frames += part->frames;
    sum->bytes += part->bytes;
    sum->multicast += part->multicast;
    sum->broadcast += part->broadcast;
    sum->too_long += part->too_long;
}

/* Untagged frames have priority 0. */
static Totals add_up(const RdmaEthernetStatistics *statistics,
                     unsigned priorities)
{
    Totals totals = {};

    for (unsigned i = 0; i < RDMA_TRAFFIC_CLASSES; i++) {
        if (priorities & BIT(i % RDMA_UNTAGGED)) {
            add_traffic(&totals.in, &statistics->received[i]);
            add_traffic(&totals.out, &statistics->sent[i]);
        }
    }
    return totals;
}

static void put_802_3(uint8_t *reply, const RdmaEthernetStatistics *statistics)
{
    Totals all = add_up(statistics, UINT_MAX);

    rdma_set(reply, ieee_802_3.sent_frames, all.out.frames);
    rdma_set(reply, ieee_802_3.received_frames, all.in.frames);
    rdma_set(reply, ieee_802_3.bad_fcs, statistics->bad_fcs);
    rdma_set(reply, ieee_802_3.sent_bytes, all.out.bytes);
    rdma_set(reply, ieee_802_3.received_bytes, all.in.bytes);
    rdma_set(reply, ieee_802_3.sent_multicast, all.out.multicast);
    rdma_set(reply, ieee_802_3.sent_broadcast, all.out.broadcast);
    rdma_set(reply, ieee_802_3.received_multicast, all.in.multicast);
    rdma_set(reply, ieee_802_3.received_broadcast, all.in.broadcast);
    rdma_set(reply, ieee_802_3.too_long, all.in.too_long);
}

static void put_2863(uint8_t *reply, const RdmaEthernetStatistics *statistics)
{
    Totals all = add_up(statistics, UINT_MAX);

    rdma_set(reply, rfc_2863.received_bytes, all.in.bytes);
    rdma_set(reply, rfc_2863.received_unicast,
             statistics->received_by_cast.all[RDMA_UNICAST].frames);
    rdma_set(reply, rfc_2863.received_errors,
             statistics->bad_fcs + statistics->runts + all.in.too_long);
    rdma_set(reply, rfc_2863.sent_bytes, all.out.bytes);
    rdma_set(reply, rfc_2863.sent_unicast,
             statistics->sent_by_cast.all[RDMA_UNICAST].frames);
    rdma_set(reply, rfc_2863.unsent, statistics->unsent);
    rdma_set(reply, rfc_2863.sent_errors, all.out.too_long);
    rdma_set(reply, rfc_2863.received_multicast, all.in.multicast);
    rdma_set(reply, rfc_2863.received_broadcast, all.in.broadcast);
    rdma_set(reply, rfc_2863.sent_multicast, all.out.multicast);
    rdma_set(reply, rfc_2863.sent_broadcast, all.out.broadcast);
}

static void put_2819(uint8_t *reply, const RdmaEthernetStatistics *statistics)
{
    Totals all = add_up(statistics, UINT_MAX);

    rdma_set(reply, rfc_2819.bytes, all.in.bytes);
    rdma_set(reply, rfc_2819.frames, all.in.frames);
    rdma_set(reply, rfc_2819.broadcast, all.in.broadcast);
    rdma_set(reply, rfc_2819.multicast, all.in.multicast);
    rdma_set(reply, rfc_2819.bad_fcs, statistics->bad_fcs);
    rdma_set(reply, rfc_2819.runts, statistics->runts);
    rdma_set(reply, rfc_2819.too_long, all.in.too_long);
}

static void put_priority(uint8_t *reply, Totals own)
{
    rdma_set(reply, per_priority.received_bytes, own.in.bytes);
    rdma_set(reply, per_priority.received_frames, own.in.frames);
    rdma_set(reply, per_priority.sent_bytes, own.out.bytes);
    rdma_set(reply, per_priority.sent_frames, own.out.frames);
}

static void read_ppcnt(Mlx5 *mlx5, RdmaCall *call)
{
    const Mlx5Ethernet *ethernet = mlx5_require_local_port(mlx5, call);
    unsigned group = rdma_get(call->input, mlx5_ppcnt.group);
    unsigned priority = rdma_get(call->input, mlx5_ppcnt.priority);
    RdmaAdapter *adapter = &mlx5->adapter;
    uint8_t *reply = call->output;

    if (!ethernet ||
        !rdma_call_check_field(adapter, call, mlx5_ppcnt.clear, 0, 0) ||
        !rdma_call_check_field(adapter, call, mlx5_ppcnt.priority, 0,
                               RDMA_UNTAGGED - 1)) {
        return;
    }
    rdma_set(reply, mlx5_ppcnt.group, group);
    switch (group) {
    case GROUP_802_3:
        put_802_3(reply, &ethernet->port->statistics);
        break;
    case GROUP_RFC_2863:
        put_2863(reply, &ethernet->port->statistics);
        break;
    case GROUP_RFC_2819:
        put_2819(reply, &ethernet->port->statistics);
        break;
    case GROUP_PRIORITY:
        put_priority(reply, add_up(&ethernet->port->statistics, BIT(priority)));
        break;
    case GROUP_PHYSICAL:
    case GROUP_INFINIBAND:
        /* Errors of symbols, lanes and InfiniBand links, which cannot occur. */
        break;
    default:
        rdma_call_refuse(adapter, call, MLX5_BAD_PARAM,
                         "there is no group 0x%x of counters", group);
    }
}

const Mlx5Register mlx5_counter_registers[] = {
    { PPCNT, "PPCNT", &mlx5_ppcnt_layout, read_ppcnt, NULL },
    {},
};

void mlx5_put_count(uint8_t *place, RdmaFrameCount count)
{
    stq_be_p(place, count.frames);
    stq_be_p(place + sizeof(uint64_t), count.bytes);
}

static RdmaFrameCount roce_of(const RdmaCastCounts *counts, RdmaCast cast)
{
    return (RdmaFrameCount){
        counts->all[cast].frames - counts->not_roce[cast].frames,
        counts->all[cast].bytes - counts->not_roce[cast].bytes,
    };
}

static void query_vport_counter(RdmaAdapter *adapter, RdmaCall *call)
{
    const Mlx5Ethernet *ethernet =
        mlx5_require_ethernet(mlx5_of(adapter), call);
    const RdmaCastCounts *in;
    const RdmaCastCounts *out;

    if (!ethernet ||
        !rdma_call_check_field(adapter, call, mlx5_counter_query.other_vport, 0,
                               0) ||
        !rdma_call_check_field(adapter, call, mlx5_counter_query.clear, 0, 0)) {
        return;
    }
    in = &ethernet->port->statistics.received_by_cast;
    out = &ethernet->port->statistics.sent_by_cast;
#define PUT(name, count)                                                       \
    mlx5_put_count(call->output + mlx5_vport_counters.name.offset, count)
    PUT(received_roce_unicast, roce_of(in, RDMA_UNICAST));
    PUT(sent_roce_unicast, roce_of(out, RDMA_UNICAST));
    PUT(received_roce_multicast, roce_of(in, RDMA_MULTICAST));
    PUT(sent_roce_multicast, roce_of(out, RDMA_MULTICAST));
    PUT(received_broadcast, in->not_roce[RDMA_BROADCAST]);
    PUT(sent_broadcast, out->not_roce[RDMA_BROADCAST]);
    PUT(received_unicast, in->not_roce[RDMA_UNICAST]);
    PUT(sent_unicast, out->not_roce[RDMA_UNICAST]);
    PUT(received_multicast, in->not_roce[RDMA_MULTICAST]);
    PUT(sent_multicast, out->not_roce[RDMA_MULTICAST]);
#undef PUT
}

const RdmaCommand mlx5_vport_counter_commands[] = {
    { MLX5_COMMAND(QUERY_VPORT_COUNTER, query_vport_counter),
      .input = &mlx5_counter_query_layout,
      .output = &mlx5_vport_counters_layout },
    {},
};
