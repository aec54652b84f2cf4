# Tests that drive the adapters with no guest. QEMU's build reads this file.
# SPDX-License-Identifier: GPL-2.0-or-later

bnxt_driver = files('machine.c', 'bnxt-driver.c')
bnxt_roce_driver = bnxt_driver + files('bnxt-roce-driver.c')
mellanox_driver = files('machine.c', 'mellanox-driver.c')
mlx4_driver = mellanox_driver + files('mlx4-driver.c', 'mlx4-queues.c')
mlx5_driver = mellanox_driver + files('mlx5-driver.c')
mthca_driver = mellanox_driver + files('mthca-driver.c', 'mthca-queues.c')
nes_driver = files('machine.c', 'nes-driver.c', 'nes-peer.c', 'nes-queues.c')

# Each entry builds NAME.c together with the extra sources it lists.
# scripts/test runs every program whose name ends in "-test".
rdma_qtests = {
  'bnxt-abuse-test': bnxt_driver,
  'bnxt-ethernet-test': bnxt_driver,
  'bnxt-firmware-test': bnxt_driver,
  'bnxt-roce-abuse-test': bnxt_roce_driver,
  'bnxt-roce-test': bnxt_roce_driver,
  'debug-test': mlx4_driver,
  'dma-test': mlx4_driver,
  'mlx4-abuse-test': mlx4_driver,
  'mlx4-cq-test': mlx4_driver,
  'mlx4-data-test': mlx4_driver,
  'mlx4-error-test': mlx4_driver,
  'mlx4-ethernet-test': mlx4_driver,
  'mlx4-firmware-test': mlx4_driver,
  'mlx4-mad-test': mlx4_driver + files('mellanox-mad.c'),
  'mlx4-memory-test': mlx4_driver,
  'mlx4-raw-ethertype-test': mlx4_driver + files('tool.c'),
  'mlx4-rules-test': mlx4_driver,
  'mlx5-abuse-test': mlx5_driver,
  'mlx5-cq-test': mlx5_driver + files('mlx5-queues.c'),
  'mlx5-ethernet-test': mlx5_driver + files('mlx5-queues.c'),
  'mlx5-firmware-test': mlx5_driver,
  'mlx5-key-test': mlx5_driver + files('mlx5-queues.c'),
  'mlx5-qp-test': mlx5_driver + files('mlx5-queues.c'),
  'mthca-data-test': mthca_driver,
  'mthca-error-test': mthca_driver,
  'mthca-mad-test': mthca_driver + files('mellanox-mad.c'),
  'nes-abuse-test': nes_driver,
  'nes-connection-test': nes_driver,
  'nes-device-test': nes_driver,
  'outage-test': mlx4_driver + files('tool.c'),
}

libqtest_dir = meson.project_source_root() / 'tests/qtest'
rdma_targets = [emulators['qemu-system-x86_64']]
foreach name, extra_sources : rdma_qtests
  rdma_targets += executable(name, name + '.c', extra_sources,
                             c_args: ['-iquote', libqtest_dir],
                             override_options: ['c_std=gnu23'],
                             dependencies: [qemuutil, qos])
endforeach

# This one is QEMU itself, but for main(). QEMU's build left its parts in "lib"
# and "arch_deps".
subdir('fuzz')
rdma_targets += executable('corpus-test', 'corpus-test.c', player_sources,
                           objects: lib.extract_all_objects(recursive: true),
                           override_options: ['c_std=gnu23'],
                           link_args: player_link_args,
                           dependencies: arch_deps)
alias_target('rdmasim', rdma_targets)
