/*
 * A running node: its QEMU's streams, and the frames of the agent inside.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <jansson.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli.h"
#include "cluster-debug.h"
#include "hw/rdma/control.h"
#include "process.h"

void node_send(Node *node, FrameType type, const void *payload, size_t length)
{
    FrameHeader header = { type, length };

    stream_write(node->agent, &header, sizeof(header));
    if (length) {
        stream_write(node->agent, payload, length);
    }
}

static void add_strings(GPtrArray *array, const char *const *strings)
{
    for (; strings && *strings; strings++) {
        g_ptr_array_add(array, g_strdup(*strings));
    }
}

void node_run(Node *node, const Job *job)
{
    const GuestOptions *options = node->cluster->options;
    const char *home = options->shares ? options->shares[0] : NULL;
    g_autoptr(GPtrArray) strings = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GByteArray) request = g_byte_array_new();
    RunHeader header = { .input = job->input };

    g_ptr_array_add(strings, g_strdup(job->folder ?: home ?: "/root"));
    node_add_environment(node, strings);
    g_ptr_array_add(strings, g_strdup_printf("RDMASIM_BOOT=%u", node->reboots));
    add_strings(strings, job->env);
    if (!job->is_setup) {
        add_strings(strings, (const char *const *)options->env);
    }
    header.variables = strings->len - 1;

    /* A node that has rebooted under the job must first come up again. */
    if (node->state == NODE_BOOTING && !options->no_load) {
        const char *up[] = { GUEST_COMMANDS "/rdmasim-up",
                             options->no_wait ? "--no-wait" : NULL, NULL };

        add_strings(strings, up);
        g_ptr_array_add(strings, g_strdup("--"));
    }
    add_strings(strings, job->argv);
    header.arguments = strings->len - 1 - header.variables;

    g_byte_array_append(request, (const guint8 *)&header, sizeof(header));
    for (guint i = 0; i < strings->len; i++) {
        g_byte_array_append(request, strings->pdata[i],
                            strlen(strings->pdata[i]) + 1);
    }
    node_send(node, FRAME_RUN, request->data, request->len);
    node->state = NODE_BUSY;
    node->input_wanted = job->input != INPUT_NONE;
    g_string_truncate(node->last_line, 0);
}

const KernelLog *node_crash(const Node *node)
{
    const KernelLog *fuller;

    if (!node->console) {
        return NULL;
    }
    fuller = node->console->report->len > node->kernel_log->report->len
                 ? node->console
                 : node->kernel_log;
    return fuller->headline ? fuller : NULL;
}

static void on_hello(Node *node)
{
    if (node->reboots && node->cluster->job) {
        node_run(node, node->cluster->job);
    } else {
        node->state = NODE_IDLE;
    }
}

static void on_reboot(Node *node)
{
    if (node->state != NODE_BUSY) {
        cluster_fail(node->cluster, "node%d: rdmasim-reboot outside a command",
                     node->index);
        return;
    }
    node_flush_output(node);
    node->state = NODE_BOOTING;
    node->reboots++;
    node->at_barrier = 0;
    node->input_wanted = false;
    node_send(node, FRAME_REBOOT, NULL, 0);
}

static bool take_frame(Node *node, const FrameHeader *frame, const char *data)
{
    int32_t status;

    switch (frame->type) {
    case FRAME_HELLO:
        on_hello(node);
        return true;
    case FRAME_STDOUT:
    case FRAME_STDERR:
        node_print_output(node, frame->type == FRAME_STDERR, data,
                          frame->length);
        return true;
    case FRAME_KERNEL_LOG:
        kernel_log_add_records(node->kernel_log, data, frame->length);
        cluster_on_crash(node);
        return true;
    case FRAME_EXIT:
        if (frame->length != sizeof(status)) {
            return false;
        }
        memcpy(&status, data, sizeof(status));
        node_flush_output(node);
        cluster_on_exit(node, status);
        return true;
    case FRAME_BARRIER:
        node->at_barrier++;
        cluster_on_barrier(node->cluster);
        return true;
    case FRAME_REBOOT:
        on_reboot(node);
        return true;
    case FRAME_INPUT_TAKEN:
        node->input_wanted = node->state == NODE_BUSY;
        return true;
    default:
        return false;
    }
}

static void on_agent(GString *input, void *opaque)
{
    Node *node = opaque;
    FrameHeader frame;

    while (input->len >= sizeof(frame)) {
        bool fits;

        memcpy(&frame, input->str, sizeof(frame));
        fits = frame.length <= FRAME_GUEST_MAX;
        if (fits && input->len < sizeof(frame) + frame.length) {
            return;
        }
        if (!fits || !take_frame(node, &frame, input->str + sizeof(frame))) {
            cluster_fail(node->cluster, "node%d: its agent sent a bad frame",
                         node->index);
            g_string_truncate(input, 0);
            return;
        }
        g_string_erase(input, 0, (gssize)(sizeof(frame) + frame.length));
    }
}

