/*
 * The ConnectX-2 and ConnectX-3 model: its limits, state and parts.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_MLX4_H
#define HW_RDMA_MLX4_H

#include "hw/rdma/mellanox-objects.h"
#include "hw/rdma/mlx4/contexts.h"
#include "hw/rdma/mlx4/entries.h"
#include "hw/rdma/mlx4/ethernet.h"
#include "hw/rdma/mlx4/mailboxes.h"

#define MLX4_LOG_MAX_QPS  18
#define MLX4_LOG_MAX_SRQS 16
#define MLX4_LOG_MAX_CQS  16
#define MLX4_LOG_MAX_MPTS 19
#define MLX4_LOG_MAX_EQS  7
#define MLX4_LOG_MAX_MCGS 13

#define MLX4_LOG_MAX_WQ_SIZE MELLANOX_LOG_MAX_WQ_SIZE
#define MLX4_LOG_MAX_CQ_SIZE 22
#define MLX4_LOG_MAX_EQ_SIZE 22
#define MLX4_LOG_MAX_MESSAGE 30
#define MLX4_LOG_MAX_LSO     17

#define MLX4_MAX_SEND_WQE    1008
#define MLX4_MAX_SEND_STRIDE 1024
#define MLX4_MAX_FAST_PAGES  512

#define MLX4_VECTORS       (1 << MLX4_LOG_MAX_EQS)
#define MLX4_UARS          1024
#define MLX4_COUNTERS      128
#define MLX4_RESERVED_LKEY 0x500
#define MLX4_CLOCK_MHZ     427

/* What differs between models, and what caps-off= can take away. */
typedef enum Mlx4Capability {
    MLX4_CAP_XRC = 1 << 0,
    MLX4_CAP_ATOMICS = 1 << 1,
    MLX4_CAP_WINDOWS = 1 << 2,
    MLX4_CAP_TYPE_2_WINDOWS = 1 << 3,
    MLX4_CAP_FAST_REGISTRATION = 1 << 4,
    MLX4_CAP_RESERVED_LKEY = 1 << 5,
    MLX4_CAP_COUNTERS = 1 << 6,
    MLX4_CAP_PORT_EVENTS = 1 << 7,
    MLX4_CAP_CQE_64 = 1 << 8,
    MLX4_CAP_EQE_64 = 1 << 9,
    MLX4_CAP_DRIVER_CQ_INIT = 1 << 10,
    MLX4_CAP_RAW_ETHERTYPE = 1 << 11,
    MLX4_CAP_PATH_MIGRATION = 1 << 12,
    MLX4_CAP_BLUEFLAME = 1 << 13,
    MLX4_CAP_TIMESTAMPS = 1 << 14,
    MLX4_CAP_IPOIB_OFFLOADS = 1 << 15,
    MLX4_CAP_ROCE = 1 << 20,
    MLX4_CAP_ROCE_V2 = 1 << 21,
    MLX4_CAP_TSO = 1 << 22,
    MLX4_CAP_FLOW_STEERING = 1 << 23,
    /* Either of these brings it. */
    MLX4_CAP_INVALIDATION =
        MLX4_CAP_TYPE_2_WINDOWS | MLX4_CAP_FAST_REGISTRATION,
} Mlx4Capability;

/* Entries that the device writes, each owned by the parity of its lap. */
typedef struct Mlx4Ring {
    RdmaBuffer buffer;
    uint32_t size;
    uint32_t stride;
} Mlx4Ring;

typedef enum Mlx4Lookahead {
    MLX4_NEXT_UNKNOWN,
    MLX4_NEXT_POSTED,
    MLX4_NEXT_ABSENT, /* until a doorbell */
} Mlx4Lookahead;

typedef struct Mlx4Qp {
    RdmaQp base;
    RdmaBuffer buffer;
    MellanoxWorkQueue send;
    MellanoxWorkQueue receive;
    Mlx4Lookahead next_send;
    Mlx4Rss rss;
    uint16_t sends_released; /* by the CQEs written so far */
    uint8_t context[mlx4_qp_context_size];
} Mlx4Qp;

typedef struct Mlx4Srq {
    MellanoxSrq list;
    uint8_t context[mlx4_srq_context_size];
} Mlx4Srq;

typedef struct Mlx4Cq {
    RdmaCq base;
    Mlx4Ring ring;
    MellanoxArming arming;
    uint8_t context[mlx4_cq_context_size];
} Mlx4Cq;

