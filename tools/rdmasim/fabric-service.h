/*
 * The forms of rdmasim fabric that need more than the switch.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef RDMASIM_FABRIC_SERVICE_H
#define RDMASIM_FABRIC_SERVICE_H

/* Runs the switch at @path with a subnet manager; returns the exit status. */
int fabric_run_managed(const char *path);

/* Starts a fabric in the background, and returns once it is ready. */
int fabric_start_daemon(const char *path, bool managed);

#endif