static void on_console(GString *input, void *opaque)
{
    Node *node = opaque;
    GString *line;

    while ((line = stream_take_line(input))) {
        const char *text = g_strchomp(line->str);

        kernel_log_add_line(node->console, text);
        if (g_str_has_prefix(text, AGENT_FATAL_PREFIX)) {
            cluster_fail(node->cluster, "node%d: %s", node->index,
                         text + strlen(AGENT_FATAL_PREFIX));
        }
        g_string_free(line, true);
    }
    cluster_on_crash(node);
}

/* A triple fault leaves no message, so an unannounced reset is a failure. */
static void on_monitor(GString *input, void *opaque)
{
    Node *node = opaque;
    GString *line;

    while ((line = stream_take_line(input))) {
        json_t *message = json_loads(line->str, 0, NULL);
        const char *event =
            json_string_value(json_object_get(message, "event"));

        if (g_strcmp0(event, "RESET") == 0 &&
            !(node->state == NODE_BOOTING && node->reboots) &&
            !node_crash(node) &&
            cluster_fail(node->cluster,
                         "node%d reset itself (a triple fault, or a reboot "
                         "other than by rdmasim-reboot)",
                         node->index)) {
            kernel_log_append_recent(node->console, node->cluster->evidence);
        }
        json_decref(message);
        g_string_free(line, true);
    }
}

static void on_messages(GString *input, void *opaque)
{
    const Node *node = opaque;

    node_print_lines(node, input, node->cluster->err);
}

static void on_qemu_exit(GObject *source, GAsyncResult *result, gpointer opaque)
{
    Node *node = opaque;
    int status = g_subprocess_get_status(node->qemu);
    g_autofree char *how = process_describe_status(status);

    stream_drain(node->messages);
    stream_drain(node->console_stream);
    stream_drain(node->agent);
    if (status == W_EXITCODE(RDMA_STRICT_STATUS, 0)) {
        cluster_fail(node->cluster,
                     "node%d: the driver broke a rule, and strict is on",
                     node->index);
    } else if (status != 0) {
        cluster_fail(node->cluster, "node%d: QEMU %s", node->index, how);
    } else if (!node->cluster->stopping && !node_crash(node)) {
        cluster_fail(node->cluster, "node%d was shut down", node->index);
    }
    g_clear_object(&node->qemu);
}

void node_ask_monitor(Node *node, const char *command)
{
    json_t *request = json_pack("{ss}", "execute", command);
    char *text = json_dumps(request, 0);

    stream_write(node->monitor, text, strlen(text));
    free(text);
    json_decref(request);
}

bool node_start(Node *node, GError **error)
{
    const RunDir *dir = node->cluster->dir;
    GStrv ignore = node->cluster->options->ignore;
    g_autofree char *initramfs = run_dir_file(dir, "node%d.cpio", node->index);
    g_autoptr(GSubprocessLauncher) launcher =
        process_launcher(G_SUBPROCESS_FLAGS_NONE);
    g_autoptr(GPtrArray) argv = NULL;

    if (!node_write_initramfs(node, initramfs, error)) {
        return false;
    }
    argv = node_qemu_command(node, initramfs, launcher, error);
    if (!argv) {
        return false;
    }
    node->console = kernel_log_new(
        run_dir_file(dir, "node%d.console.log", node->index), ignore);
    node->kernel_log = kernel_log_new(
        run_dir_file(dir, "node%d.kernel.log", node->index), ignore);
    node->agent = stream_new(launcher, NODE_FD_AGENT, on_agent, node);
    node->console_stream =
        stream_new(launcher, NODE_FD_CONSOLE, on_console, node);
    node->monitor = stream_new(launcher, NODE_FD_MONITOR, on_monitor, node);
    node->fault_port =
        stream_new(launcher, NODE_FD_FAULTS, node_on_fault_request, node);
    node->messages = stream_new(launcher, STDERR_FILENO, on_messages, node);
    g_subprocess_launcher_take_stdout_fd(launcher, dup(STDERR_FILENO));
    node->qemu = g_subprocess_launcher_spawnv(
        launcher, (const char *const *)argv->pdata, error);
    if (!node->qemu) {
        return false;
    }
    g_subprocess_wait_async(node->qemu, NULL, on_qemu_exit, node);
    node_ask_monitor(node, "qmp_capabilities");
    return true;
}

void node_quit(Node *node)
{
    if (node->qemu) {
        node_ask_monitor(node, "quit");
    }
}
