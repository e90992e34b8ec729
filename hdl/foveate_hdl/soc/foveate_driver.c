/* Written by Foveate. foveate_driver.h describes each function. */
#include "foveate_driver.h"

/* The registers and flags that every machine has. */
enum { SIGNATURE = 0x0, CONTROL = 0x4, STATUS = 0x8, START = 1, STOP = 2, BUSY = 1 };

/* An image is little-endian words: this header, the bursts, the outputs' places and a CRC-32. */
enum { MAGIC, VERSION, WORDS, MACHINE, BURSTS, NEURONS, BITS, STRIDE, HALVES, HEADER };
#define IMAGE_MAGIC 0x49564f46u /* "FOVI" */
#define IMAGE_VERSION 1u

static uint32_t word_at(const void *image, size_t place)
{
    const uint8_t *bytes = (const uint8_t *)image + 4 * place;
    return bytes[0] | (uint32_t)bytes[1] << 8 | (uint32_t)bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

static uint32_t crc32_of(const void *image, size_t size)
{
    uint32_t crc = 0xffffffffu;
    for (size_t i = 0; i < size; i++) {
        crc ^= ((const uint8_t *)image)[i];
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (crc & 1 ? 0xedb88320u : 0);
    }
    return ~crc;
}

/* `size` may be that of a larger buffer. Also finds where the outputs' places begin. */
static enum foveate_status check_image(const void *image, size_t size, size_t *places)
{
    size_t last, place = HEADER;
    if (size / 4 <= HEADER || word_at(image, MAGIC) != IMAGE_MAGIC)
        return FOVEATE_DAMAGED_IMAGE;
    if (word_at(image, VERSION) > IMAGE_VERSION)
        return FOVEATE_NEWER_IMAGE;
    last = (size_t)word_at(image, WORDS) - 1;
    if (last < HEADER || last >= size / 4 || crc32_of(image, 4 * last) != word_at(image, last))
        return FOVEATE_DAMAGED_IMAGE;
    for (uint32_t left = word_at(image, BURSTS); left; left--) {
        if (last - place < 2 || word_at(image, place + 1) > last - place - 2)
            return FOVEATE_DAMAGED_IMAGE;
        place += 2 + word_at(image, place + 1);
    }
    if ((last - place) / 2 != word_at(image, NEURONS) || word_at(image, BITS) - 1 >= 30)
        return FOVEATE_DAMAGED_IMAGE;
    *places = place;
    return FOVEATE_OK;
}

static enum foveate_status check(const struct foveate_bus *bus, const void *image, size_t size,
                                 size_t *places)
{
    enum foveate_status status = check_image(image, size, places);
    if (status != FOVEATE_OK)
        return status;
    if (bus->read(bus->context, SIGNATURE) != word_at(image, MACHINE))
        return FOVEATE_WRONG_MACHINE;
    return foveate_is_busy(bus) ? FOVEATE_BUSY : FOVEATE_OK;
}

static uint32_t read_mapped(void *base, uint32_t offset)
{
    return ((volatile uint32_t *)base)[offset / 4];
}

static void write_mapped(void *base, uint32_t offset, uint32_t word)
{
    ((volatile uint32_t *)base)[offset / 4] = word;
}

struct foveate_bus foveate_mapped(uintptr_t base)
{
    struct foveate_bus bus = {read_mapped, write_mapped, (void *)base};
    return bus;
}

size_t foveate_neurons(const void *image, size_t size)
{
    size_t places;
    return check_image(image, size, &places) == FOVEATE_OK ? word_at(image, NEURONS) : 0;
}

enum foveate_status foveate_load(const struct foveate_bus *bus, const void *image, size_t size)
{
    size_t places = 0, place = HEADER;
    enum foveate_status status = check(bus, image, size, &places);
    while (status == FOVEATE_OK && place < places) {
        uint32_t offset = word_at(image, place), count = word_at(image, place + 1);
        for (place += 2; count; count--, offset += 4)
            bus->write(bus->context, offset, word_at(image, place++));
    }
    return status;
}

void foveate_start(const struct foveate_bus *bus)
{
    bus->write(bus->context, CONTROL, START);
}

void foveate_stop(const struct foveate_bus *bus)
{
    bus->write(bus->context, CONTROL, STOP);
}

int foveate_is_busy(const struct foveate_bus *bus)
{
    return (bus->read(bus->context, STATUS) & BUSY) != 0;
}

enum foveate_status foveate_read(const struct foveate_bus *bus, const void *image, size_t size,
                                 int32_t *outputs, size_t room)
{
    size_t place = 0;
    enum foveate_status status = check(bus, image, size, &place);
    if (status != FOVEATE_OK)
        return status;
    if (word_at(image, NEURONS) > room)
        return FOVEATE_NO_ROOM;
    for (uint32_t left = word_at(image, NEURONS); left; left--, place += 2) {
        uint32_t offset = word_at(image, place), shift = word_at(image, place + 1) % 32;
        uint32_t bits = word_at(image, BITS), sign = (uint32_t)1 << (bits - 1);
        uint32_t word = bus->read(bus->context, offset) >> shift;
        int32_t code;
        if (shift + bits > 32)
            word |= bus->read(bus->context, offset + word_at(image, STRIDE)) << (32 - shift);
        code = (int32_t)(word & (sign - 1)) - (int32_t)(word & sign);
        *outputs++ = word_at(image, HALVES) ? 2 * code + 1 : code;
    }
    return FOVEATE_OK;
}

enum foveate_status foveate_solve(const struct foveate_bus *bus, const void *image, size_t size,
                                  int32_t *outputs, size_t room, uint64_t most_polls)
{
    enum foveate_status status;
    if (foveate_neurons(image, size) > room)
        return FOVEATE_NO_ROOM;
    if ((status = foveate_load(bus, image, size)) != FOVEATE_OK)
        return status;
    foveate_start(bus);
    while (foveate_is_busy(bus)) {
        if (most_polls-- <= 1) {
            foveate_stop(bus);
            return FOVEATE_TIMEOUT;
        }
    }
    return foveate_read(bus, image, size, outputs, room);
}
