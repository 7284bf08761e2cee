/* One rank calls one more collective than the other. */
#include "program.h"

static void run(void) {
    if (rank == 0) MPI_Bcast(data, 1, MPI_INT, 0, WORLD);
}
