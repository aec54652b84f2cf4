/*
 * The control socket's server. It never waits for a client: one that does not
 * read has its requests left unread, and its trace records counted as lost.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hw/rdma/control.h"
#include "hw/rdma/switch/listener.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#define READ_SIZE (16 * 1024)
/* More output than this is sent at once, and holds up further requests. */
#define BATCH_SIZE (64 * 1024)
/* Subscribers learn the time this often, so that they can merge adapters. */
#define TICK (50 * RDMA_MS)

typedef struct Client {
    RdmaControl *control;
    RdmaSession session;
    RdmaWatch watch;
    RdmaTask task;
    GString *input;
    bool input_ended;
    GString *output;
    size_t sent; /* of the output */
    bool takes_record;
    uint64_t lost;
} Client;

static size_t backlog(const Client *client)
{
    return client->output->len - client->sent;
}

static void update_traced(RdmaControl *control)
{
    control->traced = 0;
    for (GList *item = control->clients.head; item; item = item->next) {
        const Client *client = item->data;

        if (client->session.filter) {
            control->traced |= client->session.filter->kinds;
        }
    }
    if (control->traced && !rdma_timer_running(&control->tick)) {
        rdma_timer_start(&control->tick, TICK);
    }
}

static void drop_client(Client *client)
{
    g_queue_remove(&client->control->clients, client);
    update_traced(client->control);
    rdma_task_cancel(&client->task);
    rdma_watch_stop(&client->watch);
    close(client->watch.fd);
    g_clear_pointer(&client->session.filter, rdma_trace_filter_free);
    g_clear_pointer(&client->session.unread, g_array_unref);
    g_string_free(client->input, true);
    g_string_free(client->output, true);
    g_free(client);
}

static int append_text(const char *text, size_t size, void *output)
{
    g_string_append_len(output, text, size);
    return 0;
}

static void queue_line(Client *client, const json_t *message)
{
    json_dump_callback(message, append_text, client->output, JSON_COMPACT);
    g_string_append_c(client->output, '\n');
}

static void queue_notice(Client *client, const char *kind)
{
    g_autoptr(json_t) notice =
        json_pack("{sI ss}", "time",
                  (json_int_t)rdma_now(client->control->host), "kind", kind);

    if (g_str_equal(kind, "lost")) {
        json_object_set_new(notice, "count", json_integer(client->lost));
        client->lost = 0;
    }
    queue_line(client, notice);
}

static void confess_losses(Client *client)
{
    if (client->lost) {
        queue_notice(client, "lost");
    }
}

static void queue_error(Client *client, const char *text)
{
    g_autoptr(json_t) reply = json_pack("{so}", "error", rdma_json_text(text));

    queue_line(client, reply);
}

/* False if the client has gone. */
static bool send_output(Client *client)
{
    ssize_t count = send(client->watch.fd, client->output->str + client->sent,
                         backlog(client), MSG_DONTWAIT | MSG_NOSIGNAL);

    client->sent += MAX(count, 0);
    /* Late enough that moving the rest costs no more than sending did. */
    if (client->sent >= backlog(client)) {
        g_string_erase(client->output, 0, client->sent);
        client->sent = 0;
    }
    return count >= 0 || errno == EAGAIN || errno == EINTR;
}

static void answer(Client *client, const char *line, size_t length)
{
    RdmaControl *control = client->control;
    json_error_t syntax;
    g_autoptr(json_t) request = json_loadb(line, length, 0, &syntax);
    g_autoptr(json_t) reply = NULL;
    g_autoptr(GError) error = NULL;

    if (!json_is_object(request)) {
        rdma_reject(&error, "a request is a JSON object on one line%s%s",
                    request ? "" : ": ", request ? "" : syntax.text);
    } else {
        reply = control->handler(control, &client->session, request, &error);
    }
    confess_losses(client);
    if (reply) {
        queue_line(client, reply);
    } else {
        queue_error(client, error->message);
    }
    update_traced(control);
}

/* With its newline; 0 if the first request is not whole yet. */
static size_t request_length(const Client *client)
{
    const GString *input = client->input;
    const char *end = memchr(input->str, '\n', input->len);

    if (end) {
        return end + 1 - input->str;
    }
    return client->input_ended ? input->len : 0;
}

static void take_request(Client *client)
{
    GString *input = client->input;
    size_t length = request_length(client);

    if ((length ?: input->len) > RDMA_CONTROL_MAX_REQUEST) {
        queue_error(client, "the request is longer than 64 KiB");
        client->input_ended = true;
        length = input->len;
    } else if (strspn(input->str, " \t\r\n") < length) {
        answer(client, input->str, length);
    }
    g_string_erase(input, 0, length);
}

