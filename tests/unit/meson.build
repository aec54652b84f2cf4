# Unit tests of the core layers, written with GLib's g_test.
# SPDX-License-Identifier: GPL-2.0-or-later

# Each entry builds NAME.c together with the extra sources it lists.
rig = files('rig.c', 'rig-front.c', 'rig-iwarp.c', 'rig-link.c')
unit_tests = {
  'agent-test': ['fabric-rig.c'],
  'bridge-test': ['fabric-rig.c'],
  'capture-test': ['fabric-rig.c'],
  'ethernet-test': ['fabric-rig.c'],
  'hostile-peer-test': ['fabric-rig.c'],
  'spoiler-test': ['fabric-rig.c'],
  'control-test': ['toy-firmware.c'],
  'fault-test': ['toy-firmware.c'],
  'port-test': ['fabric-rig.c'],
  'switch-test': ['fabric-rig.c'],
  'engine-property-test': rig,
  'engine-transport-test': rig,
  'engine-verbs-test': rig,
  'ib-hostile-test': rig,
  'iwarp-test': rig,
  'iwarp-hostile-test': rig,
  'loop-test': [],
  'pacer-test': [],
  'roce-test': rig,
}

foreach name, extra_sources : unit_tests
  test(name,
       executable(name, name + '.c', extra_sources, dependencies: rdma_core),
       args: ['--tap', '--keep-going'], protocol: 'tap', suite: 'unit',
       timeout: 300)
endforeach
