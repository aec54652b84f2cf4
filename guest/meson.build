# The agent is static, so that it runs on any root file system.
# SPDX-License-Identifier: GPL-2.0-or-later

executable(
  'rdmasim-agent',
  files(
    'adapter.c',
    'boot.c',
    'channel.c',
    'inject.c',
    'job.c',
    'main.c',
    'network.c',
    'opensm.c',
    'serve.c',
    'util.c',
  ),
  link_args: ['-static', '-s'],
  override_options: ['b_sanitize=none', 'b_coverage=false'],
  install: true,
  install_dir: 'helpers')

install_emptydir(guest_files)
