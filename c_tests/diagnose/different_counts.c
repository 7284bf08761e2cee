/* The last rank passes a larger count than the others. */
#include "program.h"

static void run(void) { MPI_Allreduce(data, other, rank == size - 1 ? 3 : 2, MPI_INT, MPI_SUM, WORLD); }
