/*
 * Opens the adapter under test, and checks its asynchronous events.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <arpa/inet.h>
#include <poll.h>

#include <rdma/rdma_cma.h>

#include "device.h"

Device device;

static bool is_wanted(struct ibv_device *candidate)
{
    return !options.device ||
           strcmp(ibv_get_device_name(candidate), options.device) == 0;
}

/* rdma_cm only connects QPs that belong to its own contexts. */
static struct ibv_context *find_cm_context(void)
{
    for (struct ibv_context **at = rdma_get_devices(NULL); at && *at; at++) {
        if (is_wanted((*at)->device)) {
            return *at;
        }
    }
    return NULL;
}

static struct ibv_context *open_context(void)
{
    for (struct ibv_device **at = ibv_get_device_list(NULL); at && *at; at++) {
        if (is_wanted(*at)) {
            options.use_cm |= (*at)->transport_type == IBV_TRANSPORT_IWARP;
            return options.use_cm ? find_cm_context() : ibv_open_device(*at);
        }
    }
    return NULL;
}

bool device_is_iwarp(void)
{
    return device.context->device->transport_type == IBV_TRANSPORT_IWARP;
}

bool device_is_ethernet(void)
{
    return device.port.link_layer == IBV_LINK_LAYER_ETHERNET;
}

struct sockaddr_in device_ip_address(void)
{
    struct sockaddr_in address = { .sin_family = AF_INET };

    if (!options.address || !inet_aton(options.address, &address.sin_addr)) {
        FAIL("this test needs --address with the adapter's IPv4 address");
    }
    return address;
}

/* Of two GIDs for one address, the later is that of the newer RoCE version. */
static int find_roce_gid(void)
{
    struct sockaddr_in address = device_ip_address();
    int found = -1;

    for (int index = 0; index < device.port.gid_tbl_len; index++) {
        union ibv_gid gid;
        struct in6_addr ip;

        if (ibv_query_gid(device.context, options.port, index, &gid) != 0) {
            break;
        }
        memcpy(&ip, &gid, sizeof(ip));
        if (IN6_IS_ADDR_V4MAPPED(&ip) &&
            ip.s6_addr32[3] == address.sin_addr.s_addr) {
            found = index;
        } else if (found >= 0) {
            break;
        }
    }
    if (found < 0) {
        FAIL("port %d has no GID for %s", options.port, options.address);
    }
    return found;
}

struct ibv_port_attr device_query_port(void)
{
    struct ibv_port_attr port;

    CHECK_CALL(ibv_query_port(device.context, options.port, &port));
    return port;
}

void device_open(void)
{
    device.context = open_context();
    if (!device.context) {
        FAIL("cannot open %s", options.device ?: "any RDMA device");
    }
    CHECK_CALL(ibv_query_device(device.context, &device.attr));
    device.port = device_query_port();
    device.pd = ibv_alloc_pd(device.context);
    CHECK(device.pd);
    CHECK_EQUAL(device.port.state,
                options.port_is_down ? IBV_PORT_DOWN : IBV_PORT_ACTIVE);
    if (options.port_is_down) {
        return;
    }
    if (options.gid_index >= 0) {
        device.gid_index = options.gid_index;
    } else if (device_is_ethernet() && !options.use_cm) {
        device.gid_index = find_roce_gid();
    }
    CHECK_CALL(ibv_query_gid(device.context, options.port, device.gid_index,
                             &device.gid));
}

bool becomes_readable(int fd, int seconds)
{
    struct pollfd request = { .fd = fd, .events = POLLIN };

    return poll(&request, 1, seconds * 1000) == 1;
}

/* The subnet manager causes these whenever it likes. */
static bool is_port_event(enum ibv_event_type type)
{
    return type == IBV_EVENT_PKEY_CHANGE || type == IBV_EVENT_GID_CHANGE ||
           type == IBV_EVENT_PORT_ACTIVE || type == IBV_EVENT_SM_CHANGE ||
           type == IBV_EVENT_CLIENT_REREGISTER;
}

/* An adapter may report the first packet of a QP that was still in RTR. */
static bool next_event(struct ibv_async_event *event, int seconds,
                       bool want_established)
{
    while (becomes_readable(device.context->async_fd, seconds)) {
        CHECK_CALL(ibv_get_async_event(device.context, event));
        ibv_ack_async_event(event);
        if (!is_port_event(event->event_type) &&
            (want_established || event->event_type != IBV_EVENT_COMM_EST)) {
            return true;
        }
    }
    return false;
}

void expect_event(enum ibv_event_type type, const void *object)
{
    struct ibv_async_event event;

    if (!next_event(&event, PATIENCE_SECONDS, type == IBV_EVENT_COMM_EST)) {
        FAIL("no event '%s'", ibv_event_type_str(type));
    }
    if (event.event_type != type) {
        FAIL("event '%s', not '%s'", ibv_event_type_str(event.event_type),
             ibv_event_type_str(type));
    }
    CHECK(!object || (const void *)event.element.qp == object);
}

void expect_no_event(void)
{
    struct ibv_async_event event;

    settle();
    if (next_event(&event, 0, false)) {
        FAIL("unexpected event '%s'", ibv_event_type_str(event.event_type));
    }
}
