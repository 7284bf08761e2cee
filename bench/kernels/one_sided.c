/* Rank 0 accesses rank 1's window. Variants: put, get, accumulate or fetch_and_op; allocate, create, dynamic or
 * shared; flush, lock, fence or pscw. */
#include "bench.h"

typedef enum { PUT, GET, ACCUMULATE, FETCH_AND_OP } Operation;
typedef enum { FLUSH, LOCK, FENCE, PSCW } Mode;
enum { TARGET = 1, INITIAL = 1000 };

typedef struct {
    MPI_Win win;
    double *base;
    MPI_Aint displacement;
    Mode mode;
    MPI_Group peer;
} Window;

static Window create_window(const Case *c) {
    Window w = {.base = (double *)recv_buffer};
    w.mode = has_variant(c, "flush") ? FLUSH : has_variant(c, "lock") ? LOCK : has_variant(c, "fence") ? FENCE : PSCW;
    if (has_variant(c, "allocate")) MPI_Win_allocate(c->size, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &w.base, &w.win);
    if (has_variant(c, "shared")) MPI_Win_allocate_shared(c->size, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &w.base, &w.win);
    if (has_variant(c, "create")) MPI_Win_create(w.base, c->size, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &w.win);
    if (has_variant(c, "dynamic")) {
        MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &w.win);
        MPI_Win_attach(w.win, w.base, c->size);
        MPI_Get_address(w.base, &w.displacement);
        MPI_Bcast(&w.displacement, 1, MPI_AINT, TARGET, MPI_COMM_WORLD);
    }
    MPI_Group world;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_excl(world, 1, &rank, &w.peer);
    MPI_Group_free(&world);
    return w;
}

static void open_epoch(const Window *w) {
    if (w->mode == LOCK && rank != TARGET) MPI_Win_lock(MPI_LOCK_EXCLUSIVE, TARGET, 0, w->win);
    if (w->mode == PSCW) (rank == TARGET ? MPI_Win_post : MPI_Win_start)(w->peer, 0, w->win);
}

static void close_epoch(const Window *w) {
    if (w->mode == FLUSH && rank != TARGET) MPI_Win_flush(TARGET, w->win);
    if (w->mode == LOCK && rank != TARGET) MPI_Win_unlock(TARGET, w->win);
    if (w->mode == FENCE) MPI_Win_fence(0, w->win);
    if (w->mode == PSCW) (rank == TARGET ? MPI_Win_wait : MPI_Win_complete)(w->win);
}

double time_one_sided(const Case *c) {
    Operation operation = has_variant(c, "put")          ? PUT
                          : has_variant(c, "get")        ? GET
                          : has_variant(c, "accumulate") ? ACCUMULATE
                                                         : FETCH_AND_OP;
    Window w = create_window(c);
    int n = (int)(c->size / 8);
    double *local = (double *)send_buffer, expected = INITIAL, fetched;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, w.win);
    for (int i = 0; i < n; i++) w.base[i] = INITIAL;
    MPI_Win_unlock(rank, w.win);
    MPI_Barrier(MPI_COMM_WORLD);
    if (w.mode == FLUSH) MPI_Win_lock_all(0, w.win);
    if (w.mode == FENCE) MPI_Win_fence(0, w.win);

    /* A passive target makes no MPI call in this loop, and waits in the barrier after it. */
    Loop loop = create_loop(c);
    while (start_iteration(&loop)) {
        open_epoch(&w);
        if (rank != TARGET) {
            MPI_Aint displacement = w.displacement;
            fill_doubles(&loop, local, n, loop.pattern);
            if (operation == PUT) MPI_Put(local, n, MPI_DOUBLE, TARGET, displacement, n, MPI_DOUBLE, w.win);
            if (operation == GET) MPI_Get(local, n, MPI_DOUBLE, TARGET, displacement, n, MPI_DOUBLE, w.win);
            if (operation == ACCUMULATE)
                MPI_Accumulate(local, n, MPI_DOUBLE, TARGET, displacement, n, MPI_DOUBLE, MPI_SUM, w.win);
            if (operation == FETCH_AND_OP)
                MPI_Fetch_and_op(local, &fetched, MPI_DOUBLE, TARGET, displacement, MPI_SUM, w.win);
        }
        close_epoch(&w);
        if (rank != TARGET && operation == GET) verify_doubles(&loop, local, n, expected);
        if (rank != TARGET && operation == FETCH_AND_OP) verify_doubles(&loop, &fetched, 1, expected);
        if (operation != GET) expected = loop.pattern + (operation == PUT ? 0 : expected);
    }

    if (w.mode == FLUSH) MPI_Win_unlock_all(w.win);
    if (w.mode == FENCE) MPI_Win_fence(MPI_MODE_NOSUCCEED, w.win);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_lock(MPI_LOCK_SHARED, rank, 0, w.win);
    if (rank == TARGET) verify_doubles(&loop, w.base, n, expected);
    MPI_Win_unlock(rank, w.win);
    if (has_variant(c, "dynamic")) MPI_Win_detach(w.win, w.base);
    MPI_Win_free(&w.win);
    MPI_Group_free(&w.peer);
    return loop.seconds;
}
