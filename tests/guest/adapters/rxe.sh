# shellcheck shell=bash
# What the scenarios expect of Soft-RoCE: nothing but the defaults.
# SPDX-License-Identifier: GPL-2.0-or-later
