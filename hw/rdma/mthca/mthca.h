/*
 * The InfiniHost and InfiniHost III model: its limits, state and parts.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_MTHCA_H
#define HW_RDMA_MTHCA_H

#include "hw/rdma/mellanox-objects.h"
#include "hw/rdma/mthca/contexts.h"
#include "hw/rdma/mthca/entries.h"
#include "hw/rdma/mthca/mailboxes.h"
#include "qemu/units.h"

#define MTHCA_LOG_MAX_QPS  20
#define MTHCA_LOG_MAX_SRQS 10
#define MTHCA_LOG_MAX_CQS  18
#define MTHCA_LOG_MAX_MPTS 20
#define MTHCA_LOG_MAX_EQS  5
#define MTHCA_LOG_MAX_MCGS 15

#define MTHCA_LOG_MAX_WQ_SIZE MELLANOX_LOG_MAX_WQ_SIZE
#define MTHCA_LOG_MAX_CQ_SIZE 17
#define MTHCA_LOG_MAX_EQ_SIZE (MTHCA_LOG_MAX_CQS + 1)
#define MTHCA_MAX_WQ_SIZE     (1 << MTHCA_LOG_MAX_WQ_SIZE)

#define MTHCA_MAX_WQE    1008
#define MTHCA_MAX_STRIDE 1024

#define MTHCA_VECTORS  32
#define MTHCA_UARS     2048
#define MTHCA_DDR_SIZE (128 * MiB)

/* What caps-off= can take away. */
typedef enum MthcaCapability {
    MTHCA_CAP_SRQ = 1 << 0,
    MTHCA_CAP_ATOMICS = 1 << 1,
    MTHCA_CAP_COMMAND_DOORBELLS = 1 << 2,
    MTHCA_CAP_DDR_BAR = 1 << 3,
} MthcaCapability;

/* Where a ring lies: offsets in it count from @base. */
typedef struct MthcaRegion {
    uint32_t key;
    uint32_t pd;
    uint64_t base;
} MthcaRegion;

/* What a doorbell, or the WQE before it, says of a WQE. */
typedef struct MthcaLink {
    uint32_t address;
    uint8_t units;
    uint8_t opcode;
    bool fence;
} MthcaLink;

typedef struct MthcaQueue {
    /* Tavor's have no size, and their doorbells count no sends. */
    MellanoxWorkQueue counts;
    MthcaLink next; /* valid while a WQE is waiting */
} MthcaQueue;

/* On Tavor, the sends that one doorbell announced are a batch. */
typedef struct MthcaBatches {
    uint32_t waiting; /* with the one being fetched */
    uint32_t length;  /* of that one, so far */
    uint32_t number;  /* of that one */
    uint32_t failed;  /* the latest with an error CQE */
} MthcaBatches;

typedef struct MthcaQp {
    RdmaQp base;
    MthcaRegion region;
    MthcaQueue send;
    MthcaQueue receive;
    MthcaBatches batches;
    uint8_t context[mthca_qp_context_size];
} MthcaQp;

typedef struct MthcaSrq {
    RdmaSrq base;
    MthcaRegion region;
    MthcaQueue queue;
    uint32_t uar;
    uint8_t context[mthca_memfree_srq_size];
} MthcaSrq;

typedef struct MthcaCq {
    RdmaCq base;
    MthcaRegion region;
    uint32_t size;
    uint32_t origin; /* the count of an entry that lies in slot 0 */
    MellanoxArming arming;
    bool fired; /* Tavor: its event has not been acknowledged */
    uint8_t context[mthca_cq_context_size];
} MthcaCq;

typedef struct Mthca {
    MellanoxHca hca;
    RdmaBar registers;
    RdmaBar uars;
    MemoryRegion ddr;
    bool memfree;

    /* A reset clears this. */
    struct {
        uint8_t error_buffer[mthca_error_buffer_size];
        uint8_t parameters[mthca_hca_size]; /* from INIT_HCA */
        uint32_t special_qpns[MTHCA_SPECIAL_COUNT];
        uint32_t command_words[MTHCA_COMMAND_DOORBELL_WORDS];
        /* A doorbell may be written in halves. */
        uint32_t first_words[MTHCA_UARS][MTHCA_DOORBELL_COUNT];
    } state;
} Mthca;

static inline Mthca *mthca_of(RdmaAdapter *adapter)
{
    return container_of(adapter, Mthca, hca.adapter);
}

static inline Mthca *mthca_of_engine(RdmaEngine *engine)
{
    return mthca_of(rdma_engine_adapter(engine));
}

static inline MthcaQp *mthca_qp_of(RdmaQp *base)
{
    return container_of(base, MthcaQp, base);
}

static inline bool mthca_has(const Mthca *mthca, MthcaCapability capability)
{
    return !(mthca->hca.adapter.capabilities_off & capability);
}

