/*
 * A socket to a child process, read from the main loop.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef RDMASIM_STREAM_H
#define RDMASIM_STREAM_H

#include <gio/gio.h>

typedef struct Stream Stream;

/* Takes what it can use from the front of @input. */
typedef void StreamHandler(GString *input, void *opaque);

/* Gives the other end to @launcher as its descriptor @target. */
Stream *stream_new(GSubprocessLauncher *launcher, int target,
                   StreamHandler *handler, void *opaque);
void stream_free(Stream *stream);

/* Never blocks: what the peer has no room for is queued. */
void stream_write(Stream *stream, const void *data, size_t length);
size_t stream_backlog(const Stream *stream);

/* Handles what has already arrived. */
void stream_drain(Stream *stream);

/*
 * Removes and returns the first line with its newline, or NULL if there is no
 * whole one.  An overlong line comes in pieces.
 */
GString *stream_take_line(GString *input);

#endif
