/* Point-to-point baseline without MPI: no envelope, matching or handshake, and all addresses known in advance. */
#define _GNU_SOURCE
#include "baseline.h"
#include <fcntl.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>
#ifdef __x86_64__
#include <immintrin.h>
#endif

enum { RING_BYTES = 512 << 10 };

typedef struct {
    struct {
        _Alignas(128) atomic_long steps;
        _Alignas(128) pid_t pid;
        char *send_buffer, *recv_buffer;
    } rank_states[2];
    _Alignas(4096) char ring[RING_BYTES];
    /* Each rank's send and receive buffer, instead of memory from MPI_Alloc_mem. */
    char buffers[2][2][BUFFER_BYTES];
} SharedState;

static SharedState *shared;
/* This rank's step count, and the last value read of the peer's. Both ranks execute the same number of steps. */
static long steps, cached_peer_steps;

void *map_shared(const char *name, size_t bytes) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", control_directory, name);
    int file = open(path, O_RDWR | O_CREAT, 0600);
    if (file < 0 || ftruncate(file, bytes) != 0) exit_with_error("cannot create the shared file");
    void *mapped = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (mapped == MAP_FAILED) exit_with_error("cannot map the shared file");
    close(file);
    return mapped;
}

static void publish_step(void) {
    atomic_store_explicit(&shared->rank_states[rank].steps, ++steps, memory_order_release);
}

static void wait_for_count(long peer_steps) {
    while (cached_peer_steps < peer_steps)
        cached_peer_steps = atomic_load_explicit(&shared->rank_states[!rank].steps, memory_order_acquire);
}

static void notify_from(int sender) {
    if (rank != sender) wait_for_count(steps + 1);
    publish_step();
}

/* The one-way latency of a cache line that the receiver polls. */
double time_cache_line(const Case *c) {
    if (!shared) shared = map_shared("baseline_p2p", sizeof *shared);
    Loop loop = create_loop(c);
    while (start_iteration(&loop)) {
        if (rank == 1) wait_for_count(steps + 1);
        publish_step();
        if (rank == 0) wait_for_count(steps);
    }
    return loop.seconds / 2;
}

static inline void copy_line(char *to, const char *from) {
    typedef char Vector256 __attribute__((vector_size(32), aligned(1), may_alias));
    Vector256 first = ((const Vector256 *)from)[0], second = ((const Vector256 *)from)[1];
    ((Vector256 *)to)[0] = first, ((Vector256 *)to)[1] = second;
}

/* Large copies interleave four streams to increase prefetching. Misaligned copies avoid the slow rep movsb. */
WITH_WIDE_VECTORS void copy_bytes(char *to, const char *from, size_t bytes) {
    bool is_large = bytes >= 24 << 10, is_misaligned = bytes >= 2048 && ((uintptr_t)to - (uintptr_t)from) % 32;
    size_t offset = 0;
    if (is_large || is_misaligned) {
        copy_line(to, from);
        size_t start = -(uintptr_t)to % 64, quarter = is_large ? (bytes - start) / 256 * 64 : 0;
        for (offset = start; offset < start + quarter; offset += 64)
            for (size_t i = 0; i < 4; i++) copy_line(to + offset + i * quarter, from + offset + i * quarter);
        for (offset = start + 4 * quarter; offset + 64 <= bytes; offset += 64) copy_line(to + offset, from + offset);
    }
    memcpy(to + offset, from + offset, bytes - offset);
}

void copy_non_temporal(char *to, const char *from, size_t bytes) {
    size_t offset = 0;
#ifdef __x86_64__
    for (; offset + 16 <= bytes; offset += 16)
        _mm_stream_si128((void *)(to + offset), _mm_loadu_si128((const void *)(from + offset)));
    _mm_sfence();
#endif
    memcpy(to + offset, from + offset, bytes - offset);
}

/* A copy strategy: a pipelined double copy through the ring if `chunk_bytes` is nonzero, otherwise a single copy,
 * of which each rank does half if `is_split`. */
typedef struct {
    size_t chunk_bytes;
    bool is_non_temporal, is_split;
} Strategy;

static const Strategy strategies[] = {{.is_split = true},
                                      {.is_split = false},
                                      {.chunk_bytes = 1 << 10},
                                      {.chunk_bytes = 2 << 10},
                                      {.chunk_bytes = 4 << 10},
                                      {.chunk_bytes = 8 << 10},
                                      {.chunk_bytes = 16 << 10},
                                      {.chunk_bytes = 64 << 10},
                                      {.chunk_bytes = 16 << 10, .is_non_temporal = true},
                                      {.chunk_bytes = 64 << 10, .is_non_temporal = true}};

struct Channel {
    Strategy strategy;
    size_t bytes;
    bool is_mapped;
    char *send_buffer[2], *recv_buffer[2];
    /* The offset of the next chunk. A reply restarts at 0, in cache lines that its sender has just read. */
    size_t ring_offset;
};

static void copy_directly(const Channel *channel, int sender, size_t offset, size_t bytes) {
    char *from = channel->send_buffer[sender] + offset, *to = channel->recv_buffer[!sender] + offset;
    struct iovec source = {from, bytes}, target = {to, bytes};
    pid_t peer = shared->rank_states[!rank].pid;
    if (channel->is_mapped) copy_bytes(to, from, bytes);
    else if (rank == sender ? process_vm_writev(peer, &source, 1, &target, 1, 0) < 0
                            : process_vm_readv(peer, &target, 1, &source, 1, 0) < 0)
        exit_with_error("process_vm_readv or process_vm_writev failed");
}

