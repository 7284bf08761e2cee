/* A buffered message is never received. */
#include "program.h"

static void run(void) {
    MPI_Buffer_attach(other, sizeof other);
    if (rank == 0) MPI_Bsend(data, 1, MPI_INT, 1, 6, WORLD);
}
