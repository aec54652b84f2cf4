/*
 * The EEPROM: a chain of sections, of which the driver reads two.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/nes/nes.h"

#define SECTION_SIZE 128
#define LENGTH_UNIT  8
/* Word 0 is the length of what precedes the first section: nothing. */
#define FIRST_SECTION 2

#define SETTINGS_SECTION 1
#define VERSIONS_SECTION 7
#define PHY_CX4          1

#define WORD(offset) RDMA_LE16(offset, 15, 0)

#define SECTION_FIELDS(F)                                                      \
    F(length, RDMA_LE16(2, 7, 0))                                              \
    F(signature, WORD(4))
RDMA_LAYOUT(section, SECTION_SIZE, SECTION_FIELDS);

#define SETTINGS_FIELDS(F)                                                     \
    F(version, WORD(6))                                                        \
    F(mac_count, WORD(8))                                                      \
    F(mac_high, WORD(10))                                                      \
    F(mac_middle, WORD(12))                                                    \
    F(mac_low, WORD(14))                                                       \
    F(phy_type, RDMA_LE16(24, 15, 8))
RDMA_LAYOUT(settings, SECTION_SIZE, SETTINGS_FIELDS);

#define VERSIONS_FIELDS(F)                                                     \
    F(firmware_major, RDMA_LE16(8, 15, 8))                                     \
    F(firmware_minor, RDMA_LE16(8, 7, 0))                                      \
    F(eeprom_major, RDMA_LE16(10, 15, 8))
RDMA_LAYOUT(versions, SECTION_SIZE, VERSIONS_FIELDS);

static const char signatures[][3] = { "FW", "SW", "MA", "RO",
                                      "FW", "SW", "MA", "NF" };

static void build_section(Nes *nes, unsigned number, uint8_t *data)
{
    const RdmaFirmwareVersion *version = &nes->adapter.firmware_version;
    uint64_t mac = nes_port(nes)->mac;

    rdma_set(data, section.length, SECTION_SIZE / LENGTH_UNIT);
    rdma_set(data, section.signature, lduw_le_p(signatures[number]));
    if (number == SETTINGS_SECTION) {
        rdma_set(data, settings.version, 1);
        rdma_set(data, settings.mac_count, 1);
        rdma_set(data, settings.mac_high, mac >> 32);
        rdma_set(data, settings.mac_middle, mac >> 16);
        rdma_set(data, settings.mac_low, mac);
        rdma_set(data, settings.phy_type, PHY_CX4);
    } else if (number == VERSIONS_SECTION) {
        rdma_set(data, versions.firmware_major, version->major);
        rdma_set(data, versions.firmware_minor, version->minor);
        rdma_set(data, versions.eeprom_major, 1);
    }
}

uint16_t nes_read_eeprom(Nes *nes, uint32_t word)
{
    size_t offset = word * sizeof(uint16_t) - FIRST_SECTION;
    uint8_t data[SECTION_SIZE] = { 0 };

    if (!word) {
        return 0;
    }
    if (offset / SECTION_SIZE >= ARRAY_SIZE(signatures)) {
        return UINT16_MAX;
    }
    build_section(nes, offset / SECTION_SIZE, data);
    return lduw_le_p(data + offset % SECTION_SIZE);
}
