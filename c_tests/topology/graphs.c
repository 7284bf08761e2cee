/* Graphs and distributed graphs, on 4 ranks. */
#include "check.h"

static int rank;

static void test_graph(void) {
    MPI_Comm graph;
    int index[] = {3, 3, 4}, edges[] = {1, 2, 2, 0}, actual_index[3], actual_edges[4], nodes, count, mapped;
    CHECK_ERROR(MPI_Graph_create(MPI_COMM_WORLD, 1, index, edges, 0, &graph), MPI_ERR_RANK);
    MPI_Graph_map(MPI_COMM_WORLD, 3, index, edges, &mapped);
    CHECK_EQ(mapped, rank < 3 ? rank : MPI_UNDEFINED);
    MPI_Graph_create(MPI_COMM_WORLD, 3, index, edges, 0, &graph);
    CHECK((graph == MPI_COMM_NULL) == (rank == 3));
    if (rank == 3) return;
    MPI_Graphdims_get(graph, &nodes, &count);
    CHECK(nodes == 3 && count == 4);
    MPI_Graph_get(graph, 3, 4, actual_index, actual_edges);
    CHECK(!memcmp(actual_index, index, sizeof index) && !memcmp(actual_edges, edges, sizeof edges));
    MPI_Graph_neighbors_count(graph, 1, &count);
    CHECK_EQ(count, 0);
    MPI_Graph_neighbors(graph, 2, 1, actual_edges);
    CHECK_EQ(actual_edges[0], 0);
    MPI_Comm_free(&graph);
}

/* Each rank has one edge to the next, whose weight is ten times its source. Frees the communicator. */
static void check_ring_and_free(MPI_Comm *ring, int is_weighted) {
    int kind, in_degree, out_degree, weighted, source, destination, in_weight = -1, out_weight = -1;
    MPI_Topo_test(*ring, &kind);
    MPI_Dist_graph_neighbors_count(*ring, &in_degree, &out_degree, &weighted);
    CHECK(kind == MPI_DIST_GRAPH && in_degree == 1 && out_degree == 1 && weighted == is_weighted);
    MPI_Dist_graph_neighbors(*ring, 1, &source, &in_weight, 1, &destination, &out_weight);
    CHECK(source == (rank + 3) % 4 && destination == (rank + 1) % 4);
    CHECK(in_weight == (weighted ? 10 * source : -1) && out_weight == (weighted ? 10 * rank : -1));
    CHECK_OK(MPI_Dist_graph_neighbors(*ring, 1, &source, MPI_UNWEIGHTED, 1, &destination, MPI_UNWEIGHTED));
    MPI_Comm_free(ring);
}

int main(void) {
    MPI_Comm ring;
    MPI_Init(NULL, NULL);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    test_graph();

    int previous = (rank + 3) % 4, next = (rank + 1) % 4, in_weight = 10 * previous, out_weight = 10 * rank, one = 1;
    MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 1, &previous, &in_weight, 1, &next, &out_weight, MPI_INFO_NULL, 0,
                                   &ring);
    check_ring_and_free(&ring, 1);
    MPI_Dist_graph_create(MPI_COMM_WORLD, 1, &previous, &one, &rank, MPI_UNWEIGHTED, MPI_INFO_NULL, 0, &ring);
    check_ring_and_free(&ring, 0);
    /* One rank specifies all edges. */
    MPI_Dist_graph_create(MPI_COMM_WORLD, rank == 2 ? 4 : 0, (int[]){0, 1, 2, 3}, (int[]){1, 1, 1, 1},
                          (int[]){1, 2, 3, 0}, rank == 2 ? (int[]){0, 10, 20, 30} : MPI_WEIGHTS_EMPTY, MPI_INFO_NULL, 1,
                          &ring);
    check_ring_and_free(&ring, 1);
    MPI_Finalize();
}
