/*
 * The firmware that the mlx4 and mthca families have in common.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_MELLANOX_H
#define HW_RDMA_MELLANOX_H

#include "hw/rdma/adapter.h"
#include "hw/rdma/mellanox-formats.h"

typedef struct MellanoxHca MellanoxHca;
typedef struct MellanoxEq MellanoxEq;

/* RdmaAdapter.firmware_state */
typedef enum MellanoxFirmwareState {
    MELLANOX_STOPPED,
    MELLANOX_RUNNING, /* after RUN_FW */
    MELLANOX_OPEN,    /* after INIT_HCA */
} MellanoxFirmwareState;

/* RdmaCommand.states */
#define MELLANOX_IF_STOPPED (1 << MELLANOX_STOPPED)
#define MELLANOX_IF_RUNNING (1 << MELLANOX_RUNNING)
#define MELLANOX_IF_OPEN    (1 << MELLANOX_OPEN)
#define MELLANOX_IF_STARTED (MELLANOX_IF_RUNNING | MELLANOX_IF_OPEN)

/* The start of a row of a command table; the optional members follow. */
#define MELLANOX_COMMAND(command, function, when)                              \
    .opcode = MELLANOX_##command, .name = #command, .handler = (function),     \
    .states = (when)

/* The members of a family's RdmaFirmware. */
#define MELLANOX_FIRMWARE(command_tables)                                      \
    .tables = (command_tables), .arguments = &mellanox_arguments_layout,       \
    .statuses = mellanox_statuses, .states = mellanox_firmware_states,         \
    .bad_opcode_status = MELLANOX_BAD_OP,                                      \
    .bad_state_status = MELLANOX_BAD_SYS_STATE,                                \
    .bad_parameter_status = MELLANOX_BAD_PARAM,                                \
    .internal_error_status = MELLANOX_INTERNAL_ERR,                            \
    .exhausted_status = MELLANOX_EXCEED_LIM, .qp_of = mellanox_qp_of,          \
    .load = mellanox_load_call, .finish = mellanox_finish_call

#define MELLANOX_FIRMWARE_PAGES 256
#define MELLANOX_MAX_ICM_SIZE   (UINT64_C(1) << 40)
#define MELLANOX_MAX_ICM_PAGES  (1 << 20)

/* In an order in which they can be destroyed. */
typedef enum MellanoxKind {
    MELLANOX_QP,
    MELLANOX_SRQ,
    MELLANOX_CQ,
    MELLANOX_MPT,
    MELLANOX_EQ,
    MELLANOX_MCG,
    MELLANOX_KIND_COUNT,
} MellanoxKind;

/* An array in ICM, with an entry for each object of a table. */
typedef struct MellanoxArea {
    const char *name;
    uint64_t base;
    uint32_t entry_size;
} MellanoxArea;

#define MELLANOX_MAX_AREAS 5

/* An object's number may have bits above the table's size. */
typedef struct MellanoxTable {
    uint32_t count;    /* a power of two */
    uint32_t reserved; /* the first ones are the firmware's */
    MellanoxArea areas[MELLANOX_MAX_AREAS]; /* the context's first */
    void (*destroy)(MellanoxHca *hca, void *object);

    /* private */
    void **objects;
    uint32_t live;
} MellanoxTable;

typedef struct MellanoxFamily {
    /* Writes entry number eq->produced, and may change its owner bit. */
    bool (*write_event)(MellanoxHca *hca, MellanoxEq *eq, uint8_t *eqe);
    /* Optional: WRITE_MCG with an operation modifier. */
    void (*write_default_group)(MellanoxHca *hca, RdmaCall *call);
    /* Its drivers repeat a MAD's source LID in the extended information. */
    bool repeats_slid;
} MellanoxFamily;

/* Memory on the card, which a card that has it uses in place of ICM. */
typedef struct MellanoxDdr {
    uint8_t *data;
    uint64_t start;
    uint64_t size; /* 0 while it is not enabled */
} MellanoxDdr;

struct MellanoxHca {
    RdmaAdapter adapter;

    const MellanoxFamily *family;
    bool refuses_commands; /* after an internal error, until a reset */
    MellanoxDdr ddr;
    /* The family's INIT_HCA sets these. */
    MellanoxTable tables[MELLANOX_KIND_COUNT];
    uint64_t mtt_base;
    uint32_t group_hash_size;

    /* private */
    uint8_t hcr[mellanox_hcr_size];
    RdmaCall call;
    GHashTable *icm;
    uint64_t firmware_pages;
    uint64_t auxiliary_pages;
    uint64_t auxiliary_pages_needed;
    uint64_t mapped_events;
    uint32_t event_queues[MELLANOX_EVENT_COUNT];
    bool port_active[IB_MAX_ADAPTER_PORTS];
};

static inline MellanoxHca *mellanox_hca(RdmaAdapter *adapter)
{
    return container_of(adapter, MellanoxHca, adapter);
}

