# The programs and scenarios that run inside the guests.
# SPDX-License-Identifier: GPL-2.0-or-later

executable(
  'rdmasim-verbs',
  files(
    'verbs/address.c',
    'verbs/buffer.c',
    'verbs/data.c',
    'verbs/datagram.c',
    'verbs/device.c',
    'verbs/endpoint.c',
    'verbs/errors.c',
    'verbs/faults.c',
    'verbs/harness.c',
    'verbs/ipoib.c',
    'verbs/iwarp.c',
    'verbs/keys.c',
    'verbs/main.c',
    'verbs/migration.c',
    'verbs/order.c',
    'verbs/peer.c',
    'verbs/queues.c',
    'verbs/raw-checksums.c',
    'verbs/raw-frame.c',
    'verbs/raw-qp.c',
    'verbs/raw.c',
    'verbs/speed.c',
    'verbs/states.c',
    'verbs/work.c',
  ),
  dependencies: [dependency('libibverbs'), dependency('librdmacm')],
  install: true,
  install_dir: guest_files / 'bin')

install_subdir('adapters', install_dir: guest_files)
install_subdir('rdma-core', install_dir: guest_files)
install_subdir('scenarios', install_dir: guest_files)
install_data('allowed-warnings.txt', 'ethernet.sh', 'lib.sh', 'perftest.sh',
             'faults.sh', 'reload.sh', 'soft-roce-peer.sh',
             install_dir: guest_files)
install_data('iwarp.sh', 'nes.sh', 'soft-iwarp-peer.sh', install_dir: guest_files)
install_data('all-to-all.py', 'nfs.sh', 'nvme.sh', 'storage.sh', 'traffic.sh',
             install_dir: guest_files)
