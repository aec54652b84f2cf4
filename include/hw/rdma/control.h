/*
 * An adapter's control socket: JSON Lines requests, and the trace records that
 * clients subscribe to. docs/control.md has the protocol.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_CONTROL_H
#define HW_RDMA_CONTROL_H

#include "hw/rdma/decode.h"

/* What QEMU exits with when strict=on and the driver breaks a rule. */
#define RDMA_STRICT_STATUS 3

/* trace-filter.c */

typedef enum RdmaTraceKind {
    RDMA_TRACE_COMMAND = 1 << 0,
    RDMA_TRACE_DOORBELL = 1 << 1,
    RDMA_TRACE_WQE = 1 << 2,
    RDMA_TRACE_CQE = 1 << 3,
    RDMA_TRACE_EVENT = 1 << 4,
    RDMA_TRACE_INTERRUPT = 1 << 5,
    RDMA_TRACE_STATE = 1 << 6,
    RDMA_TRACE_REASON = 1 << 7,
    RDMA_TRACE_RULE = 1 << 8,
    RDMA_TRACE_FAULT = 1 << 9,
    RDMA_TRACE_ALL = (1 << 10) - 1,
} RdmaTraceKind;

/* What a record is about; all that a filter looks at. */
typedef struct RdmaTopic {
    RdmaTraceKind kind;
    uint32_t qpn;     /* or RDMA_NO_QP */
    const char *name; /* of the command, or whatever the kind has */
} RdmaTopic;

typedef struct RdmaTraceFilter {
    unsigned kinds;
    GPtrArray *commands; /* patterns; none means all */
    GArray *qpns;
} RdmaTraceFilter;

/* Without @firmware, the names of commands are not checked. */
RdmaTraceFilter *rdma_trace_filter_new(const char *text,
                                       const RdmaFirmware *firmware,
                                       GError **error);
void rdma_trace_filter_free(RdmaTraceFilter *filter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RdmaTraceFilter, rdma_trace_filter_free)
bool rdma_trace_filter_passes(const RdmaTraceFilter *filter,
                              const RdmaTopic *topic);
const char *rdma_trace_kind_name(RdmaTraceKind kind);

/* control.c */

#define RDMA_CONTROL_MAX_CLIENTS 16
#define RDMA_CONTROL_MAX_REQUEST (64 * 1024)
/* What a subscriber has not read, beyond which its records are lost. */
#define RDMA_CONTROL_MAX_BACKLOG (4 * 1024 * 1024)

typedef struct RdmaControl RdmaControl;

/* What a client's requests leave behind. It is freed with the client. */
typedef struct RdmaSession {
    RdmaTraceFilter *filter; /* it gets trace records while this is set */
    GArray *unread;          /* the rest of a paged reply; the handler's */
    const void *table;
} RdmaSession;

/* Returns the reply, or NULL with @error. */
typedef json_t *RdmaControlHandler(RdmaControl *control, RdmaSession *session,
                                   json_t *request, GError **error);

/* Does nothing while zeroed. */
struct RdmaControl {
    unsigned traced; /* readable: each RdmaTraceKind that a client wants */

    /* private */
    RdmaHost *host;
    RdmaControlHandler *handler;
    struct RdmaListener *listener;
    RdmaTimer tick;
    GQueue clients;
};

bool rdma_control_open(RdmaControl *control, RdmaHost *host, const char *path,
                       RdmaControlHandler *handler, GError **error);
/* Waits up to @patience for subscribers to take their last records. */
void rdma_control_close(RdmaControl *control, int64_t patience);

static inline bool rdma_control_traces(const RdmaControl *control,
                                       RdmaTraceKind kind)
{
    return G_UNLIKELY(control->traced & kind);
}

/*
 * A record with the time and topic filled in, or NULL if no subscriber wants
 * it or has room for it. Add its other members, then publish it.
 */
json_t *rdma_control_begin(RdmaControl *control, const RdmaTopic *topic);
/* Takes over @record. */
void rdma_control_publish(RdmaControl *control, json_t *record);

/* reasons.c */

/* Of each RdmaReportKind, so that a flood of drops displaces no error. */
#define RDMA_REASONS_KEPT 32

typedef struct RdmaReason {
    int64_t time; /* of the latest repetition */
    uint64_t count;
    RdmaRule rule;
    char *text;
} RdmaReason;

/* Ready when zeroed. */
typedef struct RdmaReasons {
    uint64_t totals[RDMA_REPORT_KIND_COUNT];
    unsigned newest[RDMA_REPORT_KIND_COUNT];
    RdmaReason kept[RDMA_REPORT_KIND_COUNT][RDMA_REASONS_KEPT];
} RdmaReasons;

void rdma_reasons_add(RdmaReasons *reasons, int64_t now,
                      const RdmaReport *report);
/* Appends those from @since on to the array @rows, oldest first. */
void rdma_reasons_list(const RdmaReasons *reasons, int64_t since, json_t *rows);
void rdma_reasons_clear(RdmaReasons *reasons);

#endif
