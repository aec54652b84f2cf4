/*
 * The adapter under test, and its asynchronous events.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef VERBS_DEVICE_H
#define VERBS_DEVICE_H

#include <netinet/in.h>

#include "harness.h"

typedef struct Device {
    struct ibv_context *context;
    struct ibv_pd *pd;
    struct ibv_device_attr attr;
    struct ibv_port_attr port;
    union ibv_gid gid;
    int gid_index;
} Device;

extern Device device;

void device_open(void);
bool device_is_ethernet(void);
bool device_is_iwarp(void);
struct ibv_port_attr device_query_port(void);
struct sockaddr_in device_ip_address(void);

/* Waits for the next event, which must be of @type and concern any @object. */
void expect_event(enum ibv_event_type type, const void *object);
void expect_no_event(void);

bool becomes_readable(int fd, int seconds);

#endif
