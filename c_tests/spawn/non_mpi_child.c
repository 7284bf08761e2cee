/* A child that exits without calling MPI_Init terminates the job, so that its parent does not block indefinitely. */
#include "check.h"

int main(void) {
    MPI_Comm intercomm;
    MPI_Init(NULL, NULL);
    MPI_Comm_spawn("true", MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, MPI_COMM_SELF, &intercomm, MPI_ERRCODES_IGNORE);
    FAIL("MPI_Comm_spawn returned");
}
