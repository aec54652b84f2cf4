#!/bin/bash
# Each of perftest's programs, at one size.
# SPDX-License-Identifier: GPL-2.0-or-later
# nodes: 2
# needs: ib-transport

. ./lib.sh

. ./perftest.sh

for program in ib_{send,write,read,atomic}_{bw,lat}; do
    [[ $program != ib_atomic_* ]] || pair_has atomics || continue
    # Each side takes its peer's limit on reads, which may exceed its own.
    limit=()
    [[ $program != ib_@(read|atomic)_* ]] || limit=(--outs=4)
    perftest "$program" 1 --iters=20 "${limit[@]}"
done

# Soft-RoCE, while it is busy sending, may acknowledge nothing for seconds.
patience=()
[[ $RDMASIM_ADAPTERS != *rxe* ]] || patience=(--qp-timeout=19)
perftest ib_write_bw 1 --iters=20 --qp=4 --bidirectional "${patience[@]}"
