/*
 * An interactive shell on node 0.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef RDMASIM_SHELL_H
#define RDMASIM_SHELL_H

#include "cluster.h"

/* Runs it on the tool's own input and output, until it ends. */
void shell_run(Cluster *cluster);

#endif
