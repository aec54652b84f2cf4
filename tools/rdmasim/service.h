/*
 * An RdmaHost for subcommands that serve until they are told to stop.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASIM_SERVICE_H
#define RDMASIM_SERVICE_H

#include <signal.h>

#include "hw/rdma/host.h"

typedef struct Service {
    RdmaHost host;
    bool show_drops; /* other reports are always shown */
    volatile sig_atomic_t
        stopped; /* by SIGINT, SIGTERM or SIGHUP, or by the owner */
} Service;

bool service_init(Service *service, GError **error);
void service_run(Service *service);
void service_destroy(Service *service);

#endif
