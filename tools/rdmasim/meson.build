# The command-line tool.
# SPDX-License-Identifier: GPL-2.0-or-later
