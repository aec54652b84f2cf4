/*
 * Init's virtio-serial port to the tool.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "agent.h"

enum {
    PORT_WAIT_SECONDS = 10,
};

static int port = -1;

int open_port(const char *name, int seconds)
{
    double start = 0;

    do {
        AUTO_GLOB glob_t ports = find("/sys/class/virtio-ports/*");

        for (size_t i = 0; i < ports.gl_pathc; i++) {
            AUTO_FREE char *path = text("/dev/%s", basename(ports.gl_pathv[i]));
            int fd = file_says(ports.gl_pathv[i], "name", name)
                         ? open(path, O_RDWR | O_CLOEXEC)
                         : -1;

            if (fd >= 0) {
                return fd;
            }
        }
    } while (keep_waiting(&start, seconds));
    return -1;
}

int channel_open(void)
{
    port = open_port(AGENT_PORT_NAME, PORT_WAIT_SECONDS);
    if (port >= 0) {
        return port;
    }
    die("there is no port to the host; the kernel needs CONFIG_VIRTIO_PCI "
        "and CONFIG_VIRTIO_CONSOLE, built in or with its modules");
}

void channel_send(FrameType type, const void *payload, size_t length)
{
    static struct {
        FrameHeader header;
        char payload[FRAME_GUEST_MAX];
    } frame;

    frame.header = (FrameHeader){ type, length };
    if (length) {
        memcpy(frame.payload, payload, length);
    }
    if (!write_all(port, &frame, sizeof(frame.header) + length)) {
        die("cannot write to the host: %m");
    }
}

static void read_exactly(void *data, size_t length)
{
    for (size_t done = 0; done < length;) {
        ssize_t count = read(port, (char *)data + done, length - done);

        if (count <= 0) {
            die("the host has gone");
        }
        done += count;
    }
}

void *channel_receive(FrameHeader *header)
{
    void *payload;

    read_exactly(header, sizeof(*header));
    payload = malloc((size_t)header->length + 1);
    if (!payload) {
        die("out of memory");
    }
    read_exactly(payload, header->length);
    return payload;
}
