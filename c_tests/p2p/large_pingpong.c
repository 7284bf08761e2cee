/* Large messages in a ping-pong pattern, with receives that are preposted, probed or truncated, and cancelled sends. */
#include "world.h"
#include <unistd.h>

enum { EAGER_LIMIT_BYTES = 960 << 10, MAX_LENGTH = 1200000, DATA_TAG = 1, SYNC_TAG };
typedef enum { POSTED, PROBED, TRUNCATED, CANCELLED, VARIANT_COUNT } Variant;

static unsigned char send_buffer[MAX_LENGTH], recv_buffer[MAX_LENGTH + 1];

static unsigned char get_pattern_byte(int offset, int len) { return offset * 7 + offset / 251 + len; }

static void send_sync_message(int sender) {
    if (rank == sender) MPI_Send(NULL, 0, MPI_BYTE, !rank, SYNC_TAG, MPI_COMM_WORLD);
    else MPI_Recv(NULL, 0, MPI_BYTE, !rank, SYNC_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void send_message(int len, Variant variant) {
    MPI_Request request;
    MPI_Status status;
    int flag;
    for (int offset = 0; offset < len; offset++) send_buffer[offset] = get_pattern_byte(offset, len);
    if (variant == POSTED || variant == TRUNCATED) send_sync_message(!rank);
    (len > EAGER_LIMIT_BYTES ? MPI_Isend : MPI_Issend)(send_buffer, len, MPI_BYTE, !rank, DATA_TAG, MPI_COMM_WORLD, &request);
    if (variant == PROBED || variant == CANCELLED) {
        send_sync_message(!rank);
        MPI_Test(&request, &flag, MPI_STATUS_IGNORE);
        CHECK(!flag);
        if (variant == CANCELLED) MPI_Cancel(&request);
        else send_sync_message(rank);
    }
    MPI_Wait(&request, &status);
    CHECK_EQ(is_cancelled(&status), variant == CANCELLED);
    send_sync_message(rank);
}

static void receive_message(int len, Variant variant) {
    MPI_Request request;
    MPI_Status status;
    int capacity = variant == TRUNCATED ? len / 2 : len, is_pending;
    if (variant == PROBED || variant == CANCELLED) {
        MPI_Probe(!rank, DATA_TAG, MPI_COMM_WORLD, &status);
        CHECK_EQ(get_count(&status, MPI_BYTE), len);
        send_sync_message(rank);
    }
    if (variant != CANCELLED) {
        if (variant == PROBED) send_sync_message(!rank);
        memset(recv_buffer, 0, capacity + 1);
        MPI_Irecv(recv_buffer, capacity, MPI_BYTE, !rank, DATA_TAG, MPI_COMM_WORLD, &request);
        if (variant != PROBED) send_sync_message(rank);
        if (variant == TRUNCATED) CHECK_ERROR(MPI_Wait(&request, &status), MPI_ERR_TRUNCATE);
        else CHECK_OK(MPI_Wait(&request, &status));
        for (int offset = 0; offset < capacity; offset++) CHECK_EQ(recv_buffer[offset], get_pattern_byte(offset, len));
        CHECK_EQ(recv_buffer[capacity], 0);
    }
    send_sync_message(!rank);
    MPI_Iprobe(!rank, DATA_TAG, MPI_COMM_WORLD, &is_pending, MPI_STATUS_IGNORE);
    CHECK(!is_pending);
}

static void transfer_message(int sender, int len, Variant variant) {
    (rank == sender ? send_message : receive_message)(len, variant);
}

/* The ring fills in the middle of a message, which is matched before its sender can continue. */
static void test_send_after_backlog(int backlog) {
    enum { BLOCK_COUNT = 3300, BLOCK_BYTES = 300, STRIDE_BYTES = 350 };
    MPI_Datatype strided_type;
    MPI_Type_vector(BLOCK_COUNT, BLOCK_BYTES, STRIDE_BYTES, MPI_BYTE, &strided_type);
    MPI_Type_commit(&strided_type);
    if (rank == 0) {
        for (int offset = 0; offset < MAX_LENGTH; offset++) send_buffer[offset] = get_pattern_byte(offset, backlog);
        for (int i = 0; i < backlog; i++) send_sync_message(0);
        MPI_Send(send_buffer, 1, strided_type, 1, DATA_TAG, MPI_COMM_WORLD);
        memset(send_buffer, 0, MAX_LENGTH);
    } else {
        usleep(20000);
        for (int i = 0; i < backlog; i++) send_sync_message(0);
        MPI_Recv(recv_buffer, BLOCK_COUNT * BLOCK_BYTES, MPI_BYTE, 0, DATA_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        for (int offset = 0; offset < BLOCK_COUNT * BLOCK_BYTES; offset++)
            CHECK_EQ(recv_buffer[offset],
                     get_pattern_byte(offset / BLOCK_BYTES * STRIDE_BYTES + offset % BLOCK_BYTES, backlog));
    }
    MPI_Type_free(&strided_type);
}

int main(void) {
    init_mpi(MPI_THREAD_SINGLE);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    int lengths[] = {2040, 2041, 50001, 400000, 900001, EAGER_LIMIT_BYTES + 1, MAX_LENGTH};
    for (Variant variant = POSTED; variant < VARIANT_COUNT; variant++) {
        for (size_t i = 0; i < sizeof lengths / sizeof *lengths; i++) {
            transfer_message(0, lengths[i], variant);
            transfer_message(1, lengths[i], variant);
        }
    }
    for (int backlog = 0; backlog <= 8000; backlog += 2000) test_send_after_backlog(backlog);
    return MPI_Finalize();
}
