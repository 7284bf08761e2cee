/* One rank broadcasts where the others reduce. */
#include "program.h"

static void run(void) {
    if (rank == 0) MPI_Bcast(data, 1, MPI_INT, 0, WORLD);
    else MPI_Reduce(data, other, 1, MPI_INT, MPI_SUM, 0, WORLD);
}
