/* Written by Foveate: a driver that loads a problem's image into a machine, runs it and reads it
   back. It is the same for every machine. It is C99, and needs no heap and no C library. */
#ifndef FOVEATE_DRIVER_H
#define FOVEATE_DRIVER_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Moves 32-bit words at offsets, in bytes, from the machine's base. */
struct foveate_bus {
    uint32_t (*read)(void *context, uint32_t offset);
    void (*write)(void *context, uint32_t offset, uint32_t word);
    void *context;
};

enum foveate_status {
    FOVEATE_OK = 0,
    FOVEATE_DAMAGED_IMAGE, /* not an image, cut short, or its checksum is wrong */
    FOVEATE_NEWER_IMAGE,   /* take the driver that came with it */
    FOVEATE_WRONG_MACHINE, /* the image was made for another design */
    FOVEATE_BUSY,          /* the machine is running */
    FOVEATE_NO_ROOM,       /* there are more neurons than outputs */
    FOVEATE_TIMEOUT        /* the run was too long, and has been told to stop */
};

/* The bus of a machine whose registers begin at this address, in memory that is not cached. */
struct foveate_bus foveate_mapped(uintptr_t base);

/* The number of the problem's neurons, or 0 if the image cannot be read. */
size_t foveate_neurons(const void *image, size_t size);

/* Checks the whole image and the machine's signature before it writes anything. */
enum foveate_status foveate_load(const struct foveate_bus *bus, const void *image, size_t size);

void foveate_start(const struct foveate_bus *bus);

/* Ends the run after the present visit or sweep. */
void foveate_stop(const struct foveate_bus *bus);

/* Reads `status`, which also lowers `irq` once the run is done. */
int foveate_is_busy(const struct foveate_bus *bus);

/* Gives each neuron's output, in the problem's order. One that is above 0 is a spin of +1. */
enum foveate_status foveate_read(const struct foveate_bus *bus, const void *image, size_t size,
                                 int32_t *outputs, size_t room);

/* Loads, starts, asks up to so many times whether the machine is still busy, and reads. */
enum foveate_status foveate_solve(const struct foveate_bus *bus, const void *image, size_t size,
                                  int32_t *outputs, size_t room, uint64_t most_polls);

#ifdef __cplusplus
}
#endif

#endif
