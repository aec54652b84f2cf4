# The command-line tool.
# SPDX-License-Identifier: GPL-2.0-or-later

rdmasim = executable(
  'rdmasim',
  files(
    'adapters.c',
    'cache.c',
    'check-plan.c',
    'check-run.c',
    'check.c',
    'cli.c',
    'cluster-job.c',
    'cluster.c',
    'cpio.c',
    'fabric-service.c',
    'fabric.c',
    'guest-options.c',
    'image.c',
    'kernel-log.c',
    'kernel.c',
    'main.c',
    'node-files.c',
    'node-plan.c',
    'node-qemu.c',
    'node.c',
    'paths.c',
    'process.c',
    'qemu.c',
    'report.c',
    'root.c',
    'run-dir.c',
    'run.c',
    'scenario.c',
    'segment.c',
    'service.c',
    'shell.c',
    'stream.c',
  ),
  c_args: '-DRDMASIM_VERSION="@0@"'.format(meson.project_version()),
  dependencies: [rdma_core, gio])

install_data('helpers/bootstrap.sh', 'helpers/kernel.sh', 'helpers/root.sh',
             install_dir: 'helpers')
