/*
 * QEMU's map_noreserve_effective() loses three bytes whenever an adapter has
 * memory of its own. A suppression cannot name it, since the stack is not known
 * beyond GLib.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "wrap.h"

#include <sanitizer/lsan_interface.h>

DECLARE_WRAPPER(qemu_anon_ram_alloc);

void *__wrap_qemu_anon_ram_alloc(size_t size, uint64_t *alignment, bool shared,
                                 bool unreserved)
{
    void *memory;

    __lsan_disable();
    memory = __real_qemu_anon_ram_alloc(size, alignment, shared, unreserved);
    __lsan_enable();
    return memory;
}
