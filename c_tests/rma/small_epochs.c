/* Many consecutive epochs of one or two small operations, in each synchronization mode. Either every rank or only
 * rank 0 accesses its neighbor. Each rank sleeps outside MPI once per mode. */
#include "windows.h"
#include <unistd.h>

typedef enum { FLUSH, FLUSH_ALL, LOCK, FENCE, PSCW, MODE_COUNT } Mode;
enum { ROUND_COUNT = 60 };

static Mode mode;
static int is_origin, is_target;
static MPI_Group origin_group, target_group;

static void open_epoch(MPI_Win win) {
    if (mode == LOCK && is_origin) MPI_Win_lock(MPI_LOCK_EXCLUSIVE, right, 0, win);
    if (mode == PSCW && is_target) MPI_Win_post(origin_group, 0, win);
    if (mode == PSCW && is_origin) MPI_Win_start(target_group, 0, win);
}

static void close_epoch(MPI_Win win) {
    if (mode == FLUSH && is_origin) MPI_Win_flush(right, win);
    if (mode == FLUSH_ALL) MPI_Win_flush_all(win);
    if (mode == LOCK && is_origin) MPI_Win_unlock(right, win);
    if (mode == FENCE) MPI_Win_fence(0, win);
    if (mode == PSCW && is_origin) MPI_Win_complete(win);
    if (mode == PSCW && is_target) MPI_Win_wait(win);
}

static void run_round(Window window, long round) {
    MPI_Aint disp = window.base_disps[right];
    long pair[2] = {round, -round}, one = 1, sum = round + 1, previous = 0, fetched[2] = {0, 0};
    for (int step = 0; step < 5; step++) {
        open_epoch(window.win);
        if (is_origin && step == 0) MPI_Put(pair, 2, MPI_LONG, right, disp, 2, MPI_LONG, window.win);
        if (is_origin && step == 2) MPI_Fetch_and_op(&one, &previous, MPI_LONG, right, disp, MPI_SUM, window.win);
        if (is_origin && step == 3) {
            /* The accumulate must be ordered after the compare-and-swap. */
            MPI_Compare_and_swap(&one, &sum, &fetched[0], MPI_LONG, right, disp, window.win);
            MPI_Accumulate(&sum, 1, MPI_LONG, right, disp, 1, MPI_LONG, MPI_SUM, window.win);
        }
        if (is_origin && step == 4) MPI_Get(fetched, 2, MPI_LONG, right, disp, 2, MPI_LONG, window.win);
        close_epoch(window.win);
        if (is_target && step == 0 && mode >= FENCE) CHECK(memcmp(window.base, pair, sizeof pair) == 0);
        if (is_origin && step == 2) CHECK_EQ(previous, round);
        if (is_origin && step == 3) CHECK_EQ(fetched[0], sum);
    }
    if (is_origin) CHECK(fetched[0] == 1 + sum && fetched[1] == -round);
}

/* A value that is fetched into a window is visible to the next epoch's gets. */
static void test_ghost_cell_forwarding(Window window) {
    long *cells = (long *)window.base, fetched;
    for (long round = 1; round <= 20 * ROUND_COUNT; round++) {
        cells[0] = round;
        MPI_Win_fence(0, window.win);
        if (rank == 0) MPI_Get(&cells[1], 1, MPI_LONG, right, window.base_disps[right], 1, MPI_LONG, window.win);
        MPI_Win_fence(0, window.win);
        if (right == 0) MPI_Get(&fetched, 1, MPI_LONG, 0, window.base_disps[0] + sizeof(long), 1, MPI_LONG, window.win);
        MPI_Win_fence(0, window.win);
        if (right == 0) CHECK_EQ(fetched, round);
    }
}

static void run_test(Window window) {
    MPI_Group world;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_incl(world, 1, &left, &origin_group);
    MPI_Group_incl(world, 1, &right, &target_group);
    for (int is_every_rank_origin = 0; is_every_rank_origin < 2; is_every_rank_origin++) {
        is_origin = is_every_rank_origin || rank == 0, is_target = is_every_rank_origin || left == 0;
        for (mode = 0; mode < MODE_COUNT; mode++) {
            if (mode < LOCK) MPI_Win_lock_all(0, window.win);
            if (mode == FENCE) MPI_Win_fence(MPI_MODE_NOPRECEDE, window.win);
            for (long round = 1; round <= ROUND_COUNT; round++) {
                if (round == ROUND_COUNT / 2 + 5 * rank) usleep(200);
                run_round(window, round);
            }
            if (mode < LOCK) MPI_Win_unlock_all(window.win);
            if (mode == FENCE) MPI_Win_fence(MPI_MODE_NOSUCCEED, window.win);
            MPI_Barrier(MPI_COMM_WORLD);
        }
    }
    test_ghost_cell_forwarding(window);
    MPI_Group_free(&world);
    MPI_Group_free(&origin_group);
    MPI_Group_free(&target_group);
}

int main(void) {
    MPI_Init(NULL, NULL);
    run_on_each_flavor(2 * sizeof(long), run_test);
    return MPI_Finalize();
}
