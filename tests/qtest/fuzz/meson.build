# The adapters' fuzzer; see docs/fuzzing.md. QEMU's build reads this file for the
# player, and the top-level build with clang for the rest.
# SPDX-License-Identifier: GPL-2.0-or-later

player_sources = files('player.c', 'script.c')
player_link_args = '-Wl,--wrap=rdma_adapter_start_thread,--wrap=warn_report'
if meson.project_name() == 'qemu'
  subdir_done()
endif

# Only our sources are compiled again. scripts/fuzz provides this link to QEMU's
# trees, and the list of the objects that its ordinary build has made.
qemu_home = meson.project_build_root() / '../qemu-home'
qemu_link_args = ['@' + meson.project_build_root() / '../qemu-objects',
                  '-latomic', '-Wl,--wrap=qemu_anon_ram_alloc']
qemu_args = ['-isystem', qemu_home / 'qemu', '-Wno-extra',
             '-fno-sanitize-coverage=trace-cmp']
foreach folder : ['.', 'include', 'host/include/generic']
  qemu_args += ['-isystem', qemu_home / 'qemu-source' / folder]
endforeach
harness_args = qemu_args + ['-fno-sanitize=fuzzer-no-link']

models = static_library('rdma-models', rdma_device_sources, c_args: qemu_args,
                        dependencies: rdma_core,
                        override_options: ['optimization=1'],
                        build_by_default: false)

executable('adapter-fuzz', 'fuzzer.c', 'mutator.c', 'qemu-leak.c', player_sources,
           c_args: harness_args, link_whole: models, dependencies: rdma_core,
           link_args: [qemu_link_args, player_link_args, '-fsanitize=fuzzer'],
           build_by_default: false)

recorder_link_args = [qemu_home / 'qemu/qemu-system-x86_64.p/system_main.c.o']
foreach function : ['address_space_write', 'memory_region_dispatch_read',
                    'qemu_send_packet_async', 'rdma_adapter_start_thread',
                    'rdma_adapter_stop_thread', 'rdma_adapter_write_config']
  recorder_link_args += '-Wl,--wrap=' + function
endforeach
executable('qemu-system-x86_64', 'qemu-leak.c', 'recorder.c', 'script.c',
           c_args: harness_args, link_whole: models, dependencies: rdma_core,
           link_args: [recorder_link_args, qemu_link_args],
           build_by_default: false)
