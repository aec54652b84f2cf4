/*
 * The NetXtreme-E model: its state, and what its Ethernet and RoCE halves ask
 * of each other.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_BNXT_H
#define HW_RDMA_BNXT_H

#include "hw/rdma/adapter.h"

#define BNXT_PORT       1 /* a PCI function has one */
#define BNXT_PAGE_SHIFT 12
#define BNXT_PAGE_SIZE  (1 << BNXT_PAGE_SHIFT)
/* Of every entry of a notification or an Ethernet ring. */
#define BNXT_ENTRY_SIZE 16

/* Where the RoCE command queue's registers lie in the register BAR. */
#define BNXT_RCFW_OFFSET 0x600
#define BNXT_RCFW_SIZE   0x200

/* The doorbell BAR: 32-bit doorbells, then pages of 64-bit ones. */
#define BNXT_NARROW_DOORBELLS_SIZE 0x10000
#define BNXT_DOORBELL_BAR_SIZE     0x800000
#define BNXT_DOORBELL_PAGES                                                    \
    ((BNXT_DOORBELL_BAR_SIZE - BNXT_NARROW_DOORBELLS_SIZE) / BNXT_PAGE_SIZE)

/*
 * The firmware has two channels, HWRM and RCFW, and RdmaFirmware one list of
 * opcodes and one of statuses. There, RCFW's lie above HWRM's.
 */
#define BNXT_RCFW_OPCODE(opcode) (0x4000 | (opcode))

/* What a call of either channel carries besides its request. */
#define BNXT_CALL_FIELDS(F)                                                    \
    F(cmpl_ring, RDMA_LE16(2, 15, 0))                                          \
    F(sequence, RDMA_LE16(4, 15, 0))                                           \
    F(target, RDMA_LE16(6, 15, 0))                                             \
    F(response_address, RDMA_LE64(8, 63, 0))
RDMA_LAYOUT(bnxt_call, 16, BNXT_CALL_FIELDS);

typedef enum BnxtDoorbellType {
    BNXT_DB_SQ = 0x0,
    BNXT_DB_RQ = 0x1,
    BNXT_DB_SRQ = 0x2,
    BNXT_DB_SRQ_ARM = 0x3,
    BNXT_DB_CQ = 0x4,
    BNXT_DB_CQ_ARM_SOLICITED = 0x5,
    BNXT_DB_CQ_ARM_ALL = 0x6,
    BNXT_DB_CQ_ARM_ENABLE = 0x7,
    BNXT_DB_SRQ_ARM_ENABLE = 0x8,
    BNXT_DB_CQ_CUTOFF_ACK = 0x9,
    BNXT_DB_NQ = 0xa,
    BNXT_DB_NQ_ARM = 0xb,
    BNXT_DB_NQ_MASK = 0xe,
    BNXT_DB_NULL = 0xf,
} BnxtDoorbellType;

typedef struct BnxtDoorbell {
    BnxtDoorbellType type;
    uint32_t xid;
    uint32_t index; /* without the epoch and toggle bits */
    uint32_t page;  /* 0 is the kernel's */
    uint64_t value; /* as written, for the trace */
} BnxtDoorbell;

/* What differs between models, and what caps-off= can take away. */
typedef enum BnxtCapability {
    BNXT_CAP_P5 = 1 << 0, /* the 575xx generation */
    BNXT_CAP_ROCE_V1 = 1 << 1,
    BNXT_CAP_ROCE_V2 = 1 << 2,
    BNXT_CAP_ATOMICS = 1 << 3,
    BNXT_CAP_RECOVERY = 1 << 4,
} BnxtCapability;

typedef enum BnxtCast {
    BNXT_UNICAST,
    BNXT_MULTICAST,
    BNXT_BROADCAST,
    BNXT_CASTS,
} BnxtCast;

typedef struct BnxtTraffic {
    uint64_t packets[BNXT_CASTS];
    uint64_t discards;
    uint64_t errors;
    uint64_t bytes[BNXT_CASTS];
} BnxtTraffic;

/* What a statistics context shows the driver, in this order. */
typedef struct BnxtCounters {
    BnxtTraffic received;
    BnxtTraffic sent;
} BnxtCounters;

