/*
 * The NE020 model's state, and what its files share.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_NES_NES_H
#define HW_RDMA_NES_NES_H

#include "hw/rdma/adapter.h"
#include "hw/rdma/iwarp.h"
#include "hw/rdma/nes/commands.h"
#include "hw/rdma/nes/entries.h"

#define NES_LOG_QPS         13
#define NES_CQS             16384
#define NES_PDS             4096
#define NES_LOG_STAGS       16
#define NES_LOG_ARP_ENTRIES 12
#define NES_LOG_SMALL_PBLS  14
#define NES_LOG_LARGE_PBLS  12
#define NES_SMALL_PBL_PAGES 32
#define NES_LARGE_PBL_PAGES 512
#define NES_CEQS            16
#define NES_TCP_PORTS       65536

/* QPs and CQs below NES_FIRST_IWARP have fixed uses, and come in pairs. */
#define NES_CONTROL_QUEUE     0
#define NES_NIC_QUEUE         16
#define NES_MANAGEMENT_QUEUE  36
#define NES_MANAGEMENT_QUEUES 4
#define NES_FIRST_IWARP       64

/* The engine's name for STag 0. No STag has index 0. */
#define NES_PHYSICAL_KEY    0x80000000
#define NES_STAG_INDEX_MASK 0x0fffff00
#define NES_STAG_KEY_BITS   8

#define NES_CAP_PAU (1u << 0)

typedef enum NesFirmwareState {
    NES_STOPPED,
    NES_RUNNING, /* the control QP exists */
} NesFirmwareState;

/* The start of a row of RdmaCommand. Its WQE is the input. */
#define NES_COMMAND(command, function, format)                                 \
    .opcode = NES_##command, .name = #command, .handler = function,            \
    .states = BIT(NES_RUNNING), .input = &format##_layout

/* Page addresses in the card's own memory. */
typedef struct NesPageList {
    uint64_t *pages;
    uint32_t room;
} NesPageList;

typedef struct NesRing {
    RdmaBuffer buffer;
    NesPageList list;
    uint32_t size; /* in entries; 0 if there is no ring */
} NesRing;

/* Doorbells count the WQEs. The counts never wrap. */
typedef struct NesWorkQueue {
    NesRing ring;
    uint64_t posted;
    uint64_t fetched;
    bool flushed;
} NesWorkQueue;

typedef struct NesEq {
    NesRing ring;
    uint64_t first; /* the count of the ring's first entry */
    uint64_t produced;
    uint64_t consumed; /* the AEQ's only */
} NesEq;

typedef struct NesCq {
    RdmaCq base;
    NesRing ring;
    uint64_t head;
    uint32_t consumed;
    uint32_t doorbell_pd;
    uint64_t event_cookie;
    NesEq *ceq;
    bool needs_acknowledge;
    bool unacknowledged;
    bool event_waits;
    bool polled; /* the driver has consumed an entry */
} NesCq;

typedef struct NesQp {
    RdmaQp base;
    NesWorkQueue send;
    NesWorkQueue receive;

    /* The rest is for iWARP. */
    NesQpState state;
    uint64_t context;
    uint64_t q2;
    uint64_t token;
    bool fast_register;
    bool connected;      /* it has been in RTS */
    bool ended;          /* the driver has been told of the connection's end */
    uint32_t flush_code; /* not 0 while a flush is being written */
    uint64_t last_event; /* the AEQ's count after its latest entry there */
    bool diverted;
    uint32_t last_diverted; /* likewise, of its management CQ */
} NesQp;

typedef enum NesCounter {
    NES_COUNT_RECEIVED_BYTES,
    NES_COUNT_RECEIVED_FRAMES,
    NES_COUNT_RECEIVE_DISCARDS,
    NES_COUNT_SENT_BYTES,
    NES_COUNT_SENT_FRAMES,
    NES_COUNT_SEND_DISCARDS,
    NES_COUNT_RUNTS,
    NES_COUNT_OVERSIZED,
    NES_COUNT_BAD_FCS,
    NES_COUNT_RETRANSMISSIONS,
    NES_COUNTERS,
} NesCounter;

