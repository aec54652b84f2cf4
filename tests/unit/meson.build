# Unit tests of the core layers, written with GLib's g_test.
# SPDX-License-Identifier: GPL-2.0-or-later

# Each entry builds NAME.c together with the extra sources it lists.
unit_tests = {
}

foreach name, extra_sources : unit_tests
  test(name,
       executable(name, name + '.c', extra_sources, dependencies: rdma_core),
       args: ['--tap', '--keep-going'], protocol: 'tap', suite: 'unit',
       timeout: 300)
endforeach
