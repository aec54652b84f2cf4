/*
 * The agent: one static program that is each guest's init and its commands.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef RDMASIM_GUEST_AGENT_H
#define RDMASIM_GUEST_AGENT_H

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "protocol.h"

#define PRINTF_LIKE      __attribute__((format(printf, 1, 2)))
#define AUTO_FREE        __attribute__((cleanup(free_pointer)))
#define AUTO_GLOB        __attribute__((cleanup(globfree)))
#define LENGTH_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Guest commands send init one of these bytes here, and wait for one back. */
#define REQUEST_SOCKET GUEST_STATE "/requests"
enum {
    REQUEST_BARRIER = 'b',
    REQUEST_REBOOT = 'r',
};

enum {
    STATUS_CANNOT_EXECUTE = 126,
    STATUS_NOT_FOUND = 127,
};

/* util.c */
void free_pointer(void *pointer);
[[noreturn]] void die(const char *format, ...) PRINTF_LIKE;
char *text(const char *format, ...) PRINTF_LIKE;
/* A small file's text without its last newline, or NULL. */
char *read_text(const char *format, ...) PRINTF_LIKE;
bool file_says(const char *folder, const char *name, const char *start);
glob_t find(const char *format, ...) PRINTF_LIKE;
/* What the tool set for this node, or NULL. */
char *setting(const char *name);
bool has_setting(const char *name);
void make_folders(const char *path);
bool write_all(int fd, const void *data, size_t length);
/* Copies the contents of @from, relative to the folder @from_fd, into @to. */
void copy_tree(int from_fd, const char *from, const char *to);
/* Sleeps briefly; false once @seconds have passed since *@start was zero. */
bool keep_waiting(double *start, int seconds);
[[noreturn]] void execute(char *const argv[]);
/* Runs a command whose words hold no spaces, and dies if it fails. */
void run_words(const char *format, ...) PRINTF_LIKE;

/* boot.c */
[[noreturn]] void init_main(void);

/* network.c */
char *link_by_mac(const char *mac);
void link_up(const char *name);
void link_set_mtu(const char *name, int mtu);
void link_set_address(const char *name, const char *address);
void network_start(void);

/* adapter.c */
int up_main(int argc, char **argv);
int down_main(int argc, char **argv);
/* Sets RDMASIM_DEVICE and RDMASIM_NETDEV, if the adapter is there. */
void adapter_export_names(void);

/* opensm.c */
void opensm_start(void);
void opensm_stop(void);
/* Dies with OpenSM's last words if it was started and has ended. */
void opensm_check(void);

/* channel.c */
/* Waits for the virtio-serial port; -1 if it stays absent or busy. */
int open_port(const char *name, int seconds);
int channel_open(void);
void channel_send(FrameType type, const void *payload, size_t length);
void *channel_receive(FrameHeader *header);

/* inject.c */
int inject_main(int argc, char **argv);

/* serve.c */
[[noreturn]] void serve(int channel);

/* job.c */
typedef struct Job {
    pid_t pid;     /* 0 once it has ended */
    pid_t session; /* outlives the command */
    int output;
    int errors;
    int input;
} Job;

void job_start(Job *job, char *request);
void job_stop(Job *job);

#endif
