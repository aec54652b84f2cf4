/*
 * Whether guests run under KVM, and the clock rate of emulated ones.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef RDMASIM_ACCELERATOR_H
#define RDMASIM_ACCELERATOR_H

#include <glib.h>

bool accelerator_is_kvm(void);

/*
 * The kernel argument that gives the rate of the time stamp counter, or "".
 * An emulated guest reads the host's counter, and on a busy host its own
 * calibration can be out by a factor of ten.
 */
char *accelerator_clock_argument(void);

#endif
