/* Baseline without MPI for more ranks than cores: only the context switches and copies that separate processes need.
 * Consecutive ranks are pinned to one core, and the placement and all addresses are known in advance. */
#define _GNU_SOURCE
#include "baseline.h"
#include <sched.h>
#include <stdatomic.h>

enum {
    MAX_RANKS = 32,
    MAX_MESSAGE_BYTES = 64 << 10,
    SLOT_COUNT = 2 * MAX_RANKS * MAX_RANKS,
    MAX_OUTSTANDING_BCASTS = 8
};

static struct {
    struct {
        _Alignas(128) atomic_long steps;
    } rank_states[MAX_RANKS];
    struct {
        _Alignas(128) atomic_long arrivals;
        atomic_long additions;
    } core_states[MAX_RANKS];
    _Alignas(4096) char slots[SLOT_COUNT * (MAX_MESSAGE_BYTES + 64)];
} *shared;

/* This rank's step count. All ranks execute the same number of steps. */
static long steps;
static int core_count, ranks_per_core;
/* The number of polls for a rank on another core before sched_yield. */
static long max_polls;

static void copy_with_memcpy(char *to, const char *from, size_t bytes) { memcpy(to, from, bytes); }

/* The copy routines for a reader on the same core and for a reader on another core. */
static const struct Strategy {
    void (*copy_bytes)(char *, const char *, size_t), (*copy_cross_core)(char *, const char *, size_t);
} strategies[] = {{copy_with_memcpy, copy_with_memcpy}, {copy_bytes, copy_bytes}, {copy_bytes, copy_non_temporal}},
  *strategy;

static bool is_on_same_core(int other) { return other / ranks_per_core == rank / ranks_per_core; }

static char *get_slot(long index, size_t bytes) { return shared->slots + index * ((bytes + 127) / 64 * 64); }

static void publish_step(void) {
    atomic_store_explicit(&shared->rank_states[rank].steps, ++steps, memory_order_release);
}

static void wait_for_count(int other, long min_steps) {
    for (long polls_left = is_on_same_core(other) ? 0 : max_polls; shared->rank_states[other].steps < min_steps;)
        if (polls_left-- <= 0) sched_yield();
}

/* Waits for the ranks on this core first, because they can only run when this rank yields. */
static void wait_for_all(long min_steps) {
    for (int r = 0; r < rank_count; r++) wait_for_count((rank - rank % ranks_per_core + r) % rank_count, min_steps);
}

/* Two ranks swap a pair of slots at each step, so each writes the cache lines that it has just read. */
static void send_to_slot(int other, int pair, const char *data, size_t bytes) {
    (is_on_same_core(other) ? strategy->copy_bytes : strategy->copy_cross_core)(
        get_slot(2 * pair + (steps + (rank < other)) % 2, bytes), data, bytes);
}

static void receive_from_slot(int other, int pair, char *destination, size_t bytes) {
    wait_for_count(other, steps);
    strategy->copy_bytes(destination, get_slot(2 * pair + (steps + (rank < other)) % 2, bytes), bytes);
}

static void exchange_halo(const Loop *loop, size_t bytes) {
    int neighbours[4] = {rank ^ 1, rank ^ 1, (rank + 2) % rank_count, (rank + rank_count - 2) % rank_count};
    int pairs[4] = {2 * rank, 2 * (rank ^ 1), 2 * rank + 1, 2 * neighbours[3] + 1};
    for (int side = 0; side < 4; side++) {
        fill_bytes(loop, send_buffer + side * bytes, bytes, rank);
        send_to_slot(neighbours[side], pairs[side], send_buffer + side * bytes, bytes);
    }
    publish_step();
    for (int side = 0; side < 4; side++)
        receive_from_slot(neighbours[side], pairs[side], recv_buffer + side * bytes, bytes);
    for (int side = 0; side < 4; side++) verify_bytes(loop, recv_buffer + side * bytes, bytes, neighbours[side]);
}

static void run_barrier(const Loop *loop, size_t bytes) {
    (void)loop, (void)bytes;
    publish_step();
    wait_for_all(steps);
}

static void run_bcast(const Loop *loop, size_t bytes) {
    int root = steps % 2 ? rank_count - 1 : 0;
    char *staged = get_slot(steps % MAX_OUTSTANDING_BCASTS, bytes);
    if (rank == root) {
        fill_doubles(loop, (double *)send_buffer, bytes / 8, loop->pattern);
        wait_for_all(steps + 1 - MAX_OUTSTANDING_BCASTS);
        strategy->copy_cross_core(staged, send_buffer, bytes);
    } else {
        wait_for_count(root, steps + 1);
        strategy->copy_bytes(recv_buffer, staged, bytes);
    }
    publish_step();
    if (rank != root) verify_doubles(loop, (double *)recv_buffer, bytes / 8, loop->pattern);
}

