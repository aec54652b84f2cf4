# Builds what needs no QEMU: the core layers, the tool and their tests.
# SPDX-License-Identifier: GPL-2.0-or-later

project('rdmasim', 'c',
        version: '0.1.0',
        license: 'GPL-2.0-or-later',
        meson_version: '>=1.0',
        default_options: ['buildtype=debugoptimized', 'warning_level=2',
                          'werror=true',
                          # C23, by the only name that Debian 12's Meson knows.
                          'c_std=gnu2x'])

compiler = meson.get_compiler('c')
if compiler.get_id() == 'gcc' and compiler.version().version_compare('<16')
  error('rdmasim needs GCC 16 or later, and this is', compiler.version())
endif

# The core layers are also compiled inside QEMU, so its rules apply here too.
add_project_arguments(
  '-D_GNU_SOURCE',
  '-fno-strict-aliasing',
  '-fwrapv',
  '-Wmissing-prototypes',
  '-Wstrict-prototypes',
  '-Wundef',
  '-Wvla',
  '-Wwrite-strings',
  '-Wno-unused-parameter',
  language: 'c')

glib = dependency('glib-2.0', include_type: 'system')
gio = dependency('gio-unix-2.0', include_type: 'system')
jansson = dependency('jansson')
isal = dependency('libisal')
threads = dependency('threads')

subdir('hw/rdma')

rdma_includes = include_directories('.', 'include')
rdma_core = declare_dependency(
  link_with: static_library('rdma-core-layers', rdma_core_sources,
                            include_directories: rdma_includes,
                            dependencies: [glib, jansson, isal, threads]),
  include_directories: rdma_includes,
  dependencies: [glib, jansson, isal, threads])

# Installed here is what the tool hands to its guests.
guest_files = 'guest-files'

subdir('guest')
subdir('tools/rdmasim')
subdir('tests/unit')
subdir('tests/fuzz')
if compiler.get_id() == 'clang'
  subdir('tests/qtest/fuzz')
endif
subdir('tests/guest')
subdir('tests/bench')