/* A full reset zeroes all of this. */
typedef struct NesState {
    uint32_t interrupt_status; /* of the event queues */
    uint32_t interrupt_mask;
    bool interrupt_held; /* the handler has it, until it writes the mask */
    bool intx;
    uint32_t interface_status;
    uint32_t interface_mask;
    uint32_t timer_status;
    uint32_t timer_control;
    uint32_t eeprom_address;
    uint32_t index;
    uint32_t indexed[NES_INDEX_END / sizeof(uint32_t)];

    NesWorkQueue control;
    bool control_busy;
    uint8_t command[NES_COMMAND_SIZE];
    NesEq ceqs[NES_CEQS];
    NesEq aeq;
    uint32_t listed_pages;

    uint64_t arp[1 << NES_LOG_ARP_ENTRIES]; /* 0 where not valid */
    DECLARE_BITMAP(accelerated_ports, NES_TCP_PORTS);
    uint32_t diverted_rcv_nxt;
    NesQp *diverting; /* not NULL while its frame is being delivered */

    uint64_t filtered_bytes;
    uint64_t filtered_frames;
    uint64_t oversized;
    uint64_t past_retransmissions; /* of QPs that are gone */
    uint64_t counted[NES_COUNTERS];
} NesState;

typedef struct Nes {
    RdmaAdapter adapter;
    RdmaBar registers;
    RdmaBar doorbells;
    RdmaTask link_task;
    RdmaTask control_task;
    RdmaTimer periodic_timer;
    RdmaTimer first_event_timer;
    RdmaCall call;
    uint8_t download[UINT16_MAX];
    NesState state;
} Nes;

static inline Nes *nes_of(RdmaAdapter *adapter)
{
    return container_of(adapter, Nes, adapter);
}

static inline Nes *nes_of_engine(RdmaEngine *engine)
{
    return nes_of(rdma_engine_adapter(engine));
}

static inline NesQp *nes_qp_of(RdmaQp *qp)
{
    return container_of(qp, NesQp, base);
}

static inline NesCq *nes_cq_of(RdmaCq *cq)
{
    return container_of(cq, NesCq, base);
}

static inline bool nes_is_nic(const RdmaQp *qp)
{
    return qp->type == RDMA_QP_RAW_PACKET;
}

static inline NesQp *nes_find_qp(Nes *nes, uint32_t number)
{
    return g_hash_table_lookup(nes->adapter.engine.qps,
                               GUINT_TO_POINTER(number));
}

static inline NesCq *nes_find_cq(Nes *nes, uint32_t number)
{
    return g_hash_table_lookup(nes->adapter.engine.cqs,
                               GUINT_TO_POINTER(number));
}

static inline uint32_t *nes_indexed(Nes *nes, unsigned index)
{
    return &nes->state.indexed[index / sizeof(uint32_t)];
}

static inline RdmaEthernetPort *nes_port(Nes *nes)
{
    return rdma_ethernet_port(&nes->adapter, 1);
}

/* indexed.c, eeprom.c, statistics.c */
uint32_t nes_read_indexed(Nes *nes, uint32_t index);
void nes_write_indexed(Nes *nes, uint32_t index, uint32_t value);
uint16_t nes_read_eeprom(Nes *nes, uint32_t word);
/* False if @index is no counter's. */
bool nes_read_counter(Nes *nes, uint32_t index, uint32_t *value);

/* interrupt.c */
uint32_t nes_interrupt_status(Nes *nes);
/* To follow any change of a cause or a mask. */
void nes_update_interrupt(Nes *nes);
bool nes_claim_interrupt(Nes *nes);
void nes_timer_expired(RdmaTimer *timer);

/* ring.c */
/* Refuses @call if the card's memory for page lists is used up. */
bool nes_list_reserve(Nes *nes, RdmaCall *call, NesPageList *list,
                      uint64_t count);
void nes_list_release(Nes *nes, NesPageList *list);
bool nes_read_pages(Nes *nes, uint64_t address, uint64_t *pages, size_t count);
void nes_buffer_set_contiguous(RdmaBuffer *buffer, NesPageList *list,
                               uint64_t address);
uint32_t nes_ring_size(unsigned code);
void nes_ring_set_contiguous(NesRing *ring, uint64_t address, uint32_t size);
/* From a list of pages at @address. Refuses @call on failure. */
bool nes_ring_load(Nes *nes, RdmaCall *call, NesRing *ring, uint64_t address,
                   uint32_t size, size_t entry_size);
void nes_ring_release(Nes *nes, NesRing *ring);
bool nes_ring_read(Nes *nes, const NesRing *ring, uint64_t count, void *entry,
                   size_t size);
bool nes_ring_publish(Nes *nes, const NesRing *ring, uint64_t count,
                      const void *entry, size_t size);
RdmaFetch nes_fetch(Nes *nes, NesWorkQueue *queue, void *wqe, size_t size);

