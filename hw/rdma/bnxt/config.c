/*
 * PCI capabilities: PCI Express, the serial number and vital product data.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/bnxt/function.h"
#include "hw/pci/pcie.h"
#include "qapi/error.h"
#include "qemu/range.h"

#define VPD_CAPABILITY     0x50
#define EXPRESS_CAPABILITY 0xac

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

static void write_vpd(Bnxt *bnxt)
{
    g_autoptr(GString) vpd = g_string_new(NULL);
    g_autoptr(GString) name = g_string_new(bnxt->adapter.model->description);
    g_autoptr(GString) keywords = g_string_new(NULL);
    g_autofree char *serial =
        g_strdup_printf("%016" PRIX64, bnxt->adapter.guid);
    uint8_t sum = 0;

    append_keyword(keywords, "PN", bnxt_traits(bnxt)->part_number);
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
    assert(vpd->len <= BNXT_VPD_SIZE);
    memcpy(bnxt->function->vpd, vpd->str, vpd->len);
}

void bnxt_add_capabilities(Bnxt *bnxt)
{
    PCIDevice *device = PCI_DEVICE(bnxt);
    const BnxtTraits *traits = bnxt_traits(bnxt);

    rdma_adapter_add_express(&bnxt->adapter, EXPRESS_CAPABILITY,
                             traits->express_generation, traits->express_lanes);
    /* Linux would set this, but only below a root port that QEMU lacks. */
    if (bnxt->capabilities & BNXT_CAP_ATOMICS) {
        pci_word_test_and_set_mask(device->config + EXPRESS_CAPABILITY +
                                       PCI_EXP_DEVCTL2,
                                   PCI_EXP_DEVCTL2_ATOMIC_REQ);
    }
    pcie_dev_ser_num_init(device, PCI_CONFIG_SPACE_SIZE, bnxt->adapter.guid);

    pci_add_capability(device, PCI_CAP_ID_VPD, VPD_CAPABILITY,
                       PCI_CAP_VPD_SIZEOF, &error_abort);
    pci_set_word(device->wmask + VPD_CAPABILITY + PCI_VPD_ADDR, UINT16_MAX);
    write_vpd(bnxt);
}

/* The flag turns over when an access is done. Writes change nothing. */
static void serve_vpd(Bnxt *bnxt, uint32_t address, int size)
{
    uint8_t *capability = PCI_DEVICE(bnxt)->config + VPD_CAPABILITY;
    uint16_t request = pci_get_word(capability + PCI_VPD_ADDR);
    unsigned offset = request & PCI_VPD_ADDR_MASK;

    if (range_covers_byte(address, size, VPD_CAPABILITY + PCI_VPD_ADDR + 1)) {
        pci_set_long(capability + PCI_VPD_DATA,
                     offset + VPD_WORD <= BNXT_VPD_SIZE
                         ? ldl_le_p(bnxt->function->vpd + offset)
                         : 0);
        pci_set_word(capability + PCI_VPD_ADDR, request ^ PCI_VPD_ADDR_F);
    }
}

static void write_config(PCIDevice *device, uint32_t address, uint32_t value,
                         int size)
{
    PCIDeviceClass *parent =
        PCI_DEVICE_CLASS(object_class_by_name(TYPE_RDMA_ADAPTER));

    parent->config_write(device, address, value, size);
    serve_vpd(bnxt_of(RDMA_ADAPTER(device)), address, size);
}

void bnxt_intercept_config(PCIDeviceClass *class)
{
    class->config_write = write_config;
}