typedef struct Mlx4 {
    MellanoxHca hca;
    RdmaBar registers;
    RdmaBar uars;
    unsigned capabilities;
    GQueue rules; /* of device-managed steering */

    /* A reset clears this. */
    struct {
        uint8_t error_buffer[mlx4_error_buffer_size];
        uint8_t parameters[mlx4_hca_size]; /* from INIT_HCA */
        uint32_t special_qpn;
        bool has_raw_qps; /* among the special ones */
        /* Each UAR's CQ doorbell, which may be written in halves. */
        uint8_t cq_doorbells[MLX4_UARS][mellanox_cq_doorbell_size];
        /* Added to the counts of the live QPs that use each counter. */
        RdmaQpCounters traffic[MLX4_COUNTERS];
        uint8_t diagnostics[mlx4_diagnostics_size];
        Mlx4EthernetPort ethernet[IB_MAX_ADAPTER_PORTS];
        uint64_t last_rule;
        /* The driver waits for a CQ's interrupt handler only after HW2SW_CQ. */
        bool expects_late_arming;
        uint32_t late_cqn;
    } state;
} Mlx4;

static inline Mlx4 *mlx4_of(RdmaAdapter *adapter)
{
    return container_of(adapter, Mlx4, hca.adapter);
}

static inline Mlx4 *mlx4_of_engine(RdmaEngine *engine)
{
    return mlx4_of(rdma_engine_adapter(engine));
}

/* firmware.c */
extern const RdmaCommand mlx4_firmware_commands[];
/* True if the device has @capability; else refuses, saying it lacks @what. */
bool mlx4_check_capability(Mlx4 *mlx4, RdmaCall *call, unsigned capability,
                           const char *what);

/* doorbell.c */
void mlx4_write_uar(RdmaAdapter *adapter, hwaddr offset, uint64_t value,
                    unsigned size);

/* clock.c */
uint64_t mlx4_read_clock(hwaddr offset, unsigned size);
void mlx4_add_timestamp(uint8_t *cqe);

/* ring.c: the fields are those of the input mailbox; false after refusing. */
bool mlx4_open_buffer(Mlx4 *mlx4, RdmaCall *call, RdmaBuffer *buffer,
                      RdmaField mtt_offset, RdmaField log_pages, uint64_t size);
/* Makes the ring look empty to a driver that expects entry @next. */
bool mlx4_ring_clear(Mlx4 *mlx4, RdmaCall *call, Mlx4Ring *ring, uint32_t next);
bool mlx4_ring_post(Mlx4 *mlx4, const Mlx4Ring *ring, uint32_t index,
                    uint8_t *entry);
/* The stride that INIT_HCA chose with @large. */
uint32_t mlx4_ring_stride(Mlx4 *mlx4, RdmaField large);

/* eq.c */
extern const RdmaCommand mlx4_eq_commands[];
bool mlx4_write_event(MellanoxHca *hca, MellanoxEq *base, uint8_t *eqe);
void mlx4_update_eq(Mlx4 *mlx4, uint32_t eqn, const uint8_t *doorbell);

/* cq.c */
extern const RdmaCommand mlx4_cq_commands[];
void mlx4_destroy_cq(MellanoxHca *hca, void *object);

/* completion.c */
bool mlx4_write_completion(RdmaCq *base, const RdmaCompletion *completion);
uint32_t mlx4_count_consumed(RdmaCq *base);
void mlx4_notify(RdmaCq *base);

/* qp.c */
extern const RdmaCommand mlx4_qp_commands[];
RdmaFetch mlx4_fetch_receive(RdmaQp *base, RdmaReceiveRequest *request);
void mlx4_destroy_qp(MellanoxHca *hca, void *object);
/* Makes the alternate path of a QP's context its primary one. */
void mlx4_migrate_context(uint8_t *context);

/* srq.c */
extern const RdmaCommand mlx4_srq_commands[];

/* send.c */
RdmaFetch mlx4_fetch_send(RdmaQp *base, RdmaSendRequest *request);

/* mpt.c */
extern const RdmaCommand mlx4_mpt_commands[];
bool mlx4_load_pages(RdmaEngine *engine, RdmaKey *key,
                     const RdmaKeyChange *change, uint64_t count);

/* port.c */
extern const RdmaCommand mlx4_port_commands[];
void mlx4_port_changed(RdmaAdapter *adapter, IbPort *port, unsigned changes);
unsigned mlx4_list_group(RdmaEngine *engine, unsigned port, const IbGid *gid,
                         RdmaGroupMember *members);

/* counters.c */
extern const RdmaCommand mlx4_counter_commands[];
void mlx4_count_error(Mlx4 *mlx4, const RdmaCompletion *completion);
void mlx4_count_event(Mlx4 *mlx4, RdmaEvent event);
/* Keeps the traffic of a QP that is going away. */
void mlx4_retire_traffic(Mlx4 *mlx4, const Mlx4Qp *qp);

#endif
