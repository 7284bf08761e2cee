/* Prints whether an idle rank yields the CPU while it polls, or only spins. */
#include "check.h"
#include <sys/syscall.h>
#include <unistd.h>

static int yield_count;

/* Interposes libc's sched_yield. */
int sched_yield(void) {
    yield_count++;
    return (int)syscall(SYS_sched_yield);
}

int main(void) {
    MPI_Request request;
    int is_done;
    MPI_Init(NULL, NULL);
    MPI_Irecv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &request);
    yield_count = 0;
    for (int index = 0; index < 100; index++) MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
    puts(yield_count > 0 ? "yields" : "spins");
    MPI_Cancel(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return MPI_Finalize();
}
