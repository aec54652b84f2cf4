/*
 * Clients of a control socket, on the toy firmware. An input is what they
 * write, and each byte from 0xf8 up, which UTF-8 never has, is something else
 * they do.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "fuzz.h"
#include "hw/rdma/control.h"
#include "hw/rdma/fabric/system.h"
#include "tests/unit/fabric-rig.h"
#include "tests/unit/toy-firmware.h"

#define CLIENTS 2
/* Of padding, which overfill a backlog. An input may flood only once. */
#define FLOOD_RECORDS 80

typedef enum Action {
    NEXT_CLIENT = 0xf8,
    READ,
    SHUT_DOWN,
    HANG_UP,
    PUBLISH,
    WAIT,
    FLOOD_WITH_RECORDS,
    FLOOD_WITH_BYTES,
} Action;

typedef struct Client {
    int fd;
    GString *heard; /* and not yet a whole line */
} Client;

typedef struct Scene {
    Rig *rig;
    RdmaControl control;
    Client clients[CLIENTS];
    unsigned current;
    unsigned floods;
} Scene;

static char padding[RDMA_CONTROL_MAX_REQUEST + 1];

static json_t *build_command(json_t *request, GError **error)
{
    static RdmaCall call;
    g_autoptr(GPtrArray) settings = rdma_settings_new();
    g_autoptr(GPtrArray) commands = rdma_commands_matching(
        &toy_firmware, rdma_json_member(request, "name"), error);
    g_autofree char *text = NULL;
    json_t *fields = json_object_get(request, "fields");
    json_t *reply;

    for (size_t i = 0; commands && i < json_array_size(fields); i++) {
        if (!rdma_settings_add(
                settings, json_string_value(json_array_get(fields, i)) ?: "",
                error)) {
            return NULL;
        }
    }
    if (!commands || !rdma_call_build(&toy_firmware, &call, commands->pdata[0],
                                      settings, error)) {
        return NULL;
    }
    FUZZ_GOAL(settings->len && call.input_layout);
    reply = call.input_layout
                ? rdma_decode(call.input_layout, call.input)
                : rdma_decode(toy_firmware.arguments, call.arguments);
    json_object_set(reply, "request", request);
    text = rdma_format(reply);
    json_object_set_new(reply, "text", rdma_json_text(text));
    return reply;
}

static json_t *handle(RdmaControl *control, RdmaSession *session,
                      json_t *request, GError **error)
{
    if (!json_object_get(request, "filter")) {
        return build_command(request, error);
    }
    g_clear_pointer(&session->filter, rdma_trace_filter_free);
    session->filter = rdma_trace_filter_new(rdma_json_member(request, "filter"),
                                            &toy_firmware, error);
    return session->filter ? json_object() : NULL;
}

static void publish(Scene *scene, const char *text)
{
    static const RdmaTopic topic = { RDMA_TRACE_COMMAND, 1, "QUERY_QP" };
    json_t *record = rdma_control_begin(&scene->control, &topic);

    if (record) {
        json_object_set_new(record, "text", json_string_nocheck(text));
        rdma_control_publish(&scene->control, record);
    }
}

/* Whatever it was sent, the server writes nothing but JSON objects. */
static void hear(Client *client)
{
    GString *heard = client->heard;
    char buffer[8192];
    ssize_t count = recv(client->fd, buffer, sizeof(buffer), MSG_DONTWAIT);
    const char *end;

    g_string_append_len(heard, buffer, MAX(count, 0));
    while ((end = memchr(heard->str, '\n', heard->len))) {
        g_autoptr(json_t) line =
            json_loadb(heard->str, end - heard->str, 0, NULL);

        g_assert_true(json_is_object(line));
        FUZZ_GOAL(json_object_get(line, "kind"));
        g_string_erase(heard, 0, end + 1 - heard->str);
    }
}

static void act(Scene *scene, Client *client, Action action)
{
    switch (action) {
    case NEXT_CLIENT:
        scene->current = (scene->current + 1) % CLIENTS;
        break;
    case READ:
        hear(client);
        break;
    case SHUT_DOWN:
        shutdown(client->fd, SHUT_WR);
        break;
    case HANG_UP:
        rdma_close(&client->fd);
        g_string_truncate(client->heard, 0);
        break;
    case PUBLISH:
        publish(scene, "");
        break;
    case WAIT:
        scene->rig->now += RDMA_SECOND;
        break;
    case FLOOD_WITH_RECORDS:
        for (unsigned i = scene->floods++ ? 0 : FLOOD_RECORDS; i--;) {
            publish(scene, padding);
        }
        break;
    case FLOOD_WITH_BYTES:
        if (!scene->floods++) {
            send(client->fd, padding, sizeof(padding), MSG_NOSIGNAL);
        }
        break;
    }
}

static void play(Rig *rig, void *opaque)
{
    FuzzInput *input = opaque;
    Scene scene = { .rig = rig };

    g_assert_true(rdma_control_open(&scene.control, &rig->port_side.host,
                                    rig->path, handle, NULL));
    for (unsigned i = 0; i < CLIENTS; i++) {
        scene.clients[i] = (Client){ -1, g_string_new(NULL) };
    }
    while (input->size) {
        Client *client = &scene.clients[scene.current];
        size_t length = 0;

        if (client->fd < 0) {
            client->fd =
                rdma_socket_connect(rig->path, SOCK_STREAM, "adapter", NULL);
        }
        while (length < input->size && input->data[length] < NEXT_CLIENT) {
            length++;
        }
        if (length) {
            send(client->fd, fuzz_bytes(input, length).data, length,
                 MSG_NOSIGNAL);
        } else {
            act(&scene, client, fuzz_number(input, 1));
        }
        rig_run(&rig->port_side);
    }
    rdma_control_close(&scene.control, 0);
    for (unsigned i = 0; i < CLIENTS; i++) {
        hear(&scene.clients[i]);
        rdma_close(&scene.clients[i].fd);
        g_string_free(scene.clients[i].heard, true);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!*padding) {
        memset(padding, 'x', sizeof(padding) - 1);
    }
    rig_play(play, &(FuzzInput){ data, size });
    return 0;
}
