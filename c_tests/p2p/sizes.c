/* Every protocol, around each of its thresholds, in every order of send and receive, from every kind of memory. */
#include "check.h"

enum { MAX_BYTES = 3 * 1024 * 1024 + 17, GUARD = 0x5a };
static int rank, size;

static unsigned char get_pattern_byte(int source, int round, int offset) {
    return (unsigned char)(source * 31 + round * 7 + offset + (offset >> 9));
}

static void exchange_in_ring(unsigned char *send_buffer, unsigned char *recv_buffer, int bytes, int order) {
    static int round;
    int next = (rank + 1) % size, previous = (rank + size - 1) % size, count;
    MPI_Request send, receive;
    MPI_Status status;
    round++;
    for (int offset = 0; offset < bytes; offset++) send_buffer[offset] = get_pattern_byte(rank, round, offset);
    recv_buffer[bytes] = GUARD;
    if (order == 0) { /* Preposted receive. */
        MPI_Irecv(recv_buffer, bytes + 1, MPI_BYTE, previous, round, MPI_COMM_WORLD, &receive);
        MPI_Send(send_buffer, bytes, MPI_BYTE, next, round, MPI_COMM_WORLD);
        MPI_Wait(&receive, &status);
    } else if (order == 1) { /* Unexpected message. */
        MPI_Isend(send_buffer, bytes, MPI_BYTE, next, round, MPI_COMM_WORLD, &send);
        MPI_Probe(previous, round, MPI_COMM_WORLD, &status);
        MPI_Recv(recv_buffer, bytes + 1, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
        MPI_Wait(&send, MPI_STATUS_IGNORE);
    } else if (order == 2) {
        MPI_Issend(send_buffer, bytes, MPI_BYTE, next, round, MPI_COMM_WORLD, &send);
        MPI_Recv(recv_buffer, bytes + 1, MPI_BYTE, previous, round, MPI_COMM_WORLD, &status);
        MPI_Wait(&send, MPI_STATUS_IGNORE);
    } else {
        MPI_Sendrecv(send_buffer, bytes, MPI_BYTE, next, round, recv_buffer, bytes + 1, MPI_BYTE, previous, round,
                     MPI_COMM_WORLD, &status);
    }
    MPI_Get_count(&status, MPI_BYTE, &count);
    CHECK_EQ(count, bytes);
    CHECK_EQ(status.MPI_SOURCE, previous);
    CHECK_EQ(status.MPI_TAG, round);
    CHECK_EQ(recv_buffer[bytes], GUARD);
    for (int offset = 0; offset < bytes; offset++)
        CHECK_EQ(recv_buffer[offset], get_pattern_byte(previous, round, offset));
}

int main(void) {
    unsigned char *memory[4];
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (int i = 0; i < 2; i++) {
        memory[i] = malloc(MAX_BYTES + 8);
        MPI_Alloc_mem(MAX_BYTES + 8, MPI_INFO_NULL, &memory[2 + i]);
    }
    for (int memory_kinds = 0; memory_kinds < 4; memory_kinds++) {
        unsigned char *send_buffer = memory[memory_kinds & 2] + 1,
                      *recv_buffer = memory[1 + (memory_kinds & 1) * 2] + 3;
        for (int order = 0; order < 4; order++) {
            for (int power = 1; power <= 128 * 1024; power *= 2)
                for (int bytes = power - 1; bytes <= power + 1; bytes++)
                    exchange_in_ring(send_buffer, recv_buffer, bytes, order);
            if (order == memory_kinds) exchange_in_ring(send_buffer, recv_buffer, MAX_BYTES, order);
        }
    }
    for (int i = 0; i < 2; i++) {
        free(memory[i]);
        CHECK_OK(MPI_Free_mem(memory[2 + i]));
    }
    return MPI_Finalize();
}
