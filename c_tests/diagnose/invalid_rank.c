/* A send to a rank that does not exist. */
#include "program.h"

static void run(void) {
    if (rank == 0) MPI_Send(data, 1, MPI_INT, 7, 0, WORLD);
}
