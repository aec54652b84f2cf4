/*
 * Finding the QEMU that has the devices, and its firmware.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef RDMASIM_QEMU_H
#define RDMASIM_QEMU_H

#include <glib.h>

/* The start of every QEMU command line: an array of strings that it owns. */
GPtrArray *qemu_command(GError **error);

/* @value as it must be written after "name=" in a QEMU option. */
char *qemu_escape(const char *value);

#endif
