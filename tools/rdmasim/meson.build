# The command-line tool.
# SPDX-License-Identifier: GPL-2.0-or-later

rdmasim = executable(
  'rdmasim',
  files(
    'cli.c',
    'main.c',
    'paths.c',
    'qemu.c',
  ),
  c_args: '-DRDMASIM_VERSION="@0@"'.format(meson.project_version()),
  dependencies: [rdma_core, gio])
