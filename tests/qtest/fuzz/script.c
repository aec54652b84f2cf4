/*
 * Reading and writing scripts.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "qemu/bswap.h"
#include "script.h"

#define HEAD_SIZE offsetof(Step, data)

const char *const script_properties[] = {
    "model", "ports",    "link",  "link2",  "guid",  "mac",
    "mac2",  "caps-off", "fault", "netdev", nullptr,
};

/* To or from little-endian. */
static Step swap_numbers(Step step)
{
    step.size = le16_to_cpu(step.size);
    step.address = le32_to_cpu(step.address);
    return step;
}

Script *script_parse(const uint8_t *bytes, size_t size)
{
    const uint8_t *text_end = size ? memchr(bytes, '\0', size) : nullptr;
    Script *script;

    if (!text_end || text_end == bytes) {
        return nullptr;
    }
    script = g_new(Script, 1);
    script->device = (const char *)bytes;
    script->steps = g_array_new(false, false, sizeof(Step));
    for (size_t at = text_end + 1 - bytes; size - at >= HEAD_SIZE;) {
        Step step = { .data = bytes + at + HEAD_SIZE };

        memcpy(&step, bytes + at, HEAD_SIZE);
        step = swap_numbers(step);
        at += HEAD_SIZE + step.size;
        if (at > size || step.size > STEP_MAX_DATA) {
            break;
        }
        g_array_append_val(script->steps, step);
    }
    return script;
}

void script_free(Script *script)
{
    g_array_unref(script->steps);
    g_free(script);
}

void script_write_device(GByteArray *bytes, const char *device)
{
    g_byte_array_append(bytes, (const uint8_t *)device, strlen(device) + 1);
}

bool script_write_step(GByteArray *bytes, Step step, size_t limit)
{
    Step head = swap_numbers(step);

    if (bytes->len + HEAD_SIZE + step.size > limit) {
        return false;
    }
    g_byte_array_append(bytes, (const uint8_t *)&head, HEAD_SIZE);
    g_byte_array_append(bytes, step.data, step.size);
    return true;
}
