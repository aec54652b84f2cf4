/*
 * What the tool and the agent in each guest agree on.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef RDMASIM_GUEST_PROTOCOL_H
#define RDMASIM_GUEST_PROTOCOL_H

#include <stdint.h>

#define AGENT_PORT_NAME  "rdmasim.agent"
#define FAULT_PORT_NAME  "rdmasim.faults"
#define ROOT_DISK_SERIAL "rdmasim.root"
/* Starts the console line with which the agent gives up. */
#define AGENT_FATAL_PREFIX "rdmasim-agent: "

/* In the initramfs: modules to load in order, and files to lay over the root */
#define BOOT_MODULES "/modules"
#define BOOT_FILES   "/files"

#define GUEST_COMMANDS    "/usr/local/bin"
#define GUEST_STATE       "/run/rdmasim"
#define GUEST_SETTINGS    GUEST_STATE "/settings" /* one file per setting */
#define GUEST_AGENT       GUEST_STATE "/agent"
#define GUEST_FILES       GUEST_STATE "/files"
#define GUEST_SSHD_CONFIG GUEST_STATE "/sshd_config"
#define GUEST_OPENSM_PID  GUEST_STATE "/opensm.pid"
#define GUEST_PARTITIONS  GUEST_STATE "/partitions.conf"

/* 9p mount tags.  A share's tag is also the setting that holds its path. */
#define TAG_MODULES "modules"
#define TAG_FILES   "files"
#define TAG_SHARE   "share%d"

/* Of rdmasim-up: the kernel has no driver, so nothing can be tested. */
#define STATUS_NO_DRIVER 125

/*
 * On the fault port, a request is a line of a tag and rdmasim-inject's
 * arguments, between tabs.  Each line of the reply is the tag, a space, one of
 * these, and text.
 */
enum {
    FAULT_OUTPUT = '>',
    FAULT_DONE = '.',
    FAULT_FAILED = '!',
};

/* Frames on the agent's port: a header, then its payload. */
typedef enum FrameType {
    /* From the guest */
    FRAME_HELLO,       /* booted; no driver is loaded yet */
    FRAME_STDOUT,      /* bytes */
    FRAME_STDERR,      /* bytes */
    FRAME_KERNEL_LOG,  /* whole records of /dev/kmsg */
    FRAME_EXIT,        /* int32_t wait status, after all output and log */
    FRAME_BARRIER,     /* answered by FRAME_RELEASE */
    FRAME_REBOOT,      /* answered by FRAME_REBOOT */
    FRAME_INPUT_TAKEN, /* the next FRAME_INPUT may come */
    /* From the host */
    FRAME_RUN,     /* RunHeader, then strings: folder, variables, arguments */
    FRAME_STOP,    /* kill the command and what it left running */
    FRAME_RELEASE, /* every node has reached the barrier */
    FRAME_INPUT,   /* bytes; none at the end of input */
    FRAME_RESIZE,  /* struct winsize */
} FrameType;

typedef struct FrameHeader {
    uint32_t type;
    uint32_t length;
} FrameHeader;

typedef enum InputKind {
    INPUT_NONE,
    INPUT_PIPE,
    INPUT_TERMINAL,
} InputKind;

typedef struct RunHeader {
    uint32_t input; /* InputKind */
    uint32_t variables;
    uint32_t arguments;
} RunHeader;

enum {
    FRAME_GUEST_MAX = 64 * 1024, /* longest payload from the guest */
    FRAME_INPUT_MAX = 4096,
};

#endif
