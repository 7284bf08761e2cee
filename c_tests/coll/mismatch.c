/* mismatch WARMUP FORM CALL COUNT ROOT LAST_CALL LAST_COUNT LAST_ROOT
 * The last rank's collective differs from that of the others. With WARMUP 1, ranks on one host use shared memory.
 * Exits with 0 if some rank gets an error code, and with 9 if the mismatch is not detected. */
#include "forms.h"

enum { MAX_INTS = 1 << 21 };
static int input[MAX_INTS], output[MAX_INTS];

static int complete_call(Form form, int code, MPI_Request *request) {
    if (form == PERSISTENT) CHECK_OK(MPI_Start(request));
    /* The deadlock detector ignores polling loops, so the collective itself must detect the mismatch. */
    for (int is_done = form == BLOCKING; !is_done && code == MPI_SUCCESS;)
        code = MPI_Test(request, &is_done, MPI_STATUS_IGNORE);
    return code;
}

#define CALL_IF_NAMED(Name, name, ...)                                                                                 \
    if (strcmp(call, #name) == 0)                                                                                      \
    return complete_call(form,                                                                                         \
                         form == BLOCKING      ? MPI_##Name(__VA_ARGS__)                                               \
                         : form == NONBLOCKING ? MPI_I##name(__VA_ARGS__, &request)                                    \
                                               : MPI_##Name##_init(__VA_ARGS__, MPI_INFO_NULL, &request),              \
                         &request)

static int run_collective(Form form, const char *call, int count, int root) {
    MPI_Comm comm = MPI_COMM_WORLD, copy;
    MPI_Request request;
    CALL_IF_NAMED(Barrier, barrier, comm);
    CALL_IF_NAMED(Bcast, bcast, output, count, MPI_INT, root, comm);
    CALL_IF_NAMED(Gather, gather, input, count, MPI_INT, output, count, MPI_INT, root, comm);
    CALL_IF_NAMED(Scatter, scatter, input, count, MPI_INT, output, count, MPI_INT, root, comm);
    CALL_IF_NAMED(Allgather, allgather, input, count, MPI_INT, output, count, MPI_INT, comm);
    CALL_IF_NAMED(Alltoall, alltoall, input, count, MPI_INT, output, count, MPI_INT, comm);
    CALL_IF_NAMED(Reduce, reduce, input, output, count, MPI_INT, MPI_SUM, root, comm);
    CALL_IF_NAMED(Allreduce, allreduce, input, output, count, MPI_INT, MPI_SUM, comm);
    CALL_IF_NAMED(Reduce_scatter_block, reduce_scatter_block, input, output, count, MPI_INT, MPI_SUM, comm);
    CALL_IF_NAMED(Scan, scan, input, output, count, MPI_INT, MPI_SUM, comm);
    CALL_IF_NAMED(Exscan, exscan, input, output, count, MPI_INT, MPI_SUM, comm);
    CHECK_STR(call, "dup");
    return MPI_Comm_dup(comm, &copy);
}

int main(int argc, char **argv) {
    int rank, size;
    MPI_Init(&argc, &argv);
    CHECK_EQ(argc, 9);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    if (atoi(argv[1])) warm_up_collectives(MPI_COMM_WORLD);
    Form form = argv[2][0] == 'b' ? BLOCKING : argv[2][0] == 'n' ? NONBLOCKING : PERSISTENT;
    char **call = argv + (rank == size - 1 ? 6 : 3);
    int has_failed = run_collective(form, call[0], atoi(call[1]), atoi(call[2])) != MPI_SUCCESS;
    CHECK_OK(MPI_Allreduce(MPI_IN_PLACE, &has_failed, 1, MPI_INT, MPI_LOR, MPI_COMM_WORLD));
    MPI_Finalize();
    return has_failed ? 0 : 9;
}
