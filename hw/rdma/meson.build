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
  # A library of their own, because our files are C23 and QEMU's are C11.
  rdma_libraries = [dependency('jansson'), dependency('libisal')]
  rdma_models = static_library('rdmasim', rdma_core_sources,
                               rdma_device_sources, genh,
                               dependencies: [glib, rdma_libraries],
                               override_options: ['c_std=gnu23'],
                               build_by_default: false)
  system_ss.add(when: 'CONFIG_RDMASIM', if_true: declare_dependency(
    objects: rdma_models.extract_all_objects(recursive: false),
    dependencies: rdma_libraries))
endif
