/* Every rank receives before it sends. */
#include "program.h"

static void run(void) {
    MPI_Recv(data, 1, MPI_INT, (rank + size - 1) % size, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Send(data, 1, MPI_INT, (rank + 1) % size, 0, WORLD);
}
