/* One rank is slow, immediately after it was itself blocked for a long time. */
#include "program.h"

static void run(void) {
    for (int slow_rank = 0; slow_rank < 2; slow_rank++) {
        if (rank == slow_rank) usleep(slow_rank ? 1600000 : 700000);
        MPI_Barrier(WORLD);
    }
}
