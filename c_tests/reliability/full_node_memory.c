/* An all-to-all on up to 256 ranks of one host uses at most 8 MB of library memory per rank. */
#include "usage.h"

enum { BLOCK_LENGTH = 750 };

int main(void) {
    static int send_buffer[256 * BLOCK_LENGTH], recv_buffer[256 * BLOCK_LENGTH];
    int rank, size;
    memset(send_buffer, 1, sizeof send_buffer);
    memset(recv_buffer, 1, sizeof recv_buffer);
    long initial_kb = get_status_kb("RssAnon");
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    CHECK(size <= 256);
    for (int round = 0; round < 4; round++) {
        for (int index = 0; index < size * BLOCK_LENGTH; index++) send_buffer[index] = index + rank + round;
        MPI_Alltoall(send_buffer, BLOCK_LENGTH, MPI_INT, recv_buffer, BLOCK_LENGTH, MPI_INT, MPI_COMM_WORLD);
        for (int index = 0; index < size * BLOCK_LENGTH; index++)
            CHECK_EQ(recv_buffer[index], rank * BLOCK_LENGTH + index % BLOCK_LENGTH + index / BLOCK_LENGTH + round);
    }
    /* Sender and receiver both map each shared page. */
    long used_kb = get_status_kb("RssAnon") - initial_kb + get_status_kb("RssShmem") / 2;
    if (rank == 0) printf("%ld KB\n", used_kb);
    CHECK(used_kb <= 8192);
    return MPI_Finalize();
}
