/* Baseline without MPI for one_sided.c: no argument checks, and all addresses known in advance. Shared memory is
 * accessed with loads and stores. For private memory the target busy-polls for requests from the origin. */
#include "baseline.h"
#include <stdatomic.h>
#ifdef __x86_64__
#include <immintrin.h>
#endif

enum { RING_BYTES = 1 << 20, MAX_MESSAGE_BYTES = 64 << 10, TARGET = 1, INITIAL = 1000 };

typedef struct {
    /* Epoch counters, requests, responses and scalar values share one cache line. */
    _Alignas(128) atomic_long opened;
    atomic_long closed, responded;
    double values[2];
    _Alignas(128) atomic_long lock;
    _Alignas(128) atomic_long staged;
    _Alignas(4096) double window[MAX_MESSAGE_BYTES / 8];
    char ring[RING_BYTES];
} SharedState;

static SharedState *shared;

/* `prefetches_for_write` acquires the cache line exclusively on each poll, and `delay` postpones the first poll.
 * Large data in private memory is copied through the ring in chunks of `chunk_bytes`. */
typedef struct {
    bool prefetches_for_write;
    int delay;
    size_t chunk_bytes;
    bool is_non_temporal;
} Strategy;

static const Strategy strategies[] = {{false, 0, 4 << 10, false}, {true, 0, 8 << 10, false},
                                      {true, 5, 16 << 10, false}, {true, 10, 4 << 10, true},
                                      {true, 16, 8 << 10, true},  {true, 24, 16 << 10, true}};

static void store_release(atomic_long *counter, long value) {
    atomic_store_explicit(counter, value, memory_order_release);
}

static bool has_reached(atomic_long *counter, long value) { return atomic_load(counter) >= value; }

static void wait_for_count(Strategy strategy, atomic_long *counter, long value) {
#ifdef __x86_64__
    for (int step = 0; step < strategy.delay; step++) _mm_lfence();
    for (; strategy.prefetches_for_write; _mm_pause()) {
        __asm__ volatile("prefetchw %0" : : "m"(*counter));
        if (has_reached(counter, value)) return;
    }
#endif
    while (!has_reached(counter, value)) continue;
}

WITH_WIDE_VECTORS static void add_doubles(double *restrict to, const double *restrict from, size_t bytes) {
    for (size_t offset = 0; offset < bytes / 8; offset++) to[offset] += from[offset];
}

/* Returns the old value. */
static double add_atomically(double *to, double value) {
    double old = *to;
    while (!atomic_compare_exchange_weak((_Atomic double *)to, &old, old + value)) continue;
    return old;
}

/* The sender or receiver side of a large operation on private memory. `total_bytes` is the position in the ring. */
static void transfer_chunks(Strategy strategy, char *data, size_t bytes, bool sends, bool adds, long *total_bytes) {
    for (size_t offset = 0; offset < bytes; offset += strategy.chunk_bytes) {
        char *staged = shared->ring + *total_bytes % RING_BYTES;
        *total_bytes += strategy.chunk_bytes;
        if (sends) {
            (strategy.is_non_temporal ? copy_non_temporal : copy_bytes)(staged, data + offset, strategy.chunk_bytes);
            store_release(&shared->staged, *total_bytes);
            continue;
        }
        wait_for_count((Strategy){0}, &shared->staged, *total_bytes);
        if (adds) add_doubles((double *)(data + offset), (double *)staged, strategy.chunk_bytes);
        else copy_bytes(data + offset, staged, strategy.chunk_bytes);
    }
}

static double time_strategy(const Case *c, Strategy strategy) {
    bool gets = has_variant(c, "get"), fetches = gets || has_variant(c, "fetch_and_op"),
         adds = !gets && !has_variant(c, "put");
    bool locks = has_variant(c, "lock"), fences = has_variant(c, "fence"), posts = has_variant(c, "pscw"),
         is_passive = !fences && !posts;
    bool is_mapped = has_variant(c, "allocate") || has_variant(c, "shared"), is_large = c->size > 8;
    double *window = is_mapped ? shared->window : (double *)recv_buffer, *local = (double *)send_buffer;
    double expected = INITIAL, fetched = 0;
    size_t count = c->size / 8;
    long total_bytes = 0, epoch = 0;
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == TARGET) shared->opened = shared->closed = shared->responded = shared->staged = 0;
    for (size_t offset = 0; offset < count && rank == TARGET; offset++) window[offset] = INITIAL;
    MPI_Barrier(MPI_COMM_WORLD);

    Loop loop = create_loop(c);
    while (start_iteration(&loop)) {
        double *value = &shared->values[++epoch % 2];
        if (rank == TARGET && !(is_mapped && is_passive)) {
            if (!is_passive) store_release(&shared->opened, epoch);
            wait_for_count(strategy, &shared->closed, epoch);
            if (!is_mapped && is_large) transfer_chunks(strategy, recv_buffer, c->size, gets, adds, &total_bytes);
            if (!is_mapped && !is_large) {
                double old = *window;
                if (!gets) *window = *value + (adds ? old : 0);
                if (fetches) *value = old;
            }
            if (!is_mapped) store_release(&shared->responded, epoch);
        } else if (rank != TARGET) {
            fill_doubles(&loop, local, count, loop.pattern);
            while (locks && atomic_exchange(&shared->lock, 1)) continue;
            if (posts) wait_for_count(is_mapped || !fetches ? strategy : (Strategy){0}, &shared->opened, epoch);
            if (!is_mapped) *value = *local;
            else if (!is_large && adds) fetched = add_atomically(window, *local);
            else if (!is_large) gets ? (*local = *window) : (*window = *local);
            else if (adds) add_doubles(window, local, c->size);
            else /* Copy backwards: the end of the data is still in the L1 cache. */
                for (size_t end = count, chunk_count = count / 8; end > 0; end -= chunk_count)
                    memcpy((gets ? local : window) + end - chunk_count, (gets ? window : local) + end - chunk_count,
                           8 * chunk_count);
            if (!(is_mapped && is_passive)) store_release(&shared->closed, epoch);
            if (!is_mapped && is_large) transfer_chunks(strategy, send_buffer, c->size, !gets, false, &total_bytes);
            /* With active synchronisation only the target waits for a put. A large get is already complete. */
            if (!is_mapped && (is_large ? is_passive && !gets : is_passive || fetches))
                wait_for_count(strategy, &shared->responded, epoch);
            if (!is_mapped && !is_large && fetches) *(gets ? local : &fetched) = *value;
            if (fences && (is_mapped || !fetches)) wait_for_count(strategy, &shared->opened, epoch);
            if (locks) store_release(&shared->lock, 0);
            else if (is_passive && !gets && !adds) atomic_thread_fence(memory_order_seq_cst);
            if (fetches) verify_doubles(&loop, gets ? local : &fetched, count, expected);
        }
        if (!gets) expected = loop.pattern + (adds ? expected : 0);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == TARGET) verify_doubles(&loop, window, count, expected);
    return loop.seconds;
}

/* Returns the minimum time over all strategies. */
double time_baseline_one_sided(const Case *c) {
    if (!shared) shared = map_shared("baseline_one_sided", sizeof *shared);
    double min_seconds = time_strategy(c, strategies[0]);
    for (size_t strategy = 1; strategy < sizeof strategies / sizeof *strategies; strategy++) {
        double seconds = time_strategy(c, strategies[strategy]);
        if (seconds < min_seconds) min_seconds = seconds;
    }
    return min_seconds;
}
