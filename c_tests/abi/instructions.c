/* Rank 0 sends 8-byte messages that rank 1 receives after they have all arrived, so that neither call blocks.
 * The ranks synchronize through two named pipes. Only these messages use MPI_Send and MPI_Recv. */
#include "check.h"

enum { BATCH_SIZE = 8, BATCH_COUNT = 125 };

static void notify_peer(FILE *fifo) { CHECK(fputc('.', fifo) != EOF && fflush(fifo) == 0); }
static void wait_for_peer(FILE *fifo) { CHECK_EQ(fgetc(fifo), '.'); }

int main(void) {
    int rank;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank < 2) {
        FILE *sent = fopen("sent", rank == 0 ? "w" : "r"), *received = fopen("received", rank == 0 ? "r" : "w");
        CHECK(sent && received);
        long value = 0;
        for (int i = 0; i < 100; i++)
            MPI_Sendrecv_replace(&value, 1, MPI_LONG, !rank, 0, !rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        for (long batch = 0; batch < BATCH_COUNT; batch++) {
            if (rank == 0) {
                wait_for_peer(received);
                for (int i = 0; i < BATCH_SIZE; i++) MPI_Send(&batch, 1, MPI_LONG, 1, 0, MPI_COMM_WORLD);
                notify_peer(sent);
            } else {
                notify_peer(received);
                wait_for_peer(sent);
                for (int i = 0; i < BATCH_SIZE; i++)
                    MPI_Recv(&value, 1, MPI_LONG, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
                CHECK_EQ(value, batch);
            }
        }
    }
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
