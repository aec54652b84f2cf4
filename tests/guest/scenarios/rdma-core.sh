#!/bin/bash
# rdma-core's own test suite, unchanged; each skip or failure has a known cause.
# SPDX-License-Identifier: GPL-2.0-or-later
# nodes: 2
# needs: hardware ib-transport
# timeout: 900

. ./lib.sh

provoked_warnings+=("${usual_warnings[@]}")
# test_resize_cq shrinks a CQ below its contents on purpose.
provoked_warnings+=('MODIFY_CQ.*too many outstanding CQEs')
expectations=()
for name in common "$RDMASIM_LINK" \
    "$RDMASIM_ADAPTER"{,"-$RDMASIM_LINK","-$RDMASIM_MODEL"}; do
    [[ ! -e rdma-core/$name.txt ]] || expectations+=("rdma-core/$name.txt")
done

# Without huge pages, some tests would skip before they reach the adapter.
echo 8 >/proc/sys/vm/nr_hugepages
status=0
python3 rdma-core/run.py "${expectations[@]}" || status=$?
echo 0 >/proc/sys/vm/nr_hugepages
# The first failure ends the run, so let the other node finish its share.
rdmasim-barrier
exit "$status"
