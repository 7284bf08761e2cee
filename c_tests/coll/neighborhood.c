/* Every neighborhood collective in every form, on grids and on graphs with repeated edges. */
#include "forms.h"

enum { MAX_EDGES = 6, MAX_COUNT = 9000, SENTINEL = -1 };
static int rank, rank_count;

/* Block `i` of the receive buffer is block `source_edge[i]` of rank `source[i]`. */
typedef struct {
    int in_degree, out_degree, source[MAX_EDGES], source_edge[MAX_EDGES];
} Neighbors;

static void check_collective(MPI_Comm comm, const Neighbors *neighbors, int kind, Form form, int large, int count) {
    static int send_buffer[MAX_EDGES * MAX_COUNT], recv_buffer[MAX_EDGES * MAX_COUNT];
    int counts[MAX_EDGES], displs[MAX_EDGES], reversed_displs[MAX_EDGES];
    MPI_Count large_counts[MAX_EDGES];
    MPI_Aint large_displs[MAX_EDGES], large_reversed_displs[MAX_EDGES], byte_displs[MAX_EDGES],
        reversed_byte_displs[MAX_EDGES];
    MPI_Datatype types[MAX_EDGES], type = MPI_INT;
    for (int edge = 0; edge < MAX_EDGES; edge++) {
        large_counts[edge] = counts[edge] = count, types[edge] = MPI_INT;
        large_displs[edge] = displs[edge] = edge * count,
        large_reversed_displs[edge] = reversed_displs[edge] = (MAX_EDGES - 1 - edge) * count;
        byte_displs[edge] = displs[edge] * sizeof(int),
        reversed_byte_displs[edge] = reversed_displs[edge] * sizeof(int);
    }
    for (int i = 0; i < MAX_EDGES * count; i++)
        send_buffer[i] = rank * MAX_EDGES * count + i, recv_buffer[i] = SENTINEL;

    if (kind == 0)
        RUN_INT_OR_LARGE(large, form, Neighbor_allgather, neighbor_allgather, send_buffer, count, type, recv_buffer,
                         count, type, comm);
    else if (kind == 1)
        RUN_INT_OR_LARGE(large, form, Neighbor_alltoall, neighbor_alltoall, send_buffer, count, type, recv_buffer,
                         count, type, comm);
    else if (kind == 2 && large)
        RUN_LARGE(form, Neighbor_allgatherv, neighbor_allgatherv, send_buffer, count, type, recv_buffer, large_counts,
                  large_reversed_displs, type, comm);
    else if (kind == 2)
        RUN_INT(form, Neighbor_allgatherv, neighbor_allgatherv, send_buffer, count, type, recv_buffer, counts,
                reversed_displs, type, comm);
    else if (kind == 3 && large)
        RUN_LARGE(form, Neighbor_alltoallv, neighbor_alltoallv, send_buffer, large_counts, large_displs, type,
                  recv_buffer, large_counts, large_reversed_displs, type, comm);
    else if (kind == 3)
        RUN_INT(form, Neighbor_alltoallv, neighbor_alltoallv, send_buffer, counts, displs, type, recv_buffer, counts,
                reversed_displs, type, comm);
    else if (large)
        RUN_LARGE(form, Neighbor_alltoallw, neighbor_alltoallw, send_buffer, large_counts, byte_displs, types,
                  recv_buffer, large_counts, reversed_byte_displs, types, comm);
    else
        RUN_INT(form, Neighbor_alltoallw, neighbor_alltoallw, send_buffer, counts, byte_displs, types, recv_buffer,
                counts, reversed_byte_displs, types, comm);

    for (int edge = 0; edge < MAX_EDGES; edge++) {
        int has_no_source = edge >= neighbors->in_degree || neighbors->source[edge] == MPI_PROC_NULL;
        int first =
            has_no_source
                ? 0
                : (neighbors->source[edge] * MAX_EDGES + (kind == 0 || kind == 2 ? 0 : neighbors->source_edge[edge])) *
                      count;
        for (int i = 0; i < count; i++)
            CHECK_EQ(recv_buffer[(kind < 2 ? displs : reversed_displs)[edge] + i],
                     has_no_source ? SENTINEL : first + i);
    }
}

static void check_all_collectives(MPI_Comm comm, const Neighbors *neighbors) {
    for (int kind = 0; kind < 5; kind++)
        for (Form form = 0; form < FORM_COUNT; form++)
            for (int large = 0; large < 2; large++)
                check_collective(comm, neighbors, kind, form, large, large && form == 0 ? MAX_COUNT : 3);
    MPI_Comm_free(&comm);
}

int main(int argc, char **argv) {
    MPI_Comm comm;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &rank_count);

    /* In a periodic dimension of size 1 or 2 both neighbors are one rank, and block s still arrives as s^1. */
    for (int periodic = 0; periodic < 2; periodic++) {
        int dims[3] = {0, 0, 0}, periods[3] = {periodic, 1, periodic};
        Neighbors grid = {.in_degree = 6, .out_degree = 6};
        MPI_Dims_create(rank_count, 3, dims);
        MPI_Cart_create(MPI_COMM_WORLD, 3, dims, periods, 0, &comm);
        for (int d = 0; d < 3; d++) MPI_Cart_shift(comm, d, 1, &grid.source[2 * d], &grid.source[2 * d + 1]);
        for (int edge = 0; edge < MAX_EDGES; edge++) grid.source_edge[edge] = edge ^ 1;
        check_all_collectives(comm, &grid);
    }

    /* In a graph topology, repeated edges match in order. */
    int next = (rank + 1) % rank_count, previous = (rank + rank_count - 1) % rank_count, weights[3] = {1, 1, 1};
    Neighbors ring = {3, 3, {previous, rank, previous}, {0, 1, 2}};
    int destinations[3] = {next, rank, next};
    MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 3, ring.source, weights, 3, destinations, weights, MPI_INFO_NULL, 0,
                                   &comm);
    check_all_collectives(comm, &ring);

    Neighbors chain = {rank > 0, rank + 1 < rank_count, {previous}, {0}};
    MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, chain.in_degree, &previous, weights, chain.out_degree, &next,
                                   weights, MPI_INFO_NULL, 0, &comm);
    check_all_collectives(comm, &chain);

    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    CHECK_ERROR(MPI_Neighbor_allgather(&rank, 1, MPI_INT, weights, 1, MPI_INT, MPI_COMM_WORLD), MPI_ERR_TOPOLOGY);
    return MPI_Finalize();
}
