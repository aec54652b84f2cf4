# Turns lines of "DEVICE|NAME|UNIT|VALUE" into the benchmark's JSON.
# SPDX-License-Identifier: GPL-2.0-or-later

def median: sort | (.[(length - 1) / 2 | floor] + .[length / 2 | floor]) / 2;
def distinct: reduce .[] as $item ([]; if index([$item]) then . else . + [$item] end);

# When a busy host spoils its clock calibration, perftest prints 0 or inf.
[inputs | split("|") | {device: .[0], name: .[1], unit: .[2], value: .[3]}
  | select(.value | test("^[0-9.]+$")) | .value |= tonumber
  | select(.value > 0 or .unit == "%")] as $samples
| {
  host: $host,
  devices: [$samples[].device] | distinct,
  figures: [
    ([$samples[] | {name, unit}] | distinct)[] | .name as $name
    | .devices = ([$samples[] | select(.name == $name)] | group_by(.device)
        | map({key: .[0].device, value: map(.value) | {median: median, samples: .}})
        | from_entries)
  ]
}
