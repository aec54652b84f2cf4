# The guests' side of the benchmark and the demo, and the fabric's own benchmark.
# SPDX-License-Identifier: GPL-2.0-or-later

install_data('demo.sh', 'measure.sh', install_dir: guest_files / 'bench')

executable('fabric-bench', 'fabric-bench.c', dependencies: rdma_core)
