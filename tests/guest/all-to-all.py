# An MPI all-to-all in which every byte is checked. After each size, each
# rank adds the state of its node's QPs to the file named on the command line.
# SPDX-License-Identifier: GPL-2.0-or-later

import os
import random
import sys

from mpi4py import MPI

# From inline sends, through eager copies, to a rendezvous.
SIZES = (1, 100, 5000, 70000, 2 << 20)

world = MPI.COMM_WORLD
ranks = range(world.size)


def block(sender, receiver, size):
    return random.Random(f"{sender} {receiver} {size}").randbytes(size)


def exchange(size):
    sent = b"".join(block(world.rank, peer, size) for peer in ranks)
    received = bytearray(len(sent))
    world.Alltoall(sent, received)
    if received != b"".join(block(peer, world.rank, size) for peer in ranks):
        print(f"rank {world.rank}: a block of {size} bytes is wrong")
        world.Abort(1)


def sample_qps():
    world.Barrier()
    with open(sys.argv[1], "a") as samples:
        output = [(os.POSIX_SPAWN_DUP2, samples.fileno(), 1)]
        command = ["rdma", "resource", "show", "qp"]
        os.waitpid(os.posix_spawnp("rdma", command, os.environ,
                                   file_actions=output), 0)


for size in SIZES:
    exchange(size)
    sample_qps()
world.Barrier()
print(f"rank {world.rank} of {world.size}: every block is right")