typedef struct Bnxt {
    RdmaAdapter adapter;
    unsigned capabilities;
    struct BnxtFunction *function; /* function.h */
    struct BnxtRoce *roce;         /* roce.h */
} Bnxt;

static inline Bnxt *bnxt_of(RdmaAdapter *adapter)
{
    return container_of(adapter, Bnxt, adapter);
}

static inline Bnxt *bnxt_of_engine(RdmaEngine *engine)
{
    return bnxt_of(rdma_engine_adapter(engine));
}

static inline bool bnxt_is_p5(const Bnxt *bnxt)
{
    return bnxt->capabilities & BNXT_CAP_P5;
}

/* It has the addresses of the driver's L2 filters. RoCE sets its GIDs. */
static inline RdmaEthernetPort *bnxt_port(Bnxt *bnxt)
{
    return rdma_ethernet_port(&bnxt->adapter, BNXT_PORT);
}

/* pages.c */

#define BNXT_MAX_LEVELS 2
/* A list is named by its address, with its levels in the low bits. */
#define BNXT_LEVEL_MASK UINT64_C(3)

/*
 * Sets and activates @buffer: @size bytes, from @offset in its first page on.
 * With no levels, they are contiguous at @address. Tables have 4 KiB pages.
 * False if @levels, @page_shift or the alignment of @address is impossible.
 */
bool bnxt_open_pages(Bnxt *bnxt, RdmaBuffer *buffer, uint64_t address,
                     unsigned levels, unsigned page_shift, uint64_t offset,
                     uint64_t size);
/* For RdmaFrontOps.read_pages. */
void bnxt_read_pages(RdmaEngine *engine, const RdmaBuffer *buffer,
                     uint64_t first, unsigned count, uint64_t *pages);

/* completion.c */

/* Whether RING_ALLOC has made @ring, as one with an interrupt of its own. */
bool bnxt_has_nq(Bnxt *bnxt, uint32_t ring);
/*
 * Sets the valid bit of @entry, appends and traces it, and interrupts if the
 * ring is armed. Reports it and returns false if the ring is gone or full.
 */
bool bnxt_post_to_nq(Bnxt *bnxt, uint32_t ring, const RdmaLayout *layout,
                     uint8_t entry[BNXT_ENTRY_SIZE]);

/* statistics.c */
bool bnxt_has_statistics(Bnxt *bnxt, uint32_t context);

/* What the RoCE half provides. */

extern const RdmaFrontOps bnxt_roce_front;
extern const RdmaCommand bnxt_roce_firmware_commands[];
extern const RdmaCommand bnxt_roce_counter_commands[];
extern const RdmaCommand bnxt_roce_address_commands[];
extern const RdmaCommand bnxt_roce_memory_commands[];
extern const RdmaCommand bnxt_roce_queue_commands[];
extern const RdmaCommand bnxt_roce_qp_commands[];

/* Sets bnxt->roce. Its RdmaCall must stay in place until the finalize. */
void bnxt_roce_init(Bnxt *bnxt);
/* On any reset, FUNC_RESET too, and when the firmware dies. */
void bnxt_roce_reset(Bnxt *bnxt);
/* Follows a reset. */
void bnxt_roce_finalize(Bnxt *bnxt);

/* @offset counts from BNXT_RCFW_OFFSET. Dead firmware gets neither call. */
void bnxt_roce_write_register(Bnxt *bnxt, hwaddr offset, uint64_t value,
                              unsigned size);
/* Those on the RoCE path, other than a notification ring's. Not yet traced. */
void bnxt_roce_doorbell(Bnxt *bnxt, const BnxtDoorbell *doorbell);

/* RdmaFirmware's callbacks, for the calls that are not HWRM's. */
void bnxt_roce_load(RdmaAdapter *adapter, RdmaCall *call);
void bnxt_roce_finish(RdmaAdapter *adapter, RdmaCall *call);
uint32_t bnxt_roce_qp_of(const RdmaCall *call);

/* Adds RoCE's traffic, if it is counted in @context. Called once a period. */
void bnxt_roce_count(Bnxt *bnxt, uint32_t context, BnxtCounters *counters);
/* As RdmaAdapterClass's. */
void bnxt_roce_describe_qp(RdmaQp *qp, json_t *row);
void bnxt_roce_list_objects(Bnxt *bnxt, json_t *rows);

#endif
