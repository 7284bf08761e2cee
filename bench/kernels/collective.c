/* Collectives on doubles, in blocking, nonblocking and persistent form. `size` is the bytes in one rank's block. */
#include "bench.h"
#include <stdlib.h>

typedef enum { BLOCKING, NONBLOCKING, PERSISTENT } Form;
typedef enum {
    BARRIER,
    BCAST,
    REDUCE,
    ALLREDUCE,
    GATHER,
    SCATTER,
    ALLGATHER,
    ALLTOALL,
    ALLTOALLV,
    REDUCE_SCATTER,
    SCAN
} Kind;
static const char *const names[] = {"barrier",   "bcast",    "reduce",    "allreduce",      "gather", "scatter",
                                    "allgather", "alltoall", "alltoallv", "reduce_scatter", "scan"};

typedef struct {
    Kind kind;
    Form form;
    int count, *counts, *displacements;
    double *send, *receive;
} CollectiveArgs;

#define CALL(Name, name, ...)                                                                                          \
    (args->form == BLOCKING      ? MPI_##Name(__VA_ARGS__)                                                             \
     : args->form == NONBLOCKING ? MPI_I##name(__VA_ARGS__, request)                                                   \
                                 : MPI_##Name##_init(__VA_ARGS__, MPI_INFO_NULL, request))

static int call_collective(const CollectiveArgs *args, int root, MPI_Request *request) {
    double *send = args->send, *receive = args->receive;
    int n = args->count, *counts = args->counts, *displacements = args->displacements;
    MPI_Datatype type = MPI_DOUBLE;
    MPI_Comm comm = MPI_COMM_WORLD;
    switch (args->kind) {
    case BARRIER: return CALL(Barrier, barrier, comm);
    case BCAST: return CALL(Bcast, bcast, rank == root ? send : receive, n, type, root, comm);
    case REDUCE: return CALL(Reduce, reduce, send, receive, n, type, MPI_SUM, root, comm);
    case ALLREDUCE: return CALL(Allreduce, allreduce, send, receive, n, type, MPI_SUM, comm);
    case GATHER: return CALL(Gather, gather, send, n, type, receive, n, type, root, comm);
    case SCATTER: return CALL(Scatter, scatter, send, n, type, receive, n, type, root, comm);
    case ALLGATHER: return CALL(Allgather, allgather, send, n, type, receive, n, type, comm);
    case ALLTOALL: return CALL(Alltoall, alltoall, send, n, type, receive, n, type, comm);
    case ALLTOALLV:
        return CALL(Alltoallv, alltoallv, send, counts, displacements, type, receive, counts, displacements, type,
                    comm);
    case REDUCE_SCATTER: return CALL(Reduce_scatter_block, reduce_scatter_block, send, receive, n, type, MPI_SUM, comm);
    case SCAN: return CALL(Scan, scan, send, receive, n, type, MPI_SUM, comm);
    }
    return MPI_ERR_ARG;
}

static int count_send_blocks(Kind kind, int root) {
    if (kind == BARRIER) return 0;
    if (kind == BCAST || kind == SCATTER) return rank != root ? 0 : kind == BCAST ? 1 : rank_count;
    return kind == ALLTOALL || kind == ALLTOALLV || kind == REDUCE_SCATTER ? rank_count : 1;
}

/* Rank r sends `loop->pattern` + r. */
static void verify_result(const CollectiveArgs *args, const Loop *loop, int root) {
    Kind kind = args->kind;
    if (kind == BARRIER || (kind == BCAST && rank == root) || ((kind == REDUCE || kind == GATHER) && rank != root))
        return;
    if (kind == BCAST || kind == SCATTER) {
        verify_doubles(loop, args->receive, args->count, loop->pattern + root);
    } else if (kind == GATHER || kind == ALLGATHER || kind == ALLTOALL || kind == ALLTOALLV) {
        for (int r = 0; r < rank_count; r++)
            verify_doubles(loop, args->receive + args->displacements[r], args->count, loop->pattern + r);
    } else {
        int terms = kind == SCAN ? rank + 1 : rank_count;
        verify_doubles(loop, args->receive, args->count, terms * loop->pattern + terms * (terms - 1) / 2);
    }
}

/* An iteration is two calls, rooted at the first rank and at the last, so that no root can run ahead. */
double time_collective(const Case *c) {
    CollectiveArgs args = {
        .count = (int)(c->size / 8), .send = (double *)send_buffer, .receive = (double *)recv_buffer};
    args.form = has_variant(c, "persistent") ? PERSISTENT : has_variant(c, "nonblocking") ? NONBLOCKING : BLOCKING;
    while (!has_variant(c, names[args.kind]))
        if (args.kind++ == SCAN) exit_with_error("no such collective");
    if (c->size * rank_count > BUFFER_BYTES) exit_with_error("the blocks do not fit the buffers");
    args.counts = malloc(rank_count * sizeof(int));
    args.displacements = malloc(rank_count * sizeof(int));
    for (int r = 0; r < rank_count; r++) args.counts[r] = args.count, args.displacements[r] = r * args.count;

    int roots[2] = {0, rank_count - 1};
    MPI_Request requests[2];
    for (int root_index = 0; root_index < 2 && args.form == PERSISTENT; root_index++)
        call_collective(&args, roots[root_index], &requests[root_index]);
    Loop loop = create_loop(c);
    while (start_iteration(&loop)) {
        for (int root_index = 0; root_index < 2; root_index++) {
            int root = roots[root_index];
            if (loop.accesses_data)
                fill_doubles(&loop, args.send, (size_t)args.count * count_send_blocks(args.kind, root),
                             loop.pattern + rank);
            if (args.form == PERSISTENT) MPI_Start(&requests[root_index]);
            else call_collective(&args, root, &requests[root_index]);
            if (args.form != BLOCKING) MPI_Wait(&requests[root_index], MPI_STATUS_IGNORE);
            if (loop.accesses_data) verify_result(&args, &loop, root);
        }
    }
    for (int root_index = 0; root_index < 2 && args.form == PERSISTENT; root_index++)
        MPI_Request_free(&requests[root_index]);
    free(args.counts);
    free(args.displacements);
    return loop.seconds / 2;
}
