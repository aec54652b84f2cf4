#!/bin/bash
# What the two guests of scripts/demo run. Only the client speaks.
# SPDX-License-Identifier: GPL-2.0-or-later

. ./lib.sh

say() {
    is_server || echo "$@"
}

say "The port, as the stock driver and OpenSM have set it up:"
is_server || ibstat "$RDMASIM_DEVICE" 1 | grep -E 'CA:|State|Rate|lid|layer' |
    sed 's/^/  /'

say "Transfers from 0 bytes to 8 MiB, with every byte checked:"
verbs data/{rc,uc,ud}/send data/rc/{write,read}{,-large} order/rc/atomics |
    sed -E -e '/^1\.\./d' -e 's,^ok [0-9]+ - [a-z]+/(.*),  verified \1,'

say "Bandwidth with 64 KiB messages, and latency with 2 bytes:"
verbs 'speed/*' | sed -E -e '/^(ok|1\.\.)/d' -e 's,^# speed/,  ,'
