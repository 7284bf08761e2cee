/* Cancelling, matched probes, and messages that are never received. */
#include "world.h"

enum { LARGE_COUNT = 100000 };
static int send_buffer[LARGE_COUNT], recv_buffer[LARGE_COUNT];

static void test_cancel(int count, int dest, int source) {
    MPI_Request request;
    MPI_Status status;
    int flag;
    MPI_Irecv(recv_buffer, count, MPI_INT, source, 1, MPI_COMM_WORLD, &request);
    MPI_Cancel(&request);
    MPI_Wait(&request, &status);
    CHECK(is_cancelled(&status));
    MPI_Barrier(MPI_COMM_WORLD);

    MPI_Issend(send_buffer, count, MPI_INT, dest, 1, MPI_COMM_WORLD, &request);
    MPI_Cancel(&request);
    MPI_Wait(&request, &status);
    CHECK(is_cancelled(&status));
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Iprobe(source, 1, MPI_COMM_WORLD, &flag, &status);
    CHECK(!flag);

    /* A send that has been matched cannot be cancelled. */
    MPI_Issend(send_buffer, count, MPI_INT, dest, 2, MPI_COMM_WORLD, &request);
    MPI_Recv(recv_buffer, count, MPI_INT, source, 2, MPI_COMM_WORLD, &status);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Cancel(&request);
    MPI_Wait(&request, &status);
    CHECK(!is_cancelled(&status));
}

static void test_matched_probes(int count) {
    MPI_Request sends[4], request;
    MPI_Message messages[4];
    MPI_Status status;
    for (int index = 0; index < 4; index++)
        MPI_Isend(send_buffer + index, count, MPI_INT, next, 3, MPI_COMM_WORLD, &sends[index]);
    for (int index = 0; index < 4; index++) {
        if (index % 2) MPI_Mprobe(previous, 3, MPI_COMM_WORLD, &messages[index], &status);
        for (int flag = index % 2; !flag;)
            MPI_Improbe(MPI_ANY_SOURCE, 3, MPI_COMM_WORLD, &flag, &messages[index], &status);
        CHECK_EQ(get_count(&status, MPI_INT), count);
    }
    for (int index = 3; index >= 0; index--) {
        if (index == 3) MPI_Mrecv(recv_buffer, count, MPI_INT, &messages[index], &status);
        if (index == 2) MPI_Mrecv_c(recv_buffer, count, MPI_INT, &messages[index], &status);
        if (index == 1) MPI_Imrecv(recv_buffer, count, MPI_INT, &messages[index], &request);
        if (index == 0) MPI_Imrecv_c(recv_buffer, count, MPI_INT, &messages[index], &request);
        if (index < 2) MPI_Wait(&request, &status);
        CHECK(messages[index] == MPI_MESSAGE_NULL && status.MPI_SOURCE == previous &&
              recv_buffer[count - 1] == count - 1 + index);
    }
    MPI_Waitall(4, sends, MPI_STATUSES_IGNORE);
    MPI_Mprobe(MPI_PROC_NULL, 0, MPI_COMM_WORLD, messages, &status);
    CHECK(messages[0] == MPI_MESSAGE_NO_PROC);
    MPI_Mrecv(recv_buffer, count, MPI_INT, messages, &status);
    CHECK(status.MPI_SOURCE == MPI_PROC_NULL && get_count(&status, MPI_INT) == 0);
}

static void test_unreceived_messages(int count) {
    for (int round = 0; round < 20; round++) {
        MPI_Comm comm;
        MPI_Request request;
        int flag;
        MPI_Comm_dup(MPI_COMM_WORLD, &comm);
        MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &flag, MPI_STATUS_IGNORE);
        CHECK(!flag);
        MPI_Barrier(comm);
        MPI_Isend(send_buffer, count, MPI_INT, next, 0, round ? comm : MPI_COMM_WORLD, &request);
        MPI_Request_free(&request);
        if (round % 2) MPI_Barrier(comm);
        MPI_Comm_free(&comm);
    }
}

int main(void) {
    init_mpi(MPI_THREAD_SINGLE);
    for (int index = 0; index < LARGE_COUNT; index++) send_buffer[index] = index;
    for (int count = 1; count < LARGE_COUNT; count *= 300) {
        test_cancel(count, next, previous);
        test_cancel(count, rank, rank);
        test_matched_probes(count);
        test_unreceived_messages(count);
    }
    /* Unmatched sends whose rejections exceed the ring capacity, from a sender that may already have finalized. */
    for (int index = 0; index < 10000 && rank == 0; index++) {
        MPI_Request request;
        MPI_Issend(send_buffer, 1, MPI_INT, next, 9, MPI_COMM_WORLD, &request);
        MPI_Request_free(&request);
    }
    return MPI_Finalize();
}
