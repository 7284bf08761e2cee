/* Every send mode, in every form, with int and large counts, for small and large messages. */
#include "world.h"

enum { LARGE_COUNT = 50000, VARIANT_COUNT = 24 };
static int send_buffer[LARGE_COUNT], recv_buffer[LARGE_COUNT];

#define SEND_ARGS send_buffer, count, MPI_INT, next, variant, MPI_COMM_WORLD
static void send_message(int variant, int count) {
    MPI_Request request = MPI_REQUEST_NULL;
    switch (variant) {
    case 0: MPI_Send(SEND_ARGS); break;
    case 1: MPI_Send_c(SEND_ARGS); break;
    case 2: MPI_Ssend(SEND_ARGS); break;
    case 3: MPI_Ssend_c(SEND_ARGS); break;
    case 4: MPI_Bsend(SEND_ARGS); break;
    case 5: MPI_Bsend_c(SEND_ARGS); break;
    case 6: MPI_Rsend(SEND_ARGS); break;
    case 7: MPI_Rsend_c(SEND_ARGS); break;
    case 8: MPI_Isend(SEND_ARGS, &request); break;
    case 9: MPI_Isend_c(SEND_ARGS, &request); break;
    case 10: MPI_Issend(SEND_ARGS, &request); break;
    case 11: MPI_Issend_c(SEND_ARGS, &request); break;
    case 12: MPI_Ibsend(SEND_ARGS, &request); break;
    case 13: MPI_Ibsend_c(SEND_ARGS, &request); break;
    case 14: MPI_Irsend(SEND_ARGS, &request); break;
    case 15: MPI_Irsend_c(SEND_ARGS, &request); break;
    case 16: MPI_Send_init(SEND_ARGS, &request); break;
    case 17: MPI_Send_init_c(SEND_ARGS, &request); break;
    case 18: MPI_Ssend_init(SEND_ARGS, &request); break;
    case 19: MPI_Ssend_init_c(SEND_ARGS, &request); break;
    case 20: MPI_Bsend_init(SEND_ARGS, &request); break;
    case 21: MPI_Bsend_init_c(SEND_ARGS, &request); break;
    case 22: MPI_Rsend_init(SEND_ARGS, &request); break;
    default: MPI_Rsend_init_c(SEND_ARGS, &request);
    }
    if (variant >= 16) MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (variant >= 16) MPI_Request_free(&request);
    CHECK(request == MPI_REQUEST_NULL);
}

static void fill_buffer(int *data, int count, int seed) {
    for (int index = 0; index < count; index++) data[index] = seed * 1000003 + index;
}

static void check_message(const MPI_Status *status, int count, int variant) {
    CHECK_EQ(get_count(status, MPI_INT), count);
    CHECK_EQ(status->MPI_SOURCE, previous);
    CHECK_EQ(status->MPI_TAG, variant);
    for (int index = 0; index < count; index++) CHECK_EQ(recv_buffer[index], (previous + variant) * 1000003 + index);
}

static void test_sendrecv(int variant, int count) {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Status status;
    fill_buffer(variant < 4 ? send_buffer : recv_buffer, count, rank + variant);
#define SENDRECV_ARGS                                                                                                  \
    send_buffer, count, MPI_INT, next, variant, recv_buffer, LARGE_COUNT, MPI_INT, previous, variant, MPI_COMM_WORLD
#define REPLACE_ARGS recv_buffer, count, MPI_INT, next, variant, previous, variant, MPI_COMM_WORLD
    switch (variant) {
    case 0: MPI_Sendrecv(SENDRECV_ARGS, &status); break;
    case 1: MPI_Sendrecv_c(SENDRECV_ARGS, &status); break;
    case 2: MPI_Isendrecv(SENDRECV_ARGS, &request); break;
    case 3: MPI_Isendrecv_c(SENDRECV_ARGS, &request); break;
    case 4: MPI_Sendrecv_replace(REPLACE_ARGS, &status); break;
    case 5: MPI_Sendrecv_replace_c(REPLACE_ARGS, &status); break;
    case 6: MPI_Isendrecv_replace(REPLACE_ARGS, &request); break;
    default: MPI_Isendrecv_replace_c(REPLACE_ARGS, &request);
    }
    if (variant & 2) MPI_Wait(&request, &status);
    check_message(&status, count, variant);
}

static void test_ssend_waits_for_receive(int count) {
    MPI_Request request;
    int flag;
    MPI_Issend(send_buffer, count, MPI_INT, next, 99, MPI_COMM_WORLD, &request);
    MPI_Probe(previous, 99, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Test(&request, &flag, MPI_STATUS_IGNORE);
    CHECK(!flag);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Recv_c(recv_buffer, count, MPI_INT, previous, 99, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

int main(void) {
    static const int counts[] = {0, 1, 1000, LARGE_COUNT};
    init_mpi(MPI_THREAD_SINGLE);
    MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
    for (int count_index = 0; count_index < 4; count_index++) {
        int count = counts[count_index];
        for (int variant = 0; variant < VARIANT_COUNT; variant++) {
            MPI_Request request;
            MPI_Status status;
#define RECV_ARGS recv_buffer, LARGE_COUNT, MPI_INT, previous, MPI_ANY_TAG, MPI_COMM_WORLD, &request
            if (variant % 4 == 0) MPI_Irecv(RECV_ARGS);
            if (variant % 4 == 1) MPI_Irecv_c(RECV_ARGS);
            if (variant % 4 == 2) MPI_Recv_init(RECV_ARGS);
            if (variant % 4 == 3) MPI_Recv_init_c(RECV_ARGS);
            if (variant & 2) MPI_Startall(1, &request);
            MPI_Barrier(MPI_COMM_WORLD);
            fill_buffer(send_buffer, count, rank + variant);
            send_message(variant, count);
            fill_buffer(send_buffer, count, -1);
            MPI_Wait(&request, &status);
            check_message(&status, count, variant);
            if (variant & 2) MPI_Request_free(&request);
        }
        for (int variant = 0; variant < 8; variant++) test_sendrecv(variant, count);
        test_ssend_waits_for_receive(count);
    }
    return MPI_Finalize();
}