/* doorbell.c; @pd is that of the doorbell's page, or NES_ANY_PD */
#define NES_ANY_PD UINT32_MAX
void nes_ring_wq(Nes *nes, uint32_t pd, uint32_t value);
void nes_ring_cq(Nes *nes, uint32_t pd, uint32_t value);

/* control.c */
extern const RdmaFirmware nes_firmware;
void nes_create_control_qp(Nes *nes, uint64_t context);
void nes_destroy_control_qp(Nes *nes);
void nes_run_commands(Nes *nes);
void nes_resume_commands(RdmaTask *task);
/* Frees every object, as a reset does. */
void nes_remove_objects(Nes *nes);

/* eq.c */
extern const RdmaCommand nes_eq_commands[];
void nes_release_eq(Nes *nes, NesEq *eq);
unsigned nes_count_ceqs(Nes *nes);
void nes_post_ceqe(Nes *nes, NesCq *cq);
bool nes_ceq_is_drained(Nes *nes, const NesEq *ceq);
void nes_post_aeqe(Nes *nes, uint8_t *entry);
void nes_credit_aeq(Nes *nes, uint32_t count);

/* cq.c */
extern const RdmaCommand nes_cq_commands[];
void nes_remove_cq(Nes *nes, NesCq *cq);
bool nes_write_cqe(NesCq *cq, const void *entry, size_t size);
uint32_t nes_count_consumed(RdmaCq *cq);
void nes_notify(RdmaCq *cq);
void nes_acknowledge_cq(Nes *nes, uint32_t number);
void nes_repeat_first_event(RdmaTimer *timer);

/* stag.c */
extern const RdmaCommand nes_stag_commands[];
unsigned nes_access(unsigned rights);
void nes_remove_stag(Nes *nes, RdmaKey *key);
bool nes_load_pages(RdmaEngine *engine, RdmaKey *key,
                    const RdmaKeyChange *change, uint64_t count);

/* qp.c */
extern const RdmaCommand nes_qp_commands[];
/* An iWARP QP; or NULL, with @call refused. */
NesQp *nes_require_qp(Nes *nes, RdmaCall *call, uint32_t number);
/* Traces it. Refuses @call on failure. */
bool nes_read_context(Nes *nes, RdmaCall *call, const RdmaLayout *layout,
                      void *context);
void nes_remove_qp(Nes *nes, NesQp *qp);
void nes_describe_qp(RdmaQp *qp, json_t *row);

/* connection.c */
extern const RdmaCommand nes_connection_commands[];
/* Takes back the requests that the engine holds, for a later flush. */
void nes_stop_qp(RdmaQp *qp);

/* event.c */
/* @event may be NULL. */
void nes_raise(NesQp *qp, NesEvent code, const IwarpEvent *event);
void nes_raise_iwarp_event(RdmaQp *qp, const IwarpEvent *event);
void nes_raise_engine_event(RdmaEngine *engine, RdmaEvent event,
                            uint32_t number);

/* work.c */
RdmaSge nes_parse_sge(const RdmaQp *qp, const uint8_t *sge);
RdmaFetch nes_fetch_send(RdmaQp *qp, RdmaSendRequest *request);
RdmaFetch nes_fetch_receive(RdmaQp *qp, RdmaReceiveRequest *request);
bool nes_write_completion(RdmaCq *cq, const RdmaCompletion *completion);
bool nes_is_implied(const RdmaCompletion *completion);

/* nic.c */
extern const RdmaCommand nes_table_commands[];
RdmaFetch nes_fetch_frame(RdmaQp *qp, RdmaSendRequest *request);
RdmaFetch nes_fetch_buffer(RdmaQp *qp, RdmaReceiveRequest *request);
bool nes_write_nic_completion(NesCq *cq, const RdmaCompletion *completion);
/* The address in a filter, or 0. */
uint64_t nes_filter_address(Nes *nes, unsigned filter);
/* False if the NIC is down, or the frame too long for its buffers. */
bool nes_deliver(Nes *nes, uint32_t queue, const RdmaFrame *frame);
void nes_steer_frame(RdmaEthernetPort *port, RdmaFrame *frame,
                     RdmaFramePath path);

/* pau.c */
extern const RdmaCommand nes_pau_commands[];
void nes_run_gpr_request(Nes *nes);
void nes_divert(RdmaQp *qp, uint8_t *data, size_t size, uint32_t receive_next);
/* Whether the driver has yet to see a frame that was diverted for @qp. */
bool nes_has_diverted_frames(Nes *nes, const NesQp *qp);

#endif
