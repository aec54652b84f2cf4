/*
 * The ConnectX-4 model: its limits, state and parts. parts.c lists what each
 * part contributes.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_MLX5_H
#define HW_RDMA_MLX5_H

#include "hw/rdma/mlx5/capabilities.h"
#include "hw/rdma/mlx5/objects.h"
#include "hw/rdma/mlx5/opcodes.h"

/* Each PCI function of the card has one port. */
#define MLX5_PORT 1

#define MLX5_LOG_MAX_WQ_SIZE 15
#define MLX5_LOG_MAX_MESSAGE 30
#define MLX5_COMMAND_SLOTS   32
#define MLX5_ROCE_ADDRESSES  IB_MAX_GUIDS

/* What caps-off= can take away. */
typedef enum Mlx5Feature {
    MLX5_HAS_ATOMICS = 1 << 0,
    MLX5_HAS_WINDOWS = 1 << 1,
    MLX5_HAS_CQ_RESIZE = 1 << 2,
    MLX5_HAS_CQ_MODERATION = 1 << 3,
    MLX5_HAS_ROCE = 1 << 4,
    MLX5_HAS_ROCE_V2 = 1 << 5,
    MLX5_HAS_CHECKSUMS = 1 << 6,
    MLX5_HAS_TSO = 1 << 7,
} Mlx5Feature;

/* RdmaAdapter.firmware_state */
typedef enum Mlx5FirmwareState {
    MLX5_DISABLED,
    MLX5_ENABLED, /* after ENABLE_HCA */
    MLX5_OPEN,    /* after INIT_HCA */
} Mlx5FirmwareState;

/* RdmaCommand.states */
#define MLX5_IF_DISABLED (1 << MLX5_DISABLED)
#define MLX5_IF_ENABLED  (1 << MLX5_ENABLED)
#define MLX5_IF_OPEN     (1 << MLX5_OPEN)
#define MLX5_IF_STARTED  (MLX5_IF_ENABLED | MLX5_IF_OPEN)

/*
 * The start of a row of a command table. A message that is shorter than the
 * row's layout is refused; a longer reply ends in zeros.
 */
#define MLX5_COMMAND_IF(command, function, when)                               \
    .opcode = MLX5_OP_##command, .name = #command, .handler = (function),      \
    .states = (when)
#define MLX5_COMMAND(command, function)                                        \
    MLX5_COMMAND_IF(command, function, MLX5_IF_OPEN)

/* A row of a table of ACCESS_REG's registers; no name ends the table. */
typedef struct Mlx5Register {
    uint16_t id;
    const char *name;
    const RdmaLayout *layout; /* of MLX5_BODY fields, in both directions */
    /* The reply starts zeroed. Either may be NULL, and either may refuse. */
    void (*read)(Mlx5 *mlx5, RdmaCall *call);
    void (*write)(Mlx5 *mlx5, RdmaCall *call); /* then the register is read */
} Mlx5Register;

/* Every member is optional. */
typedef struct Mlx5Part {
    /* Sets its bits in the maximum capabilities. */
    void (*describe)(Mlx5 *mlx5, Mlx5Capabilities *capabilities);
    /* INIT_HCA has succeeded. */
    void (*open)(Mlx5 *mlx5);
    /*
     * On TEARDOWN_HCA and every reset, open or not, before the objects go.
     * Frees what the part keeps in Mlx5.state, which is zeroed next.
     */
    void (*close)(Mlx5 *mlx5);
} Mlx5Part;

typedef struct Mlx5RoceAddress {
    bool valid;
    IbFraming framing;
    uint8_t l3_type;
    uint64_t mac;
    bool has_vlan;
    uint16_t vlan;
} Mlx5RoceAddress;

struct Mlx5 {
    RdmaAdapter adapter;
    RdmaBar bar;
    unsigned features;
    Mlx5Capabilities maximum;
    Mlx5Capabilities current;
    Mlx5Table tables[MLX5_KIND_COUNT];
    uint32_t live[MLX5_KIND_COUNT];
    GPtrArray *remains; /* destroyed by a reset, and not yet freed */
    uint64_t listed_pages;
    struct Mlx5Firmware *firmware;

    /* TEARDOWN_HCA and a reset clear this. */
    struct {
        /* The GIDs are in the port's RocePort. */
        Mlx5RoceAddress roce_addresses[MLX5_ROCE_ADDRESSES];

        /* Of QPs and keys. */
        GHashTable *groups; /* from a multicast GID to its QPs; may be NULL */

        /* Of Ethernet; NULL on InfiniBand. */
        struct Mlx5Ethernet *ethernet;
    } state;
};

static inline Mlx5 *mlx5_of(RdmaAdapter *adapter)
{
    return container_of(adapter, Mlx5, adapter);
}

static inline Mlx5 *mlx5_of_engine(RdmaEngine *engine)
{
    return mlx5_of(rdma_engine_adapter(engine));
}

static inline bool mlx5_is_ethernet(Mlx5 *mlx5)
{
    return rdma_adapter_port_type(&mlx5->adapter, MLX5_PORT) ==
           RDMA_LINK_ETHERNET;
}

static inline unsigned mlx5_op_mod(const RdmaCall *call)
{
    return rdma_get(call->arguments, mlx5_arguments.op_mod);
}

/* The object or register that the header names. */
static inline uint32_t mlx5_number(const RdmaCall *call)
{
    return rdma_get(call->arguments, mlx5_arguments.number);
}

/*
 * command.c. call->input has a message's first RDMA_CALL_MAILBOX bytes. Refuse
 * with rdma_call_refuse() and its kin, which derive the syndrome.
 */

/* Any part of the whole message; NULL after refusing one that is too short. */
const uint8_t *mlx5_input_at(Mlx5 *mlx5, RdmaCall *call, uint64_t offset,
                             uint64_t size);
size_t mlx5_input_size(Mlx5 *mlx5, const RdmaCall *call);
size_t mlx5_output_size(Mlx5 *mlx5, const RdmaCall *call);
/* True if a MODIFY command selects only @known fields; else refuses. */
bool mlx5_check_changes(Mlx5 *mlx5, RdmaCall *call, uint64_t selected,
                        uint64_t known);
/* True if the device has @feature; else refuses, saying that it lacks @what. */
bool mlx5_check_feature(Mlx5 *mlx5, RdmaCall *call, Mlx5Feature feature,
                        const char *what);

/* port.c: an Ethernet port is opened by PAOS; its events need no help. */

/* Sets a RoCE path's framing, source MAC and VLAN ID from its gid_index. */
bool mlx5_resolve_roce_source(Mlx5 *mlx5, RdmaPath *path);

#endif
