/* Partitioned requests: matching in order of creation, different partitionings, early arrival, reuse. */
#include "world.h"

static void test_partitioned_transfer(int length) {
    int *send_buffer = malloc(24 * length * sizeof(int)), *recv_buffer = malloc(24 * length * sizeof(int));
    int *second_send_buffer = send_buffer + 12 * length, *second_recv_buffer = recv_buffer + 12 * length;
    MPI_Request requests[4];
    MPI_Status statuses[4];
    MPI_Precv_init(recv_buffer, 4, 3 * length, MPI_INT, previous, 5, MPI_COMM_WORLD, MPI_INFO_NULL, &requests[0]);
    MPI_Precv_init_c(second_recv_buffer, 12, length, MPI_INT, previous, 5, MPI_COMM_WORLD, MPI_INFO_NULL, &requests[1]);
    MPI_Psend_init(send_buffer, 6, 2 * length, MPI_INT, next, 5, MPI_COMM_WORLD, MPI_INFO_NULL, &requests[2]);
    MPI_Psend_init_c(second_send_buffer, 1, 12 * length, MPI_INT, next, 5, MPI_COMM_WORLD, MPI_INFO_NULL, &requests[3]);
    for (int round = 0; round < 3; round++) {
        int flag, remaining_partitions[] = {3, 0, 2, 1};
        for (int index = 0; index < 24 * length; index++) send_buffer[index] = index + round + rank;
        MPI_Startall(4, requests);
        MPI_Pready(0, requests[3]);
        MPI_Pready_range(4, 5, requests[2]);
        do MPI_Parrived(requests[0], 3, &flag);
        while (!flag);
        if (length) CHECK_EQ(recv_buffer[9 * length], 9 * length + round + previous);
        MPI_Parrived(requests[0], 2, &flag);
        CHECK(!flag);
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_Pready_list(4, remaining_partitions, requests[2]);
        MPI_Waitall(4, requests, statuses);
        CHECK(statuses[0].MPI_SOURCE == previous && statuses[0].MPI_TAG == 5);
        CHECK_EQ(get_count(statuses, MPI_INT), 12 * length);
        for (int index = 0; index < 24 * length; index++) CHECK_EQ(recv_buffer[index], index + round + previous);
    }
    for (int index = 0; index < 4; index++) MPI_Request_free(&requests[index]);
    free(recv_buffer);
    free(send_buffer);
}

static void test_larger_receive_buffer(void) {
    int send_buffer[4] = {1, 2, 3, 4}, recv_buffer[8] = {0};
    MPI_Request requests[2];
    MPI_Precv_init(recv_buffer, 2, 4, MPI_INT, previous, 6, MPI_COMM_WORLD, MPI_INFO_NULL, &requests[0]);
    MPI_Psend_init(send_buffer, 4, 1, MPI_INT, next, 6, MPI_COMM_WORLD, MPI_INFO_NULL, &requests[1]);
    MPI_Startall(2, requests);
    MPI_Pready_range(0, 3, requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    for (int index = 0; index < 8; index++) CHECK_EQ(recv_buffer[index], index < 4 ? index + 1 : 0);
    for (int index = 0; index < 2; index++) MPI_Request_free(&requests[index]);
}

int main(void) {
    init_mpi(MPI_THREAD_SINGLE);
    test_larger_receive_buffer();
    test_partitioned_transfer(0);
    test_partitioned_transfer(1);
    test_partitioned_transfer(20000);
    return MPI_Finalize();
}
