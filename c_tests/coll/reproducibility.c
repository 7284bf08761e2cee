/* A floating-point reduction is bitwise reproducible across ranks, forms and repeated calls. */
#include "forms.h"

enum { MAX_COUNT = 5000, REPEAT_COUNT = 12 };
static double send_buffer[MAX_COUNT], first_result[MAX_COUNT], recv_buffer[MAX_COUNT];

static void run_reduction(int kind, Form form, int count, int rank_count, MPI_Comm comm) {
    memset(recv_buffer, 0, sizeof recv_buffer);
    if (kind == 0) RUN_INT(form, Allreduce, allreduce, send_buffer, recv_buffer, count, MPI_DOUBLE, MPI_SUM, comm);
    if (kind == 1)
        RUN_INT(form, Reduce, reduce, send_buffer, recv_buffer, count, MPI_DOUBLE, MPI_SUM, rank_count - 1, comm);
    if (kind == 2) RUN_INT(form, Scan, scan, send_buffer, recv_buffer, count, MPI_DOUBLE, MPI_SUM, comm);
    if (kind == 3) RUN_INT(form, Exscan, exscan, send_buffer, recv_buffer, count, MPI_DOUBLE, MPI_SUM, comm);
    if (kind == 4)
        RUN_INT(form, Reduce_scatter_block, reduce_scatter_block, send_buffer, recv_buffer, count / rank_count,
                MPI_DOUBLE, MPI_SUM, comm);
}

int main(int argc, char **argv) {
    int rank, rank_count;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &rank_count);
    for (int i = 0; i < MAX_COUNT; i++)
        send_buffer[i] = (double)(int64_t)hash_pair(rank, i) / (double)(1 + hash_pair(i, rank) % 1000003);

    for (int count = 20; count <= MAX_COUNT; count *= 250) {
        for (int kind = 0; kind < 5; kind++) {
            MPI_Comm comm;
            MPI_Comm_dup(MPI_COMM_WORLD, &comm);
            for (int repeat = 0; repeat < REPEAT_COUNT; repeat++) {
                run_reduction(kind, repeat % FORM_COUNT, count, rank_count, comm);
                if (repeat == 0) memcpy(first_result, recv_buffer, sizeof recv_buffer);
                if (memcmp(first_result, recv_buffer, sizeof recv_buffer) != 0)
                    FAIL("reduction kind %d with count %d changed its result in call %d", kind, count, repeat);
            }
            if (kind == 0) {
                MPI_Bcast(first_result, count, MPI_DOUBLE, rank_count - 1, comm);
                CHECK(memcmp(first_result, recv_buffer, sizeof recv_buffer) == 0);
            }
            MPI_Comm_free(&comm);
        }
    }
    return MPI_Finalize();
}
