/*
 * The firmware's own state, and the calls between its files.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_MLX5_CORE_H
#define HW_RDMA_MLX5_CORE_H

#include "hw/rdma/mlx5/messages.h"
#include "hw/rdma/mlx5/mlx5.h"

#define MLX5_VECTORS           64
#define MLX5_LOG_MAX_RING_SIZE 22
#define MLX5_CLOCK_KHZ         156250

typedef struct Mlx5Slot {
    RdmaCall call;
    uint64_t address;
    uint8_t entry[mlx5_slot_size];
    bool busy;
    bool announced; /* an EQ took command events when it started */
} Mlx5Slot;

typedef struct Mlx5Firmware {
    Mlx5Slot slots[MLX5_COMMAND_SLOTS];
    /* The guest's command that is running, and its whole request. */
    const Mlx5Slot *running;
    const uint8_t *request;

    uint8_t segment[mlx5_segment_size];
    uint32_t gateway_lock; /* the semaphore behind the gateway */
    /* Of each UAR, for a driver that writes a doorbell in two halves. */
    uint32_t first_halves[1 << MLX5_LOG_UARS];

    uint16_t issi;
    GTree *pages; /* a guest could make the keys of a hash table collide */
    bool awaits_pages;
    uint8_t port_event; /* the last about its state */
} Mlx5Firmware;

typedef struct Mlx5Eq Mlx5Eq;

/* parts.c: the lists end with NULL. */
extern const RdmaCommand *const mlx5_command_tables[];
extern const Mlx5Register *const mlx5_register_tables[];
extern const RdmaLayout *const mlx5_capability_layouts[MLX5_PAGE_COUNT];
extern const Mlx5Part *const mlx5_parts[];
void mlx5_set_class_hooks(RdmaAdapterClass *class);

/* segment.c */
void mlx5_reset_segment(Mlx5 *mlx5);
/* The access lies inside the segment. */
uint64_t mlx5_read_segment(Mlx5 *mlx5, hwaddr offset, unsigned size);
void mlx5_write_segment(Mlx5 *mlx5, hwaddr offset, uint64_t value,
                        unsigned size);
uint64_t mlx5_clock(void);
/* For RdmaAdapterClass. */
void mlx5_fail(RdmaAdapter *adapter);

/* gateway.c */
void mlx5_add_gateway(Mlx5 *mlx5);
void mlx5_reset_gateway(Mlx5 *mlx5);
/* Before the write reaches configuration space; true if it was taken. */
bool mlx5_write_gateway(Mlx5 *mlx5, uint32_t address, uint32_t value, int size);

/* command.c */
extern const RdmaFirmware mlx5_firmware;
void mlx5_ring_commands(Mlx5 *mlx5, uint64_t queue, uint32_t slots);

/* firmware.c */
extern const RdmaCommand mlx5_firmware_commands[];
/* Ends what INIT_HCA began, and ENABLE_HCA too. */
void mlx5_disable(Mlx5 *mlx5);

/* capabilities.c */
extern const RdmaCommand mlx5_capability_commands[];
extern const Mlx5Part mlx5_core_part;
void mlx5_gather_capabilities(Mlx5 *mlx5);

/* firmware-pages.c */
extern const RdmaCommand mlx5_page_commands[];
GTree *mlx5_new_page_set(void);
/* True if the driver gave what INIT_HCA needs; else refuses @call. */
bool mlx5_check_pages(Mlx5 *mlx5, RdmaCall *call);
/* Asks for pages, or offers them back, as the number of objects changes. */
void mlx5_balance_pages(Mlx5 *mlx5);

/* object.c */
void mlx5_init_tables(Mlx5 *mlx5);
void mlx5_free_tables(Mlx5 *mlx5);
void mlx5_destroy_all(Mlx5 *mlx5);
void mlx5_report_leaks(Mlx5 *mlx5);
/* A QP, SQ or RQ; or NULL. */
Mlx5Queue *mlx5_lookup_queue(Mlx5 *mlx5, uint32_t number);
void mlx5_list_objects(RdmaAdapter *adapter, json_t *rows);

/* register.c */
extern const RdmaCommand mlx5_register_commands[];
extern const Mlx5Register mlx5_common_registers[];

/* doorbell.c */
void mlx5_write_uar(Mlx5 *mlx5, hwaddr offset, uint64_t value, unsigned size);

/* eq.c: posting changes the entry's owner bit. */
extern const RdmaCommand mlx5_eq_commands[];
uint32_t mlx5_eq_uar(const Mlx5Eq *eq);
void mlx5_update_eq(Mlx5 *mlx5, Mlx5Eq *eq, const uint8_t *doorbell, bool arm);
void mlx5_post_to_eq(Mlx5 *mlx5, Mlx5Eq *eq, const RdmaLayout *layout,
                     uint8_t *eqe);
/* The queue that asked for events of this type; or NULL. */
Mlx5Eq *mlx5_subscriber(Mlx5 *mlx5, unsigned type);
/* To that queue. False if there is none. */
bool mlx5_post_event(Mlx5 *mlx5, const RdmaLayout *layout, uint8_t *eqe);
void mlx5_raise_event(RdmaEngine *engine, RdmaEvent event, uint32_t number);

/* cq.c */
extern const RdmaCommand mlx5_cq_commands[];

/* completion.c */
void mlx5_arm_cq(Mlx5Cq *cq, const uint8_t *doorbell);
/* Writes entry number cq->base.produced. */
bool mlx5_post_cqe(Mlx5Cq *cq, uint8_t *cqe);
bool mlx5_write_completion(RdmaCq *base, const RdmaCompletion *completion);
uint32_t mlx5_count_consumed(RdmaCq *base);
void mlx5_notify(RdmaCq *base);

/* port.c */
extern const RdmaCommand mlx5_port_commands[];
extern const Mlx5Part mlx5_port_part;
/* NULL after refusing @call. */
IbPort *mlx5_require_infiniband(Mlx5 *mlx5, RdmaCall *call, unsigned number);
void mlx5_port_changed(RdmaAdapter *adapter, IbPort *port, unsigned changes);

/* roce.c */
extern const RdmaCommand mlx5_roce_commands[];
extern const Mlx5Part mlx5_roce_part;

#endif
