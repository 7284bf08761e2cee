/* A server that repeatedly spawns a child, communicates and disconnects releases the shared memory of exited children.
 */
#include "usage.h"
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

enum { CHILD_COUNT = 24, MESSAGE_COUNT = 300, BLOCK_BYTES = 1 << 18 };

/* Uses both rings, and a rendezvous in each direction. */
static void exchange_messages(MPI_Comm intercomm) {
    char send_buffer[1000] = "", recv_buffer[1000], *block;
    for (int index = 0; index < MESSAGE_COUNT; index++)
        MPI_Sendrecv(send_buffer, sizeof send_buffer, MPI_CHAR, 0, 0, recv_buffer, sizeof recv_buffer, MPI_CHAR, 0, 0,
                     intercomm, MPI_STATUS_IGNORE);
    MPI_Alloc_mem(2 * BLOCK_BYTES, MPI_INFO_NULL, &block);
    MPI_Sendrecv(block, BLOCK_BYTES, MPI_CHAR, 0, 0, block + BLOCK_BYTES, BLOCK_BYTES, MPI_CHAR, 0, 0, intercomm,
                 MPI_STATUS_IGNORE);
    MPI_Free_mem(block);
}

/* Enough collectives to create a shared segment, which a child never frees. */
static void run_collectives(MPI_Comm intercomm, int is_child) {
    MPI_Comm merged;
    MPI_Intercomm_merge(intercomm, is_child, &merged);
    for (int call = 0; call < 12; call++) MPI_Barrier(merged);
    if (!is_child) MPI_Comm_free(&merged);
}

int main(int argc, char **argv) {
    MPI_Comm intercomm;
    int pid = getpid();
    long initial_mapping_count = 0, initial_kb = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_get_parent(&intercomm);
    if (intercomm != MPI_COMM_NULL) {
        MPI_Send(&pid, 1, MPI_INT, 0, 0, intercomm);
        run_collectives(intercomm, 1);
        exchange_messages(intercomm);
        MPI_Comm_disconnect(&intercomm);
        return MPI_Finalize();
    }
    /* This RLIMIT_FSIZE is exceeded unless the ring memory of exited children is reused. */
    CHECK_EQ(setrlimit(RLIMIT_FSIZE, &(struct rlimit){8 << 20, 8 << 20}), 0);
    for (int child = 0; child < CHILD_COUNT; child++) {
        MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, MPI_COMM_SELF, &intercomm, MPI_ERRCODES_IGNORE);
        MPI_Recv(&pid, 1, MPI_INT, 0, 0, intercomm, MPI_STATUS_IGNORE);
        run_collectives(intercomm, 0);
        exchange_messages(intercomm);
        if (child == 0) initial_mapping_count = count_shared_mappings(), initial_kb = get_memfd_kb();
        CHECK(initial_mapping_count > 0 && count_shared_mappings() <= initial_mapping_count);
        CHECK(initial_kb > 32 && get_memfd_kb() < initial_kb + 128);
        MPI_Comm_disconnect(&intercomm);
        while (kill(pid, 0) == 0) usleep(1000);
    }
    return MPI_Finalize();
}
