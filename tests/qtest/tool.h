/*
 * The rdmasim command, which $RDMASIM names, as a test's child.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef TESTS_TOOL_H
#define TESTS_TOOL_H

/* Returns once the tool has written something, which says that it is ready. */
GPid tool_start(const char *folder, const char *arguments);
void tool_end(GPid pid, int signal);

#endif
