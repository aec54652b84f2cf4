/*
 * Firmware commands: one table row each, and one dispatcher that checks and
 * traces them all.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_COMMAND_H
#define HW_RDMA_COMMAND_H

#include "hw/rdma/field.h"
#include "hw/rdma/host.h"

#define RDMA_CALL_ARGUMENTS 64
#define RDMA_CALL_MAILBOX   4096

typedef struct RdmaAdapter RdmaAdapter;
typedef struct RdmaCall RdmaCall;

/* What the "limit" fault can make scarce. */
typedef enum RdmaResource {
    RDMA_RESOURCE_NONE,
    RDMA_RESOURCE_QP,
    RDMA_RESOURCE_CQ,
    RDMA_RESOURCE_SRQ,
    RDMA_RESOURCE_KEY,
    RDMA_RESOURCE_AH,
    RDMA_RESOURCE_COUNT,
} RdmaResource;

typedef struct RdmaCommand {
    uint16_t opcode;
    const char *name;
    /*
     * Leaves call->status 0, or ends in rdma_call_refuse(). The call may be
     * the user's rather than the guest's, and then lives outside the device.
     */
    void (*handler)(RdmaAdapter *adapter, RdmaCall *call);
    /* A bit for each RdmaAdapter.firmware_state that allows it; 0 for all. */
    unsigned states;
    const RdmaLayout *input; /* NULL without such a mailbox */
    const RdmaLayout *output;
    /* Instead, where the call's arguments decide the mailboxes. */
    void (*choose_layouts)(RdmaCall *call);
    RdmaResource creates;
} RdmaCommand;

struct RdmaCall {
    uint16_t opcode;
    /* What came in registers, and immediate results: RdmaFirmware.arguments. */
    uint8_t arguments[RDMA_CALL_ARGUMENTS];

    /* Set by the dispatcher. The mailboxes start zeroed. */
    const RdmaCommand *command;
    const RdmaLayout *input_layout;
    const RdmaLayout *output_layout;
    uint8_t input[RDMA_CALL_MAILBOX];
    uint8_t output[RDMA_CALL_MAILBOX];
    unsigned status;
    uint32_t syndrome; /* of a refusal, if the firmware has them */
};

typedef struct RdmaNamedValue {
    const char *name;
    unsigned value;
} RdmaNamedValue;

/* Every list ends with an entry that has no name. */
typedef struct RdmaFirmware {
    /* NULL-terminated, so that each file can hold the rows it implements. */
    const RdmaCommand *const *tables;
    const RdmaLayout *arguments;
    const RdmaNamedValue *statuses;
    const RdmaNamedValue *states;
    unsigned bad_opcode_status;
    unsigned bad_state_status;
    unsigned bad_parameter_status;
    /* Each kind of refusal has a 24-bit code, which its reason gives too. */
    bool has_syndromes;
    /* What injected failures say, unless the user chooses. */
    unsigned internal_error_status;
    unsigned exhausted_status;

    /* Optional: what @call makes of @status, where commands differ in that. */
    unsigned (*status_for)(const RdmaCall *call, unsigned status);

    /* The QP that a call is about, or RDMA_NO_QP; for trace filters. */
    uint32_t (*qp_of)(const RdmaCall *call);

    /* Fetches call->input from the guest, or refuses the call. */
    void (*load)(RdmaAdapter *adapter, RdmaCall *call);
    /* Gives the guest its reply. Happens later, or never, under a fault. */
    void (*finish)(RdmaAdapter *adapter, RdmaCall *call);
} RdmaFirmware;

/*
 * Runs a guest's command; the front end has set the opcode and arguments.
 * @call lives in the device. A reset cancels it.
 */
void rdma_call_execute(RdmaAdapter *adapter, RdmaCall *call);

/* Sets the status, and reports the reason after the command's name. */
void rdma_call_refuse(RdmaAdapter *adapter, RdmaCall *call, unsigned status,
                      const char *format, ...) G_GNUC_PRINTF(4, 5);
/* The same, and reports that the driver broke @rule. */
void rdma_call_refuse_misuse(RdmaAdapter *adapter, RdmaCall *call,
                             unsigned status, RdmaRule rule, const char *format,
                             ...) G_GNUC_PRINTF(5, 6);
/* True if @value is in the range; else refuses it as a bad parameter. */
bool rdma_call_check_range(RdmaAdapter *adapter, RdmaCall *call,
                           const char *name, uint64_t value, uint64_t least,
                           uint64_t most);
/* The same, for a field of the input mailbox. */
bool rdma_call_check_field(RdmaAdapter *adapter, RdmaCall *call,
                           RdmaField field, uint64_t least, uint64_t most);
/* Reports it if @data has a bit set that no field of @layout covers. */
void rdma_call_check_reserved(RdmaAdapter *adapter, const RdmaCall *call,
                              const RdmaLayout *layout, const uint8_t *data);

/* The engine's table of such objects. */
GHashTable *rdma_adapter_objects(RdmaAdapter *adapter, RdmaResource resource);

#endif
