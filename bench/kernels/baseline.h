/* Common code of the baselines, which use no MPI in their timed loops: shared memory and copy routines. */
#ifndef BASELINE_H
#define BASELINE_H

#include "bench.h"

#ifdef __x86_64__
#define WITH_WIDE_VECTORS __attribute__((target_clones("avx2", "default")))
#else
#define WITH_WIDE_VECTORS
#endif

/* Maps zero-initialized memory that is shared by all ranks that pass the same `name`. Call once per name. */
void *map_shared(const char *name, size_t bytes);
void copy_bytes(char *to, const char *from, size_t bytes);
void copy_non_temporal(char *to, const char *from, size_t bytes);

/* The state of a transfer between two ranks. */
typedef struct Channel Channel;
/* Calls `run` with each copy strategy, and returns the minimum time. */
double time_fastest_strategy(const Case *c, bool is_contiguous, double run(const Case *, Channel *));

/* A noncontiguous message: `pack_or_unpack` copies whole units between the user buffer and `packed`. */
typedef struct Packer {
    size_t units, unit_bytes;
    void (*pack_or_unpack)(const struct Packer *, bool is_packing, char *packed, size_t first_unit, size_t units);
} Packer;
void transfer_packed(Channel *channel, int sender, const Packer *packer);

#endif