static int get_pair_index(int other) { return rank < other ? rank * rank_count + other : other * rank_count + rank; }

static void run_alltoall(const Loop *loop, size_t bytes) {
    fill_doubles(loop, (double *)send_buffer, rank_count * bytes / 8, loop->pattern + rank);
    for (int r = 0; r < rank_count; r++)
        if (r != rank) send_to_slot(r, get_pair_index(r), send_buffer + r * bytes, bytes);
    publish_step();
    strategy->copy_bytes(recv_buffer + rank * bytes, send_buffer + rank * bytes, bytes);
    wait_for_all(steps);
    for (int r = 0; r < rank_count; r++) {
        if (r != rank) receive_from_slot(r, get_pair_index(r), recv_buffer + r * bytes, bytes);
        verify_doubles(loop, (double *)(recv_buffer + r * bytes), bytes / 8, loop->pattern + r);
    }
}

WITH_WIDE_VECTORS static void add_doubles(void *sum, const void *left, const void *right, size_t bytes) {
#pragma GCC ivdep
    for (size_t index = 0; index < bytes / 8; index++)
        ((double *)sum)[index] = ((double *)left)[index] + ((double *)right)[index];
}

/* The ranks of a core accumulate into one partial sum in arrival order; other cores read only that sum. */
static void run_allreduce(const Loop *loop, size_t bytes) {
    fill_doubles(loop, (double *)send_buffer, bytes / 8, loop->pattern + rank);
    int core = rank / ranks_per_core, first = steps % 2 * core_count;
    char *sum = get_slot(first + core, bytes);
    long arrival_index = shared->core_states[core].arrivals++;
    while (shared->core_states[core].additions < arrival_index) sched_yield();
    if (arrival_index % ranks_per_core == 0) strategy->copy_bytes(sum, send_buffer, bytes);
    else add_doubles(sum, sum, send_buffer, bytes);
    shared->core_states[core].additions++;
    run_barrier(loop, 0);
    for (int other = 1; other < core_count; other++)
        add_doubles(recv_buffer, other == 1 ? get_slot(first, bytes) : recv_buffer, get_slot(first + other, bytes),
                    bytes);
    verify_doubles(loop, (double *)recv_buffer, bytes / 8,
                   rank_count * loop->pattern + rank_count * (rank_count - 1) / 2);
}

/* Returns the minimum time over all strategies. */
static double time_fastest_schedule(const Case *c, void operation(const Loop *, size_t), int calls_per_iteration) {
    cpu_set_t allowed, pinned;
    sched_getaffinity(0, sizeof allowed, &allowed);
    core_count = CPU_COUNT(&allowed), ranks_per_core = rank_count / core_count;
    if (core_count < 2 || rank_count % core_count || rank_count > MAX_RANKS || c->size > MAX_MESSAGE_BYTES)
        exit_with_error("the baseline does not support this rank count or message size");
    CPU_ZERO(&pinned);
    for (int cpu = 0, cpu_index = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &allowed) && cpu_index++ == rank / ranks_per_core) CPU_SET(cpu, &pinned);
    sched_setaffinity(0, sizeof pinned, &pinned);
    if (!shared) shared = map_shared("baseline_oversubscribed", sizeof *shared);
    double min_seconds = 0;
    for (int trial = 0; trial < (c->size == MAX_MESSAGE_BYTES ? 6 : 2); trial++) {
        max_polls = trial % 2 ? 20000 : 0, strategy = &strategies[trial / 2];
        Loop loop = create_loop(c);
        while (start_iteration(&loop))
            for (int i = 0; i < calls_per_iteration; i++) operation(&loop, c->size);
        MPI_Allreduce(MPI_IN_PLACE, &loop.seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
        if (!min_seconds || loop.seconds < min_seconds) min_seconds = loop.seconds;
    }
    sched_setaffinity(0, sizeof allowed, &allowed);
    return min_seconds / calls_per_iteration;
}

double time_baseline_halo(const Case *c) { return time_fastest_schedule(c, exchange_halo, 1); }

double time_baseline_collective(const Case *c) {
    if (has_variant(c, "barrier")) return time_fastest_schedule(c, run_barrier, 2);
    if (has_variant(c, "bcast")) return time_fastest_schedule(c, run_bcast, 2);
    return time_fastest_schedule(c, has_variant(c, "alltoall") ? run_alltoall : run_allreduce, 2);
}
