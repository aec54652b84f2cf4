/*
 * A socket to a child process, read from the main loop.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <errno.h>
#include <glib-unix.h>
#include <sys/socket.h>

#include "cli.h"
#include "stream.h"

enum {
    READ_SIZE = 16 * 1024,
    LONGEST_LINE = 1024 * 1024,
    DRAIN_READS = 64, /* more than a socket holds */
};

struct Stream {
    int fd;
    guint reader;
    guint writer;
    GString *input;
    GString *output;
    StreamHandler *handler;
    void *opaque;
};

static bool read_once(Stream *stream)
{
    char buffer[READ_SIZE];
    ssize_t length = recv(stream->fd, buffer, sizeof(buffer), MSG_DONTWAIT);

    if (length > 0) {
        g_string_append_len(stream->input, buffer, length);
        stream->handler(stream->input, stream->opaque);
    } else if (length == 0 || errno != EAGAIN) {
        g_clear_handle_id(&stream->reader, g_source_remove);
    }
    return length > 0;
}

static gboolean on_readable(int fd, GIOCondition condition, gpointer stream)
{
    read_once(stream);
    return G_SOURCE_CONTINUE;
}

static gboolean on_writable(int fd, GIOCondition condition, gpointer opaque)
{
    Stream *stream = opaque;
    ssize_t length = send(fd, stream->output->str, stream->output->len,
                          MSG_DONTWAIT | MSG_NOSIGNAL);

    if (length >= 0 || errno != EAGAIN) {
        g_string_erase(stream->output, 0, length); /* all, after an error */
    }
    if (!stream->output->len) {
        g_clear_handle_id(&stream->writer, g_source_remove);
    }
    return G_SOURCE_CONTINUE;
}

Stream *stream_new(GSubprocessLauncher *launcher, int target,
                   StreamHandler *handler, void *opaque)
{
    Stream *stream = g_new0(Stream, 1);
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0) {
        cli_message("cannot make a socket: %s", g_strerror(errno));
        exit(EXIT_UNTESTED);
    }
    g_subprocess_launcher_take_fd(launcher, ends[1], target);
    stream->fd = ends[0];
    stream->reader = g_unix_fd_add(stream->fd, G_IO_IN, on_readable, stream);
    stream->input = g_string_new(NULL);
    stream->output = g_string_new(NULL);
    stream->handler = handler;
    stream->opaque = opaque;
    return stream;
}

void stream_free(Stream *stream)
{
    g_clear_handle_id(&stream->reader, g_source_remove);
    g_clear_handle_id(&stream->writer, g_source_remove);
    close(stream->fd);
    g_string_free(stream->input, true);
    g_string_free(stream->output, true);
    g_free(stream);
}

void stream_write(Stream *stream, const void *data, size_t length)
{
    g_string_append_len(stream->output, data, (gssize)length);
    if (!stream->writer) {
        stream->writer =
            g_unix_fd_add(stream->fd, G_IO_OUT, on_writable, stream);
    }
}

size_t stream_backlog(const Stream *stream)
{
    return stream->output->len;
}

void stream_drain(Stream *stream)
{
    for (int i = 0; i < DRAIN_READS && read_once(stream); i++) {
    }
}

GString *stream_take_line(GString *input)
{
    const char *end = memchr(input->str, '\n', input->len);
    gssize length = end ? end + 1 - input->str : (gssize)input->len;
    GString *line;

    if (!end && input->len < LONGEST_LINE) {
        return NULL;
    }
    line = g_string_new_len(input->str, length);
    g_string_erase(input, 0, length);
    return line;
}
