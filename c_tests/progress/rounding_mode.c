/* The progress thread reduces in the rounding mode of the call, even if the mode has changed since the thread started. */
#include "computation.h"
#include <fenv.h>

static double sum_in_background(void) {
    double term = rank == 0 ? 1 : 1e-30, sum = 0;
    MPI_Request request;
    if (rank != 0) begin_partner_work();
    MPI_Iallreduce(&term, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD, &request);
    if (rank == 0) {
        counters->started_count = ++computation_count;
        while (*(volatile double *)&sum < 1) usleep(100);
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return sum;
}

int main(void) {
    initialize(MPI_THREAD_SINGLE);
    CHECK(sum_in_background() == 1);
    CHECK_EQ(fesetround(FE_UPWARD), 0);
    CHECK(sum_in_background() == 0x1.0000000000001p+0);
    return MPI_Finalize();
}
