/*
 * What the driver creates by command: numbered objects, and their page lists.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_MLX5_OBJECTS_H
#define HW_RDMA_MLX5_OBJECTS_H

#include "hw/rdma/mellanox-objects.h"
#include "hw/rdma/mlx5/formats.h"

typedef struct Mlx5 Mlx5;
typedef struct Mlx5Object Mlx5Object;
typedef struct Mlx5Queue Mlx5Queue;

/* object.c */

/*
 * In the order in which a reset destroys them. QPs, SQs and RQs share their
 * numbers, and so do the three kinds of shared receive queue.
 */
typedef enum Mlx5Kind {
    MLX5_FLOW_GROUP,
    MLX5_FLOW_TABLE,
    MLX5_FLOW_COUNTER,
    MLX5_TIR,
    MLX5_RQT,
    MLX5_SQ,
    MLX5_RQ,
    MLX5_QP,
    MLX5_TIS,
    MLX5_SRQ,
    MLX5_XRC_SRQ,
    MLX5_RMP,
    MLX5_MKEY,
    MLX5_CQ,
    MLX5_EQ,
    MLX5_Q_COUNTER,
    MLX5_TRANSPORT_DOMAIN,
    MLX5_XRCD,
    MLX5_PD,
    MLX5_UAR,
    MLX5_KIND_COUNT,
} Mlx5Kind;

#define MLX5_MAX_USES 8

/* Undoes what the object's maker did. The table frees the object itself. */
typedef void Mlx5Destroy(Mlx5 *mlx5, void *object);

/* The first member of every object. */
struct Mlx5Object {
    Mlx5Kind kind;
    uint32_t number;
    /* Set it once there is something to undo. */
    Mlx5Destroy *destroy;
    /* While it is not 0, a command to destroy the object is refused. */
    unsigned users;

    /* private */
    Mlx5Object *uses[MLX5_MAX_USES];
};

typedef struct Mlx5Table {
    GHashTable *objects;
    unsigned long *taken;
    uint32_t next;
    uint32_t highest; /* ever given out */
} Mlx5Table;

const char *mlx5_kind_name(Mlx5Kind kind);
/* Its numbers are below 2 to this power; for the capabilities. */
unsigned mlx5_log_max(Mlx5Kind kind);

/*
 * A zeroed object of @size bytes, whose number is now in the reply as an
 * mlx5_created; NULL after refusing @call. If the handler refuses later, it
 * calls mlx5_destroy().
 */
void *mlx5_create(Mlx5 *mlx5, RdmaCall *call, Mlx5Kind kind, size_t size);
void mlx5_destroy(Mlx5 *mlx5, void *object);
/* NULL unless the number is that of an object of this kind. */
void *mlx5_lookup(Mlx5 *mlx5, Mlx5Kind kind, uint32_t number);
/* The same, but refuses @call with BAD_RESOURCE. */
void *mlx5_require(Mlx5 *mlx5, RdmaCall *call, Mlx5Kind kind, uint32_t number);
/* The same, and the object counts @user until that is destroyed. */
void *mlx5_use(Mlx5 *mlx5, RdmaCall *call, void *user, Mlx5Kind kind,
               uint32_t number);
/* Ends one mlx5_use() early. @object may be NULL. */
void mlx5_release(void *user, void *object);
/* A list whose members count it among their users. */
GPtrArray *mlx5_new_holder(void);
/* Adds to such a list; NULL after refusing @call. */
void *mlx5_hold(Mlx5 *mlx5, RdmaCall *call, GPtrArray *holder, Mlx5Kind kind,
                uint32_t number);
/* The lowest from @number on; or NULL. */
Mlx5Object *mlx5_next_object(Mlx5 *mlx5, Mlx5Kind kind, uint32_t number);
/* Refuses @call instead while the object has users. */
void mlx5_destroy_unused(Mlx5 *mlx5, RdmaCall *call, void *object);
/* A whole DESTROY or DEALLOC command. */
void mlx5_destroy_named(Mlx5 *mlx5, RdmaCall *call, Mlx5Kind kind);

