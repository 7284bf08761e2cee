/* The root broadcasts integers, and the other ranks receive floats. */
#include "program.h"

static void run(void) { MPI_Bcast(data, 4, rank ? MPI_FLOAT : MPI_INT, 0, WORLD); }
