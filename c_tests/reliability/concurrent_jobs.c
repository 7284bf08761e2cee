/* Usage: concurrent_jobs JOB_ID. Waits until all 50 jobs have started, then checks that every message contains JOB_ID.
 */
#include "check.h"
#include <sys/stat.h>
#include <unistd.h>

enum { JOB_COUNT = 50, COUNT = 40000 };

int main(int argc, char **argv) {
    static int send_buffer[COUNT], recv_buffer[COUNT];
    int rank, size, job_id = atoi(argv[1]), sum;
    char name[16];
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (rank == 0) CHECK(mkdir(argv[1], 0700) == 0);
    for (int other_id = 1; other_id <= JOB_COUNT && rank == 0; other_id++)
        for (snprintf(name, sizeof name, "%d", other_id); access(name, F_OK) != 0;) usleep(20000);
    for (int index = 0; index < COUNT; index++) send_buffer[index] = job_id;
    for (int count = 4; count <= COUNT; count *= 10) {
        MPI_Sendrecv(send_buffer, count, MPI_INT, (rank + 1) % size, 0, recv_buffer, count, MPI_INT, MPI_ANY_SOURCE, 0,
                     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        CHECK(memcmp(recv_buffer, send_buffer, count * sizeof *recv_buffer) == 0);
        MPI_Allreduce(&job_id, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
        CHECK_EQ(sum, job_id * size);
    }
    return MPI_Finalize();
}
