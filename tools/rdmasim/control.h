/*
 * A connection to an adapter's control socket.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef RDMASIM_CONTROL_H
#define RDMASIM_CONTROL_H

#include "hw/rdma/control.h"
#include "target.h"

typedef struct Control {
    const Endpoint *endpoint;
    int fd;
    GString *input;
    size_t taken; /* of the input */
} Control;

Control *control_open(const Endpoint *endpoint, GError **error);
void control_close(Control *control);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Control, control_close)

/* Takes over @request, and waits a bounded time for the reply. */
json_t *control_ask(Control *control, json_t *request, GError **error);
/* Reads what has arrived; false at the end. */
bool control_read(Control *control);
/* The next message that has been read whole, or NULL. */
json_t *control_next(Control *control);

/* Of a trace record or a reason, in nanoseconds of the monotonic clock. */
static inline int64_t record_time(const json_t *record)
{
    return json_integer_value(json_object_get(record, "time"));
}

/* Takes over @message, and puts the endpoint's label first as "node". */
json_t *endpoint_label(const Endpoint *endpoint, json_t *message);
/* Appends the labelled rows of every page of the reply to @rows. */
bool endpoint_get_rows(const Endpoint *endpoint, json_t *request, json_t *rows,
                       GError **error);
/* The rows of each endpoint in turn.  Takes over @request. */
json_t *endpoints_get_rows(const GPtrArray *endpoints, json_t *request,
                           GError **error);
json_t *request_for_table(const char *table);

#endif
