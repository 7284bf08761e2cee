/* One rank calls one more barrier than the others, who finalize. */
#include "program.h"

static void run(void) {
    if (rank == 0) MPI_Barrier(WORLD);
}