/*
 * A request's tag has the CQE's wqe field in its low word. A send's goes on
 * with its opcode, and its counter or, on Tavor, the number of its batch.
 */
#define MTHCA_TAG_OPCODE_SHIFT  32
#define MTHCA_TAG_COUNTER_SHIFT 40
#define MTHCA_TAG_COUNTER_MASK  0xffffff

static inline MthcaLink mthca_link_of(const uint8_t *control)
{
    return (MthcaLink){
        .address = rdma_get(control, mthca_control.next_address_by_64) *
                   MTHCA_WQE_ALIGNMENT,
        .units = rdma_get(control, mthca_control.next_units),
        .opcode = rdma_get(control, mthca_control.next_opcode),
        .fence = rdma_get(control, mthca_control.next_fence),
    };
}

/* firmware.c */
extern const RdmaCommand mthca_firmware_commands[];
extern const RdmaCommand mthca_tavor_commands[];
extern const RdmaCommand mthca_memfree_commands[];

/* doorbell.c */
void mthca_write_uar(RdmaAdapter *adapter, hwaddr offset, uint64_t value,
                     unsigned size);

/* memory.c: @what names the thing accessed in the report of a failure. */
extern const RdmaCommand mthca_memory_commands[];
bool mthca_read(RdmaQp *qp, const char *what, const MthcaRegion *region,
                uint64_t offset, void *data, size_t size);
bool mthca_read_shared(MthcaSrq *srq, uint32_t offset, void *data, size_t size);
/* Gives a CQE or an EQE to the driver. */
bool mthca_publish(Mthca *mthca, const char *what, const MthcaRegion *region,
                   uint32_t slot, const uint8_t *entry);
/* From the mailbox's mthca_ring_context; false after refusing @call. */
bool mthca_open_ring(Mthca *mthca, RdmaCall *call, uint32_t pd,
                     unsigned log_max_size, MthcaRegion *region);
/* Where doorbell record @index of @uar lies in ICM. */
uint64_t mthca_record_address(Mthca *mthca, uint32_t uar, uint32_t index);

/* eq.c */
extern const RdmaCommand mthca_eq_commands[];
bool mthca_write_event(MellanoxHca *hca, MellanoxEq *base, uint8_t *eqe);
void mthca_command_eq(Mthca *mthca, uint32_t uar, const uint8_t *doorbell);
void mthca_set_eq_consumed(Mthca *mthca, uint32_t eqn, uint32_t consumed);
/* The masks have a bit for each EQ. */
void mthca_arm_eqs(Mthca *mthca, uint32_t mask);
uint32_t mthca_event_causes(Mthca *mthca);
void mthca_clear_event_causes(Mthca *mthca, uint32_t mask);

/* cq.c */
extern const RdmaCommand mthca_cq_commands[];
void mthca_destroy_cq(MellanoxHca *hca, void *object);

/* completion.c */
bool mthca_write_completion(RdmaCq *base, const RdmaCompletion *completion);
uint32_t mthca_count_consumed(RdmaCq *base);
void mthca_notify(RdmaCq *base);
/* Acts on Tavor's mthca_ring_doorbell. */
void mthca_command_cq(MthcaCq *cq, const uint8_t *doorbell);

/* qp.c */
extern const RdmaCommand mthca_qp_commands[];
void mthca_destroy_qp(MellanoxHca *hca, void *object);
void mthca_raise_event(RdmaEngine *engine, RdmaEvent event, uint32_t number);

/* srq.c */
extern const RdmaCommand mthca_tavor_srq_commands[];
extern const RdmaCommand mthca_memfree_srq_commands[];

/* chain.c */
void mthca_ring_send(MthcaQp *qp, const uint8_t *doorbell);
/* Reads the next send WQE into @data, with room for MTHCA_MAX_WQE bytes. */
RdmaFetch mthca_take_send(MthcaQp *qp, MthcaLink *link, uint32_t *counter,
                          uint8_t *data);
/* Tavor's driver is about to flush the rest of @batch by itself. */
void mthca_abandon_batch(MthcaQp *qp, uint32_t batch);
bool mthca_is_implied(const RdmaCompletion *completion);

/* send.c */
RdmaFetch mthca_fetch_send(RdmaQp *base, RdmaSendRequest *request);

/* receive.c */
void mthca_ring_receive(Mthca *mthca, MthcaQueue *queue, const char *kind,
                        const uint8_t *doorbell);
RdmaFetch mthca_fetch_receive(RdmaQp *base, RdmaReceiveRequest *request);
RdmaFetch mthca_fetch_shared(RdmaSrq *base, RdmaReceiveRequest *request);
uint32_t mthca_count_shared(RdmaSrq *base);

/* port.c */
extern const RdmaCommand mthca_port_commands[];
unsigned mthca_list_group(RdmaEngine *engine, unsigned port, const IbGid *gid,
                          RdmaGroupMember *members);

#endif