/* Waits until the next chunk of the ring is free (sender) or written (receiver). */
static char *wait_for_chunk(Channel *channel, int sender) {
    char *chunk = shared->ring + channel->ring_offset;
    channel->ring_offset = (channel->ring_offset + channel->strategy.chunk_bytes) % RING_BYTES;
    wait_for_count(steps + 1 - (rank == sender ? RING_BYTES / (long)channel->strategy.chunk_bytes : 0));
    return chunk;
}

/* Copies the message at `offset` in the send buffer to the same offset in the receive buffer. */
static void transfer_message(Channel *channel, int sender, size_t offset) {
    size_t chunk_bytes = channel->strategy.chunk_bytes, end = offset + channel->bytes;
    if (!chunk_bytes) {
        size_t receiver_bytes = channel->strategy.is_split ? channel->bytes / 128 * 64 : channel->bytes;
        notify_from(sender);
        if (rank != sender) copy_directly(channel, sender, offset, receiver_bytes);
        else if (channel->strategy.is_split)
            copy_directly(channel, sender, offset + receiver_bytes, channel->bytes - receiver_bytes);
        publish_step();
        if (rank != sender) wait_for_count(steps);
        return;
    }
    for (; offset < end; offset += chunk_bytes) {
        size_t bytes = end - offset < chunk_bytes ? end - offset : chunk_bytes;
        char *staged = wait_for_chunk(channel, sender);
        if (rank != sender) copy_bytes(channel->recv_buffer[rank] + offset, staged, bytes);
        else
            (channel->strategy.is_non_temporal ? copy_non_temporal
                                               : copy_bytes)(staged, channel->send_buffer[rank] + offset, bytes);
        publish_step();
    }
}

void transfer_packed(Channel *channel, int sender, const Packer *packer) {
    static _Alignas(64) char staging_buffer[64 << 10];
    size_t chunk_bytes = channel->strategy.chunk_bytes, max_units = chunk_bytes / packer->unit_bytes;
    channel->ring_offset = 0;
    for (size_t first = 0; first < packer->units; first += max_units) {
        size_t units = packer->units - first < max_units ? packer->units - first : max_units;
        char *staged = wait_for_chunk(channel, sender);
        bool is_non_temporal = rank == sender && channel->strategy.is_non_temporal;
        packer->pack_or_unpack(packer, rank == sender, is_non_temporal ? staging_buffer : staged, first, units);
        if (is_non_temporal) copy_non_temporal(staged, staging_buffer, units * packer->unit_bytes);
        publish_step();
    }
}

double time_fastest_strategy(const Case *c, bool is_contiguous, double run(const Case *, Channel *)) {
    if (!shared) shared = map_shared("baseline_p2p", sizeof *shared);
    shared->rank_states[rank].pid = getpid();
    shared->rank_states[rank].send_buffer = send_buffer;
    shared->rank_states[rank].recv_buffer = recv_buffer;
    MPI_Barrier(MPI_COMM_WORLD);
    Channel channel = {.bytes = c->size, .is_mapped = has_variant(c, "alloc_mem")};
    for (int r = 0; r < 2; r++) {
        channel.send_buffer[r] = channel.is_mapped ? shared->buffers[r][0] + (uintptr_t)send_buffer % 64
                                                   : shared->rank_states[r].send_buffer;
        channel.recv_buffer[r] = channel.is_mapped ? shared->buffers[r][1] + (uintptr_t)recv_buffer % 64
                                                   : shared->rank_states[r].recv_buffer;
    }
    double min_seconds = 0;
    for (const Strategy *strategy = strategies; strategy < strategies + sizeof strategies / sizeof *strategies;
         strategy++) {
        if (strategy->chunk_bytes ? strategy->chunk_bytes < c->size / 64 : !is_contiguous) continue;
        channel.strategy = *strategy, channel.ring_offset = 0;
        double seconds = run(c, &channel);
        if (!min_seconds || seconds < min_seconds) min_seconds = seconds;
        MPI_Barrier(MPI_COMM_WORLD);
    }
    return min_seconds;
}

static double run_pingpong(const Case *c, Channel *channel) {
    Loop loop = create_loop(c);
    while (start_iteration(&loop)) {
        for (int sender = 0; sender < 2; sender++) {
            if (rank == sender) fill_bytes(&loop, channel->send_buffer[rank], c->size, sender);
            channel->ring_offset = 0;
            transfer_message(channel, sender, 0);
            if (rank != sender) verify_bytes(&loop, channel->recv_buffer[rank], c->size, sender);
        }
    }
    return loop.seconds / 2;
}

static double run_stream(const Case *c, Channel *channel) {
    int window = get_window_size(c);
    Loop loop = create_loop(c);
    while (start_iteration(&loop)) {
        size_t stride = loop.accesses_data ? c->size : 0;
        /* The receiver has finished with its buffer. */
        notify_from(1);
        for (int i = 0; i < window; i++) {
            if (rank == 0) fill_bytes(&loop, channel->send_buffer[0] + i * stride, c->size, i);
            transfer_message(channel, 0, i * stride);
        }
        notify_from(1);
        for (int i = 0; i < window && rank == 1; i++)
            verify_bytes(&loop, channel->recv_buffer[1] + i * stride, c->size, i);
    }
    return loop.seconds / window;
}

double time_baseline_pingpong(const Case *c) { return time_fastest_strategy(c, true, run_pingpong); }

double time_baseline_stream(const Case *c) { return time_fastest_strategy(c, true, run_stream); }
