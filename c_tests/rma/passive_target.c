/* On one host, passive-target operations complete while their target makes no MPI calls, or makes them intermittently.
 */
#include "windows.h"
#include <sched.h>

enum { COUNT = 5000, ROUND_COUNT = 40 };

static void run_test(Window window) {
    volatile int *memory = window.base;
    static int ones[COUNT], sums[COUNT];
    for (int i = 0; i < COUNT; i++) ones[i] = 1;
    for (int round = 1; round <= ROUND_COUNT; round++) {
        if (rank == 0) {
            int flag;
            while (memory[COUNT] < round)
                if (round % 4 < 2) sched_yield();
                else MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &flag, MPI_STATUS_IGNORE);
            continue;
        }
        MPI_Aint disp = window.base_disps[0];
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window.win);
        MPI_Accumulate(ones, COUNT, MPI_INT, 0, disp, COUNT, MPI_INT, MPI_SUM, window.win);
        for (int i = 0; i < 20; i++)
            MPI_Accumulate(ones, 1, MPI_INT, 0, disp + 4 * (i % 10), 1, MPI_INT, MPI_SUM, window.win);
        MPI_Get_accumulate(NULL, 0, MPI_INT, sums, COUNT, MPI_INT, 0, disp, COUNT, MPI_INT, MPI_NO_OP, window.win);
        MPI_Win_flush(0, window.win);
        for (int i = 0; i < COUNT; i++) CHECK_EQ(sums[i], round * (i < 10 ? 3 : 1));
        MPI_Put(&round, 1, MPI_INT, 0, disp + 4 * COUNT, 1, MPI_INT, window.win);
        MPI_Win_unlock(0, window.win);
    }
}

int main(void) {
    MPI_Init(NULL, NULL);
    run_on_each_flavor((COUNT + 1) * sizeof(int), run_test);
    return MPI_Finalize();
}
