/*
 * A connection to an adapter's control socket.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <errno.h>
#include <poll.h>

#include "cli.h"
#include "control.h"
#include "hw/rdma/fabric/system.h"

enum {
    READ_SIZE = 256 * 1024,
    PATIENCE_SECONDS = 15,
};

Control *control_open(const Endpoint *endpoint, GError **error)
{
    int fd = rdma_socket_connect(endpoint->path, SOCK_STREAM, "adapter", error);
    Control *control;

    if (fd < 0) {
        return NULL;
    }
    control = g_new(Control, 1);
    *control = (Control){ endpoint, fd, g_string_new(NULL), 0 };
    return control;
}

void control_close(Control *control)
{
    rdma_close(&control->fd);
    g_string_free(control->input, true);
    g_free(control);
}

bool control_read(Control *control)
{
    static char buffer[READ_SIZE];
    ssize_t length = recv(control->fd, buffer, sizeof(buffer), 0);
    bool open = length > 0 || (length < 0 && errno == EAGAIN);

    g_string_erase(control->input, 0, (gssize)control->taken);
    control->taken = 0;
    g_string_append_len(control->input, buffer, MAX(length, 0));
    return open;
}

json_t *control_next(Control *control)
{
    const char *line = control->input->str + control->taken;
    const char *end = memchr(line, '\n', control->input->len - control->taken);

    if (!end) {
        return NULL;
    }
    control->taken += end + 1 - line;
    return json_loadb(line, end - line, 0, NULL)
               ?: json_pack("{ss}", "error", "the answer is not JSON");
}

static bool await(Control *control, short events, GError **error)
{
    struct pollfd ready = { control->fd, events, 0 };

    return poll(&ready, 1, PATIENCE_SECONDS * 1000) != 0 ||
           cli_fail(error, "the adapter at %s has not answered for %d s",
                    control->endpoint->path, PATIENCE_SECONDS);
}

/* If the adapter has hung up, what it said before that is the better error. */
static bool send_line(Control *control, const json_t *request, GError **error)
{
    g_autofree char *text = json_dumps(request, JSON_COMPACT);
    g_autofree char *line = g_strconcat(text, "\n", NULL);

    for (const char *rest = line; *rest;) {
        ssize_t count = send(control->fd, rest, strlen(rest), MSG_NOSIGNAL);

        if (count < 0 && errno != EAGAIN) {
            break;
        }
        if (count < 0 && !await(control, POLLOUT, error)) {
            return false;
        }
        rest += MAX(count, 0);
    }
    return true;
}

json_t *control_ask(Control *control, json_t *request, GError **error)
{
    g_autoptr(json_t) owned = request;
    g_autoptr(json_t) reply = NULL;

    if (!send_line(control, owned, error)) {
        return NULL;
    }
    while (!(reply = control_next(control))) {
        if (!await(control, POLLIN, error)) {
            return NULL;
        }
        if (!control_read(control)) {
            cli_fail(error, "the adapter at %s has gone",
                     control->endpoint->path);
            return NULL;
        }
    }
    if (json_object_get(reply, "error")) {
        cli_fail(error, "%s", rdma_json_member(reply, "error"));
        return NULL;
    }
    return g_steal_pointer(&reply);
}

json_t *endpoint_label(const Endpoint *endpoint, json_t *message)
{
    json_t *labelled = json_pack("{ss*}", "node", endpoint->label);

    json_object_update_new(labelled, message);
    return labelled;
}

bool endpoint_get_rows(const Endpoint *endpoint, json_t *request, json_t *rows,
                       GError **error)
{
    g_autoptr(Control) control = control_open(endpoint, error);
    bool more = true;

    for (bool first = true; control && more; first = false) {
        g_autoptr(json_t) reply = control_ask(
            control,
            first ? json_incref(request) : json_pack("{ss}", "request", "more"),
            error);
        const json_t *page = json_object_get(reply, "rows");

        if (!reply) {
            return false;
        }
        for (size_t i = 0; i < json_array_size(page); i++) {
            json_array_append_new(
                rows,
                endpoint_label(endpoint, json_incref(json_array_get(page, i))));
        }
        more = json_is_true(json_object_get(reply, "more"));
    }
    return control;
}

json_t *endpoints_get_rows(const GPtrArray *endpoints, json_t *request,
                           GError **error)
{
    g_autoptr(json_t) owned = request;
    g_autoptr(json_t) rows = json_array();

    for (guint i = 0; i < endpoints->len; i++) {
        const Endpoint *endpoint = endpoints->pdata[i];

        if (!endpoint_get_rows(endpoint, owned, rows, error)) {
            if (endpoints->len > 1) {
                g_prefix_error(error, "%s: ", endpoint->label);
            }
            return NULL;
        }
    }
    return g_steal_pointer(&rows);
}

json_t *request_for_table(const char *table)
{
    return json_pack("{ss ss}", "request", "inspect", "table", table);
}
