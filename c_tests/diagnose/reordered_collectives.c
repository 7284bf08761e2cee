/* Two ranks call the collectives of two communicators in opposite orders. */
#include "program.h"

static void run(void) {
    MPI_Comm copy;
    MPI_Comm_dup(WORLD, &copy);
    MPI_Barrier(rank ? copy : WORLD);
    MPI_Barrier(rank ? WORLD : copy);
}
