#!/bin/bash
# ucx_perftest on each of UCX's rc and ud transports that the adapter has.
# SPDX-License-Identifier: GPL-2.0-or-later
# nodes: 2
# needs: ucx
# tier: full

. ./lib.sh

rounds=20
# Looking for GPUs takes long.
export UCX_MODULES=ib,mlx5

transports=(rc_verbs)
! pair_has ucx-datagrams || transports+=(ud_verbs)
# These write their own WQEs and read their own CQEs.
! pair_has direct-ucx || transports+=(rc_mlx5 ud_mlx5)

for transport in "${transports[@]}"; do
    tests=('am_lat -D short -s 8' 'am_bw -D bcopy -s 900' 'am_bw -D zcopy -s 900')
    [[ $transport == ud_* ]] ||
        tests+=('put_bw -D zcopy -s 65536' 'get -D zcopy -s 65536')
    for test in "${tests[@]}"; do
        echo "${transport}_${test%% *} -x $transport -t $test"
    done
done >/tmp/ucx-tests

# Without a terminal, it would start MPI first.
perftest() {
    ucx_perftest -b /tmp/ucx-tests -d "$RDMASIM_DEVICE:1" -n $rounds -w 2 -v \
        "$@" </dev/ptmx
}

if is_server; then
    serve 'listens_on_tcp 13337' perftest
else
    call perftest "$server"
    cat "$output"
    expect "^(rc|ud)_[a-z0-9_]+, *$rounds," "$(wc -l </tmp/ucx-tests)"
fi
expect 'UCX +ERROR' 0
