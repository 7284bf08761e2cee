/* The buffers of buffered sends, for the process and for a communicator. */
#include "world.h"

enum { COUNT = 300000, ATTACHED_BYTES = 2 * (COUNT * sizeof(int) + MPI_BSEND_OVERHEAD) };
static int send_buffer[COUNT], recv_buffer[COUNT];
static char attached_buffer[ATTACHED_BYTES];

static void fill_attached_buffer(MPI_Comm comm) {
    for (send_buffer[0] = 0; send_buffer[0] < 2; send_buffer[0]++)
        CHECK_OK(MPI_Bsend(send_buffer, COUNT, MPI_INT, next, 0, comm));
    CHECK_ERROR(MPI_Bsend(send_buffer, COUNT, MPI_INT, next, 0, comm), MPI_ERR_BUFFER);
    MPI_Barrier(comm);
}

static void receive_buffered_messages(MPI_Comm comm) {
    for (int sequence = 0; sequence < 2; sequence++) {
        MPI_Recv(recv_buffer, COUNT, MPI_INT, previous, 0, comm, MPI_STATUS_IGNORE);
        CHECK_EQ(recv_buffer[0], sequence);
    }
}

int main(void) {
    MPI_Comm comm = MPI_COMM_WORLD;
    MPI_Request flush_request;
    MPI_Count large_size;
    void *address;
    int bytes, flag;
    init_mpi(MPI_THREAD_SINGLE);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    CHECK_ERROR(MPI_Bsend(send_buffer, 1, MPI_INT, next, 0, comm), MPI_ERR_BUFFER);
    for (int variant = 0; variant < 4; variant++) {
        if (variant == 0) MPI_Buffer_attach(attached_buffer, ATTACHED_BYTES);
        if (variant == 1) MPI_Buffer_attach_c(attached_buffer, ATTACHED_BYTES);
        if (variant == 2) MPI_Comm_attach_buffer(comm, attached_buffer, ATTACHED_BYTES);
        if (variant == 3) MPI_Comm_attach_buffer_c(comm, attached_buffer, ATTACHED_BYTES);
        if (variant == 0) CHECK_ERROR(MPI_Buffer_attach(attached_buffer, ATTACHED_BYTES), MPI_ERR_BUFFER);
        fill_attached_buffer(comm);
        CHECK_OK(variant < 2 ? MPI_Buffer_iflush(&flush_request) : MPI_Comm_iflush_buffer(comm, &flush_request));
        MPI_Test(&flush_request, &flag, MPI_STATUS_IGNORE);
        CHECK(!flag);
        MPI_Barrier(comm);
        receive_buffered_messages(comm);
        MPI_Wait(&flush_request, MPI_STATUS_IGNORE);
        fill_attached_buffer(comm);
        receive_buffered_messages(comm);
        CHECK_OK(variant < 2 ? MPI_Buffer_flush() : MPI_Comm_flush_buffer(comm));
        if (variant == 0) MPI_Buffer_detach(&address, &bytes);
        if (variant == 1) MPI_Buffer_detach_c(&address, &large_size);
        if (variant == 2) MPI_Comm_detach_buffer(comm, &address, &bytes);
        if (variant == 3) MPI_Comm_detach_buffer_c(comm, &address, &large_size);
        CHECK(address == attached_buffer && (variant % 2 ? large_size : bytes) == ATTACHED_BYTES);
    }
    return MPI_Finalize();
}
