# Turns the benchmark's JSON into a table. The first device is the baseline.
# SPDX-License-Identifier: GPL-2.0-or-later

def rounded:
  if . == 0 then 0
  else pow(10; [2 - (fabs | log10 | floor), 0] | max) as $scale
    | (. * $scale | round) / $scale
  end;

def comparison($unit; $baseline):
  if $unit == "%" or $unit == "MiB" then
    . - $baseline | "\(if . < 0 then "" else "+" end)\(rounded)"
  elif $unit == "us" then "1/\($baseline / . | rounded)"
  else "\(. / $baseline | rounded)x"
  end;

def row: [(.[0] + " " * 44)[:44], (.[1:][] | (" " * 24 + .)[-24:])] | add;

# One table for every three devices, each with the baseline.
range(1; .devices | length; 3) as $first
| (.devices[:1] + .devices[$first:$first + 3]) as $devices
| ["", $devices[]],
  (.figures[] | .unit as $unit | [.devices[$devices[]].median] as $medians
    | ["\(.name) (\($unit))", ($medians | to_entries[] |
        if .value == null then "no figure"
        elif .key == 0 or $medians[0] == null then "\(.value | rounded)"
        else .value | "\(rounded) (\(comparison($unit; $medians[0])))"
        end)])
| row
