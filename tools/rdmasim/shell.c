/*
 * An interactive shell on node 0.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <glib-unix.h>
#include <sys/ioctl.h>
#include <termios.h>

#include "cli.h"
#include "node.h"
#include "shell.h"

enum {
    ESCAPE_KEY = 0x1d, /* Ctrl-] */
};

/* A source that reads input only when the guest can take it. */
typedef struct Input {
    GSource source;
    Node *node;
    gpointer watch;
    bool is_terminal;
    bool ended;
    bool size_is_sent;
} Input;

static gboolean prepare_input(GSource *source, int *timeout)
{
    Input *input = (Input *)source;
    bool wanted = input->node->input_wanted && !input->ended;
    struct winsize size;

    *timeout = -1;
    if (wanted && !input->watch) {
        input->watch = g_source_add_unix_fd(source, STDIN_FILENO, G_IO_IN);
    } else if (!wanted && input->watch) {
        g_source_remove_unix_fd(source, g_steal_pointer(&input->watch));
    }
    if (input->node->state != NODE_BUSY) {
        input->size_is_sent = false;
    } else if (!input->size_is_sent &&
               ioctl(STDIN_FILENO, TIOCGWINSZ, &size) == 0) {
        node_send(input->node, FRAME_RESIZE, &size, sizeof(size));
        input->size_is_sent = true;
    }
    return false;
}

static gboolean forward_input(GSource *source, GSourceFunc unused,
                              gpointer opaque)
{
    Input *input = (Input *)source;
    char data[FRAME_INPUT_MAX];
    ssize_t length = read(STDIN_FILENO, data, sizeof(data));

    if (input->is_terminal && length == 1 && data[0] == ESCAPE_KEY) {
        cluster_fail(input->node->cluster, "ended by Ctrl-]");
    }
    node_send(input->node, FRAME_INPUT, data, MAX(length, 0));
    input->ended = length <= 0;
    /* Typing is slow, and the escape key must work when the guest hangs. */
    input->node->input_wanted = input->is_terminal && length == 1;
    return G_SOURCE_CONTINUE;
}

static gboolean on_resize(gpointer opaque)
{
    ((Input *)opaque)->size_is_sent = false;
    return G_SOURCE_CONTINUE;
}

void shell_run(Cluster *cluster)
{
    static GSourceFuncs functions = { .prepare = prepare_input,
                                      .dispatch = forward_input };
    Input *input = (Input *)g_source_new(&functions, sizeof(Input));
    Node *node = cluster->nodes->pdata[0];
    g_autofree char *term =
        g_strconcat("TERM=", g_getenv("TERM") ?: "dumb", NULL);
    const char *env[] = { term, NULL };
    const char *argv[] = { root_has_program(node->root, "bash") ? "bash" : "sh",
                           NULL };
    Job job = { "the shell", argv, .env = env, .input = INPUT_PIPE };
    guint resize = g_unix_signal_add(SIGWINCH, on_resize, input);
    struct termios saved;

    input->node = node;
    input->is_terminal = tcgetattr(STDIN_FILENO, &saved) == 0;
    if (input->is_terminal) {
        struct termios raw = saved;

        cli_message("this is node0; 'exit' or Ctrl-] ends the run");
        cfmakeraw(&raw);
        raw.c_oflag = saved.c_oflag;
        tcsetattr(STDIN_FILENO, TCSANOW, &raw);
        job.input = INPUT_TERMINAL;
    }
    g_source_attach(&input->source, NULL);
    cluster_run(cluster, &job);
    if (input->is_terminal) {
        tcsetattr(STDIN_FILENO, TCSANOW, &saved);
    }
    g_source_remove(resize);
    g_source_destroy(&input->source);
    g_source_unref(&input->source);
}
