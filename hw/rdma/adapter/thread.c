/*
 * The adapter's own thread: all receiving, timers, and the sending that a
 * doorbell leaves over.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/adapter/internal.h"
#include "qemu/main-loop.h"
#include "qemu/rcu.h"

#include <sys/resource.h>
#include <sys/syscall.h>

#define SCHEDULER_SLICE (100 * RDMA_US)

/* Linux's struct sched_attr; its header clashes with the C library's. */
typedef struct SchedulerAttributes {
    uint32_t size;
    uint32_t policy;
    uint64_t flags;
    int32_t nice;
    uint32_t priority;
    uint64_t runtime;
    uint64_t deadline;
    uint64_t period;
} SchedulerAttributes;

/*
 * A short slice lets the thread preempt a vCPU that polls for the very packet
 * it is woken for. Hosts before Linux 6.12 ignore the request.
 */
static void shorten_slice(void)
{
    SchedulerAttributes attributes = {
        .size = sizeof(attributes),
        .policy = SCHED_OTHER,
        .nice = getpriority(PRIO_PROCESS, 0),
        .runtime = SCHEDULER_SLICE,
    };

    syscall(SYS_sched_setattr, 0, &attributes, 0);
}

static void *run(void *opaque)
{
    RdmaAdapter *adapter = opaque;

    rcu_register_thread();
    shorten_slice();
    bql_lock();
    while (!adapter->stopping) {
        bool idle = rdma_host_dispatch(&adapter->host);

        rdma_adapter_send_interrupts(adapter);
        bql_unlock();
        rdma_host_wait(&adapter->host, idle);
        bql_lock();
    }
    rdma_host_destroy(&adapter->host);
    object_unref(adapter);
    bql_unlock();
    rcu_unregister_thread();
    return NULL;
}

/*
 * The thread keeps the adapter's memory alive and is never joined: joining
 * would mean dropping the BQL in the middle of an unplug.
 */
void rdma_adapter_start_thread(RdmaAdapter *adapter)
{
    QemuThread thread;

    qemu_thread_create(&thread, "rdma-adapter", run, object_ref(adapter),
                       QEMU_THREAD_DETACHED);
}

void rdma_adapter_stop_thread(RdmaAdapter *adapter)
{
    adapter->stopping = true;
    rdma_host_kick(&adapter->host);
}