/* pages.c */

/*
 * Makes buffer->pages @count long, keeping its entries; new ones are
 * RDMA_NO_PAGE. Sets page_count, which the owner may lower, and returns the
 * list to write in. NULL if the device has no memory left for lists.
 */
uint64_t *mlx5_buffer_reserve(Mlx5 *mlx5, RdmaBuffer *buffer, uint64_t count);
/* Does nothing to a zeroed buffer. */
void mlx5_buffer_free(Mlx5 *mlx5, RdmaBuffer *buffer);

/* Where a command describes a queue's buffer. */
typedef struct Mlx5BufferFormat {
    const RdmaField *log_page_size; /* less 12 */
    const RdmaField *page_offset;   /* in 64ths of a page */
    size_t list_offset;
} Mlx5BufferFormat;

/* Fills in and activates a zeroed buffer; false after refusing @call. */
bool mlx5_buffer_load(Mlx5 *mlx5, RdmaCall *call, RdmaBuffer *buffer,
                      const Mlx5BufferFormat *format, uint64_t size);

/* cq.c */

typedef struct Mlx5Cq {
    Mlx5Object object;
    RdmaCq base;

    /* private */
    RdmaBuffer buffer;
    uint32_t stride;
    uint32_t uar;
    uint64_t record_address;
    struct Mlx5Eq *eq;
    MellanoxArming arming;
    uint8_t context[MLX5_HEADER_SIZE + 0x40];
} Mlx5Cq;

/* Work queues */

typedef struct Mlx5QCounter Mlx5QCounter;

#define MLX5_TAG_OPCODE_SHIFT 16

/* A request's tag. The bits from 24 up are the queue's own. */
static inline uint64_t mlx5_tag(uint16_t wqe_counter, uint8_t wqe_opcode)
{
    return wqe_counter | (uint32_t)wqe_opcode << MLX5_TAG_OPCODE_SHIFT;
}

/* A queue may leave out what it never needs. */
typedef struct Mlx5QueueOps {
    /* An mlx5_send_doorbell, which came through the queue's own UAR. */
    void (*ring)(Mlx5Queue *queue, const uint8_t *doorbell);
    RdmaFetch (*fetch_send)(Mlx5Queue *queue, RdmaSendRequest *request);
    RdmaFetch (*fetch_receive)(Mlx5Queue *queue, RdmaReceiveRequest *request);
    /*
     * Adds to or corrects @cqe, which has the opcodes, QPN, user index, WQE
     * counter, byte count, immediate, solicited bit and error codes already.
     */
    void (*complete)(Mlx5Queue *queue, const RdmaCompletion *completion,
                     uint8_t *cqe);
    /* Before the event's entry is posted. */
    void (*notice)(Mlx5Queue *queue, RdmaEvent event);
    /* RdmaAdapterClass.describe_qp */
    void (*describe)(Mlx5Queue *queue, json_t *row);
} Mlx5QueueOps;

/* The start of every QP, SQ and RQ. Every RdmaQp of the engine is in one. */
struct Mlx5Queue {
    Mlx5Object object;
    RdmaQp base;
    const Mlx5QueueOps *ops;
    uint32_t uar;
    uint32_t user_index;
    Mlx5QCounter *counter; /* may be NULL */
};

static inline Mlx5Queue *mlx5_queue_of(const RdmaQp *qp)
{
    return container_of((RdmaQp *)qp, Mlx5Queue, base);
}

/* counters.c: 0 names no counter. False after refusing @call. */
bool mlx5_bind_counter(Mlx5 *mlx5, RdmaCall *call, Mlx5Queue *queue,
                       unsigned number);
/* Before rdma_qp_remove(). */
void mlx5_unbind_counter(Mlx5Queue *queue);
/* For Mlx5QueueOps.complete and .notice. */
void mlx5_count_error(Mlx5Queue *queue, const RdmaCompletion *completion);
void mlx5_count_event(Mlx5Queue *queue, RdmaEvent event);

#endif
