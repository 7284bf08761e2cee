/* Both ranks receive first, after a parallel region has left idle OpenMP threads. */
#define THREAD_LEVEL MPI_THREAD_MULTIPLE
#include "program.h"

static void run(void) {
#pragma omp parallel for num_threads(3)
    for (int i = 0; i < 1000; i++) data[i] = i;
    MPI_Recv(other, 1, MPI_INT, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
}
