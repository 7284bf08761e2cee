/* A request keeps its communicator's error handler after MPI_Comm_free, however often the handle's slot is reused. */
#include "check.h"

enum Source { IRECV, PERSISTENT, MATCHED, PARTITIONED, SOURCE_COUNT };

static int handler_call_count;

static void count_error(MPI_Comm *comm, int *code, ...) {
    char name[MPI_MAX_OBJECT_NAME];
    int length;
    CHECK_OK(MPI_Comm_get_name(*comm, name, &length));
    CHECK_STR(name, "freed early");
    CHECK(*code != MPI_SUCCESS);
    handler_call_count++;
}

/* These all have the fatal handler. Returns the last one, which may reuse the handle slot of the freed communicator. */
static MPI_Comm reuse_slots(int count) {
    MPI_Comm comm = MPI_COMM_NULL;
    for (int index = 0; index < count; index++) {
        if (index) MPI_Comm_free(&comm);
        MPI_Comm_dup(MPI_COMM_SELF, &comm);
    }
    return comm;
}

static void truncate_after_free(enum Source source, int use_waitall, int reuse_count) {
    int send_buffer[2] = {1, 2}, recv_buffer, calls_before = handler_call_count;
    MPI_Comm comm;
    MPI_Errhandler handler;
    MPI_Message message;
    MPI_Request send, request;
    MPI_Status status;
    MPI_Comm_dup(MPI_COMM_SELF, &comm);
    MPI_Comm_set_name(comm, "freed early");
    MPI_Comm_create_errhandler(count_error, &handler);
    MPI_Comm_set_errhandler(comm, handler);
    MPI_Errhandler_free(&handler);
    if (source == PARTITIONED) {
        MPI_Precv_init(&recv_buffer, 1, 1, MPI_INT, 0, 0, comm, MPI_INFO_NULL, &request);
        MPI_Psend_init(send_buffer, 1, 2, MPI_INT, 0, 0, comm, MPI_INFO_NULL, &send);
        MPI_Start(&send);
        MPI_Pready(0, send);
    } else {
        MPI_Isend(send_buffer, 2, MPI_INT, 0, 0, comm, &send);
    }
    if (source == IRECV) MPI_Irecv(&recv_buffer, 1, MPI_INT, 0, 0, comm, &request);
    if (source == PERSISTENT) MPI_Recv_init(&recv_buffer, 1, MPI_INT, 0, 0, comm, &request);
    if (source == MATCHED) MPI_Mprobe(0, 0, comm, &message, MPI_STATUS_IGNORE);
    MPI_Comm_free(&comm);
    MPI_Comm other = reuse_slots(reuse_count);

    if (source == PERSISTENT || source == PARTITIONED) MPI_Start(&request);
    if (source == MATCHED) MPI_Imrecv(&recv_buffer, 1, MPI_INT, &message, &request);
    if (use_waitall) CHECK_ERROR(MPI_Waitall(1, &request, &status), MPI_ERR_IN_STATUS);
    else CHECK_ERROR(MPI_Wait(&request, &status), MPI_ERR_TRUNCATE);
    CHECK_EQ(handler_call_count, calls_before + 1);
    MPI_Wait(&send, MPI_STATUS_IGNORE);
    if (request != MPI_REQUEST_NULL) MPI_Request_free(&request);
    if (send != MPI_REQUEST_NULL) MPI_Request_free(&send);
    if (other != MPI_COMM_NULL) MPI_Comm_free(&other);
}

int main(void) {
    MPI_Init(NULL, NULL);
    for (enum Source source = IRECV; source < SOURCE_COUNT; source++)
        for (int reuse_count = 0; reuse_count < 10; reuse_count++)
            truncate_after_free(source, reuse_count % 3 == 2, reuse_count);
    return MPI_Finalize();
}
