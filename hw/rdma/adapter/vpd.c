/*
 * PCI vital product data: the card's name, part number and serial number.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/adapter/internal.h"
#include "qapi/error.h"
#include "qemu/range.h"

#define VPD_NAME      0x82
#define VPD_READ_ONLY 0x90
#define VPD_END       0x78
#define VPD_WORD      4

static void append_section(GString *vpd, uint8_t tag, const GString *content)
{
    g_string_append_c(vpd, tag);
    g_string_append_c(vpd, content->len);
    g_string_append_c(vpd, 0);
    g_string_append_len(vpd, content->str, content->len);
}

static void append_keyword(GString *section, const char *key, const char *value)
{
    g_string_append_printf(section, "%s%c%s", key, (int)strlen(value), value);
}

static GString *new_vpd(RdmaAdapter *adapter, const char *part_number)
{
    GString *vpd = g_string_new(NULL);
    g_autoptr(GString) name = g_string_new(adapter->model->description);
    g_autoptr(GString) keywords = g_string_new(NULL);
    g_autofree char *serial = g_strdup_printf("%016" PRIX64, adapter->guid);
    uint8_t sum = 0;

    append_keyword(keywords, "PN", part_number);
    append_keyword(keywords, "SN", serial);
    append_keyword(keywords, "RV", "?");
    append_section(vpd, VPD_NAME, name);
    append_section(vpd, VPD_READ_ONLY, keywords);
    /* RV's byte makes all up to it sum to zero. */
    for (size_t i = 0; i < vpd->len - 1; i++) {
        sum += vpd->str[i];
    }
    vpd->str[vpd->len - 1] = -sum;
    g_string_append_c(vpd, VPD_END);
    return vpd;
}

void rdma_adapter_add_vpd(RdmaAdapter *adapter, uint8_t capability_offset,
                          const char *part_number)
{
    PCIDevice *device = PCI_DEVICE(adapter);

    pci_add_capability(device, PCI_CAP_ID_VPD, capability_offset,
                       PCI_CAP_VPD_SIZEOF, &error_abort);
    pci_set_word(device->wmask + capability_offset + PCI_VPD_ADDR, UINT16_MAX);
    adapter->vpd_capability = capability_offset;
    adapter->part_number = part_number;
}

/* The flag turns over when an access is done. Writes change nothing. */
void rdma_adapter_serve_vpd(RdmaAdapter *adapter, uint32_t address, int size)
{
    unsigned start = adapter->vpd_capability;
    uint8_t *capability = PCI_DEVICE(adapter)->config + start;
    g_autoptr(GString) vpd = NULL;
    uint16_t request;

    if (!start || !range_covers_byte(address, size, start + PCI_VPD_ADDR + 1)) {
        return;
    }
    vpd = new_vpd(adapter, adapter->part_number);
    request = pci_get_word(capability + PCI_VPD_ADDR);
    for (size_t i = 0; i < VPD_WORD; i++) {
        size_t offset = (request & PCI_VPD_ADDR_MASK) + i;

        capability[PCI_VPD_DATA + i] = offset < vpd->len ? vpd->str[offset] : 0;
    }
    pci_set_word(capability + PCI_VPD_ADDR, request ^ PCI_VPD_ADDR_F);
}