/* firmware.c */

extern const RdmaCommand mellanox_firmware_commands[];
extern const RdmaNamedValue mellanox_firmware_states[];

void mellanox_init(MellanoxHca *hca, const MellanoxFamily *family);
void mellanox_reset(MellanoxHca *hca);
void mellanox_finalize(MellanoxHca *hca);
/* The end of INIT_HCA, once the tables are described. */
void mellanox_open(MellanoxHca *hca);
/* QUERY_ADAPTER's handler. */
void mellanox_query_adapter(RdmaAdapter *adapter, RdmaCall *call);

/* hcr.c */

extern const RdmaNamedValue mellanox_statuses[];

/* @offset counts from the start of the register, and lies inside it. */
uint64_t mellanox_hcr_read(MellanoxHca *hca, hwaddr offset, unsigned size);
void mellanox_hcr_write(MellanoxHca *hca, hwaddr offset, uint64_t value,
                        unsigned size);
/* For RdmaFirmware. */
void mellanox_load_call(RdmaAdapter *adapter, RdmaCall *call);
void mellanox_finish_call(RdmaAdapter *adapter, RdmaCall *call);

static inline uint32_t mellanox_in_modifier(const RdmaCall *call)
{
    return rdma_get(call->arguments, mellanox_arguments.in_modifier);
}

/* The object that the input modifier names. */
static inline uint32_t mellanox_number(const RdmaCall *call)
{
    return mellanox_in_modifier(call) & MELLANOX_NUMBER_MASK;
}

static inline unsigned mellanox_op_modifier(const RdmaCall *call)
{
    return rdma_get(call->arguments, mellanox_arguments.op_modifier);
}

static inline uint64_t mellanox_in_param(const RdmaCall *call)
{
    return rdma_get(call->arguments, mellanox_arguments.in_param);
}

/* icm.c */

extern const RdmaCommand mellanox_icm_commands[];

/* NULL unless the whole range lies in the DDR. */
uint8_t *mellanox_ddr_at(MellanoxHca *hca, uint64_t address, size_t size);
bool mellanox_icm_is_mapped(MellanoxHca *hca, uint64_t address);
/* Both report an access to unmapped ICM; @what names the thing accessed. */
bool mellanox_icm_read(MellanoxHca *hca, const char *what, uint64_t address,
                       void *data, size_t size);
bool mellanox_icm_write(MellanoxHca *hca, const char *what, uint64_t address,
                        const void *data, size_t size);
/* For RdmaFrontOps: a buffer's list is its offset from mtt_base. */
void mellanox_read_pages(RdmaEngine *engine, const RdmaBuffer *buffer,
                         uint64_t first, unsigned count, uint64_t *pages);

/* inspect.c: for RdmaFirmware and RdmaAdapterClass. */

uint32_t mellanox_qp_of(const RdmaCall *call);
void mellanox_list_objects(RdmaAdapter *adapter, json_t *rows);

/* table.c */

void mellanox_open_tables(MellanoxHca *hca);
/* Destroys every object. */
void mellanox_close_tables(MellanoxHca *hca);
void mellanox_report_leaks(MellanoxHca *hca);
/* Reports a live object that has an entry in this range of ICM. */
void mellanox_check_unmapping(MellanoxHca *hca, uint64_t start, uint64_t end);

void *mellanox_lookup(MellanoxHca *hca, MellanoxKind kind, uint32_t number);
bool mellanox_was_destroyed(MellanoxHca *hca, MellanoxKind kind,
                            uint32_t number);
/* Where the object's context lies in ICM. */
uint64_t mellanox_context_address(MellanoxHca *hca, MellanoxKind kind,
                                  uint32_t number);
/* The object that @call needs; NULL after refusing it. */
void *mellanox_require(MellanoxHca *hca, RdmaCall *call, MellanoxKind kind,
                       uint32_t number);
/* The object that a doorbell names; NULL after a report. */
void *mellanox_doorbell_target(MellanoxHca *hca, MellanoxKind kind,
                               uint32_t number);
/* True if a doorbell rang on the UAR that owns its queue; else reports. */
bool mellanox_check_uar(RdmaHost *host, const char *kind, uint32_t number,
                        uint32_t owner, uint32_t uar);
/* True if the number is free and its ICM is mapped; else refuses @call. */
bool mellanox_check_vacant(MellanoxHca *hca, RdmaCall *call, MellanoxKind kind,
                           uint32_t number);
void mellanox_insert(MellanoxHca *hca, MellanoxKind kind, uint32_t number,
                     void *object);
/* Does nothing if there is no such object. */
void mellanox_destroy(MellanoxHca *hca, MellanoxKind kind, uint32_t number);
/* For MellanoxTable.destroy, where there is nothing else to undo. */
void mellanox_free_object(MellanoxHca *hca, void *object);

/* event.c */

typedef struct MellanoxEventCode {
    MellanoxEvent type;
    uint8_t syndrome;
} MellanoxEventCode;

