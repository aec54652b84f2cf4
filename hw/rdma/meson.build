# The source lists, read both by the top-level build and by QEMU's.
# SPDX-License-Identifier: GPL-2.0-or-later

rdma_core_sources = []
subdir('host')
subdir('wire')
subdir('fabric')
subdir('switch')
subdir('verbs')
subdir('ib')
subdir('iwarp')
subdir('debug')

rdma_device_sources = []
subdir('adapter')
subdir('bnxt')
subdir('mellanox')
subdir('mlx4')
subdir('mlx5')
subdir('mthca')
subdir('nes')

if meson.project_name() == 'qemu'
  system_ss.add(when: 'CONFIG_RDMASIM',
                if_true: [rdma_core_sources, rdma_device_sources,
                          dependency('jansson'), dependency('libisal')])
endif