/* One request a turn, so that a flood cannot keep the adapter from its work. */
static void serve(RdmaTask *task)
{
    Client *client = RDMA_CONTAINER(task, Client, task);
    bool has_request;

    if (backlog(client) < BATCH_SIZE) {
        take_request(client);
    }
    if (backlog(client) && !send_output(client)) {
        drop_client(client);
        return;
    }
    has_request =
        request_length(client) || client->input->len > RDMA_CONTROL_MAX_REQUEST;
    if (client->input_ended && !has_request && !backlog(client) &&
        !client->session.filter) {
        drop_client(client);
        return;
    }
    if (has_request && backlog(client) < BATCH_SIZE) {
        rdma_task_schedule(task);
    }
    rdma_watch_change(&client->watch,
                      (has_request || client->input_ended ? 0 : EPOLLIN) |
                          (backlog(client) ? EPOLLOUT : 0));
}

static void client_ready(RdmaWatch *watch, uint32_t events)
{
    Client *client = RDMA_CONTAINER(watch, Client, watch);
    char buffer[READ_SIZE];
    ssize_t count;

    if (events & EPOLLIN) {
        count = recv(watch->fd, buffer, sizeof(buffer), MSG_DONTWAIT);
        g_string_append_len(client->input, buffer, MAX(count, 0));
        client->input_ended |= count == 0 || (count < 0 && errno != EAGAIN);
    } else if (events & (EPOLLHUP | EPOLLERR) && !request_length(client)) {
        drop_client(client);
        return;
    }
    rdma_task_schedule(&client->task);
}

static void accept_client(void *opaque, int fd)
{
    RdmaControl *control = opaque;
    Client *client = g_new(Client, 1);

    *client = (Client){ .control = control,
                        .watch.fd = fd,
                        .input = g_string_new(NULL),
                        .output = g_string_new(NULL) };
    rdma_task_init(&client->task, control->host, serve);
    g_queue_push_tail(&control->clients, client);
    if (control->clients.length > RDMA_CONTROL_MAX_CLIENTS ||
        !rdma_watch_start(&client->watch, control->host, fd, EPOLLIN,
                          client_ready)) {
        queue_error(client, "the adapter has too many control connections");
        send_output(client);
        drop_client(client);
    }
}

static void tick(RdmaTimer *timer)
{
    RdmaControl *control = RDMA_CONTAINER(timer, RdmaControl, tick);

    for (GList *item = control->clients.head; item; item = item->next) {
        Client *client = item->data;

        if (client->session.filter && backlog(client) < BATCH_SIZE) {
            confess_losses(client);
            queue_notice(client, "tick");
            rdma_task_schedule(&client->task);
        }
    }
    update_traced(control);
}

json_t *rdma_control_begin(RdmaControl *control, const RdmaTopic *topic)
{
    bool wanted = false;

    for (GList *item = control->clients.head; item; item = item->next) {
        Client *client = item->data;
        bool passes = client->session.filter &&
                      rdma_trace_filter_passes(client->session.filter, topic);
        /* One long gap is easier to read than many short ones. */
        size_t limit = RDMA_CONTROL_MAX_BACKLOG / (client->lost ? 2 : 1);

        client->takes_record = passes && backlog(client) < limit;
        client->lost += passes && !client->takes_record;
        if (client->takes_record) {
            confess_losses(client);
            wanted = true;
        }
    }
    if (!wanted) {
        return NULL;
    }
    return json_pack(
        "{sI ss ss so*}", "time", (json_int_t)rdma_now(control->host), "kind",
        rdma_trace_kind_name(topic->kind), "name", topic->name, "qp",
        topic->qpn == RDMA_NO_QP ? NULL : rdma_json_hex(topic->qpn));
}

void rdma_control_publish(RdmaControl *control, json_t *record)
{
    for (GList *item = control->clients.head; item; item = item->next) {
        Client *client = item->data;
        bool waited_for_tick = backlog(client) < BATCH_SIZE;

        if (client->takes_record) {
            queue_line(client, record);
            if (waited_for_tick && backlog(client) >= BATCH_SIZE) {
                rdma_task_schedule(&client->task);
            }
        }
    }
    json_decref(record);
}

bool rdma_control_open(RdmaControl *control, RdmaHost *host, const char *path,
                       RdmaControlHandler *handler, GError **error)
{
    *control = (RdmaControl){ .host = host, .handler = handler };
    rdma_timer_init(&control->tick, host, tick);
    control->listener = rdma_listener_new(host, path, SOCK_STREAM,
                                          accept_client, control, error);
    return control->listener;
}

static void say_goodbye(Client *client, int64_t deadline)
{
    struct pollfd writable = { .fd = client->watch.fd, .events = POLLOUT };
    RdmaHost *host = client->control->host;

    confess_losses(client);
    queue_notice(client, "end");
    while (send_output(client) && backlog(client)) {
        int64_t left = deadline - rdma_now(host);

        if (left <= 0 || poll(&writable, 1, left / RDMA_MS) == 0) {
            break;
        }
    }
}

void rdma_control_close(RdmaControl *control, int64_t patience)
{
    int64_t deadline;

    if (!control->listener) {
        return;
    }
    deadline = rdma_now(control->host) + patience;
    while (control->clients.head) {
        Client *client = control->clients.head->data;

        if (client->session.filter) {
            say_goodbye(client, deadline);
        }
        drop_client(client);
    }
    rdma_timer_destroy(&control->tick);
    g_clear_pointer(&control->listener, rdma_listener_free);
}
