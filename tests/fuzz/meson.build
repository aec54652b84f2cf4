# Fuzz targets of the core layers; see docs/fuzzing.md.
# SPDX-License-Identifier: GPL-2.0-or-later

# Each entry builds NAME-fuzz.c together with the extra sources it lists.
arena = [rig, 'arena.c']
fabric_rig = files('../unit/fabric-rig.c')
toy_firmware = files('../unit/toy-firmware.c')
fuzz_targets = {
  'control': [fabric_rig, toy_firmware],
  'faults': toy_firmware,
  'ib': [arena, 'ib-peer.c'],
  'iwarp': arena,
  'port': [fabric_rig, 'rogue.c'],
  'roce': [arena, 'ib-peer.c'],
  'switch': [fabric_rig, 'rogue.c'],
}

foreach name, extra_sources : fuzz_targets
  target = static_library(name + '-fuzz', name + '-fuzz.c', extra_sources,
                          c_args: '-DRIG_MEMORY=0x20000',
                          dependencies: rdma_core)
  corpus = meson.current_source_dir() / 'corpus' / name + '.txt'
  test(name + '-replay',
       executable(name + '-replay', 'replay.c', link_whole: target,
                  c_args: '-DFUZZ_CORPUS="@0@"'.format(corpus),
                  dependencies: rdma_core),
       args: '--tap', protocol: 'tap', suite: 'fuzz', timeout: 300)
  if meson.get_compiler('c').get_id() == 'clang'
    executable(name + '-fuzz', link_whole: target, dependencies: rdma_core,
               link_args: '-fsanitize=fuzzer', build_by_default: false)
  endif
endforeach