extern const MellanoxEventCode mellanox_event_codes[RDMA_EVENT_COUNT];
extern const RdmaCommand mellanox_event_commands[];

/* Posts @eqe on the queue that MAP_EQ chose for its type, if any. */
void mellanox_post_event(MellanoxHca *hca, const RdmaLayout *layout,
                         uint8_t *eqe);
void mellanox_post_completion_event(MellanoxHca *hca, uint32_t eqn,
                                    uint32_t cqn);
void mellanox_post_overflow_event(MellanoxHca *hca, uint32_t eqn);
/* For RdmaFrontOps. */
void mellanox_raise_event(RdmaEngine *engine, RdmaEvent event, uint32_t number);

/* port.c */

extern const RdmaCommand mellanox_port_commands[];

/* NULL after refusing @call. */
IbPort *mellanox_require_port(MellanoxHca *hca, RdmaCall *call,
                              unsigned number);
/* Posts an event if the port has become, or ceased to be, active. */
void mellanox_announce_port_state(MellanoxHca *hca, IbPort *port);

/* mad.c: the parts of MAD_IFC's row. */

void mellanox_choose_mad_layouts(RdmaCall *call);
void mellanox_mad_ifc(RdmaAdapter *adapter, RdmaCall *call);
/* Answers the MAD that lies at @offset of both mailboxes, or refuses. */
void mellanox_process_mad(RdmaAdapter *adapter, RdmaCall *call, IbPort *port,
                          const IbMadSource *source, size_t offset);

/* multicast.c */

extern const RdmaCommand mellanox_multicast_commands[];

/* The table's entry for @gid, as a mellanox_group; or NULL. */
const uint8_t *mellanox_find_group(MellanoxHca *hca, const IbGid *gid);

/* transition.c */

/* One field of a QP context, and the parameter that it belongs to. */
typedef struct MellanoxQpField {
    MellanoxParameter parameter;
    const RdmaField *field; /* NULL ends a list */
} MellanoxQpField;

/* Copies the @fields that belong to a set of MellanoxParameters. */
void mellanox_copy_parameters(uint8_t *to, const uint8_t *from,
                              const MellanoxQpField *fields,
                              uint64_t parameters);
/* The same for the fields of a mellanox_qp_context that all families share. */
void mellanox_merge_common(const RdmaQp *qp, uint8_t *to, const uint8_t *from,
                           uint64_t parameters);
/* The parameters that a transition takes whatever its mask says. */
uint64_t mellanox_required_parameters(RdmaQpState from, RdmaQpState to);
/* False after refusing @call. */
bool mellanox_check_qp_state(RdmaAdapter *adapter, RdmaCall *call,
                             const RdmaQp *qp, RdmaQpState wanted);

/*
 * Starts a transition of an existing QP: checks its state, copies the required
 * and the @optional parameters from the mailbox into @context, and gives the
 * new state. False after refusing @call.
 */
bool mellanox_merge_transition(MellanoxHca *hca, RdmaCall *call,
                               const RdmaQp *qp, const MellanoxQpField *fields,
                               uint32_t optional, uint8_t *context,
                               RdmaQpState *state);

/* wqe.c */

/* The unread segments of a send WQE, and the request they turn into. */
typedef struct MellanoxWqe {
    RdmaQp *qp;
    uint32_t index;
    const uint8_t *next;
    const uint8_t *end;
    RdmaSendRequest *request;
} MellanoxWqe;

typedef struct MellanoxError {
    uint8_t syndrome;
    uint8_t vendor_error;
} MellanoxError;

extern const MellanoxError mellanox_errors[RDMA_STATUS_COUNT];

/* Marks the request as malformed and says why. Always false. */
bool mellanox_wqe_reject(MellanoxWqe *wqe, const char *format, ...)
    G_GNUC_PRINTF(2, 3);
/* The next segment. This and the rest reject a WQE that they fail on. */
const uint8_t *mellanox_wqe_take(MellanoxWqe *wqe, const RdmaLayout *layout);
bool mellanox_wqe_set_opcode(MellanoxWqe *wqe, unsigned opcode);
/* The opcode of the WQE that has completed. */
MellanoxSendOpcode mellanox_send_opcode(const RdmaCompletion *completion);
/* The remote address and atomic segments that the opcode calls for. */
bool mellanox_wqe_take_remote(MellanoxWqe *wqe);
bool mellanox_wqe_take_datagram(MellanoxWqe *wqe);
/* Whether the datagram's address is for the QP's port. */
bool mellanox_wqe_check_port(MellanoxWqe *wqe);
/* All that is left, as data segments. */
bool mellanox_wqe_take_data(MellanoxWqe *wqe);
/* The same for the MLX transport, where they hold a whole packet. */
bool mellanox_wqe_take_packet(MellanoxWqe *wqe);
void mellanox_parse_scatter_list(const uint8_t *list, size_t size,
                                 RdmaReceiveRequest *request);

#endif
