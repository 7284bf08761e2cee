/* Derived types on both sides of a message, freed while it is in flight, and in a reduction. */
#include "check.h"

static void test_transpose(int dimension, int next, int previous) {
    int *matrix = malloc(sizeof(int) * dimension * dimension),
        *recv_buffer = calloc(2 * dimension * dimension, sizeof(int));
    for (int i = 0; i < dimension * dimension; i++) matrix[i] = i + 1;
    MPI_Datatype column, columns, strided;
    MPI_Type_vector(dimension, 1, dimension, MPI_INT, &column);
    MPI_Type_create_resized(column, 0, sizeof(int), &columns);
    MPI_Type_create_resized(MPI_INT, 0, 2 * sizeof(int), &strided);
    MPI_Type_commit(&columns);
    MPI_Type_commit(&strided);
    MPI_Request requests[2];
    MPI_Irecv(recv_buffer, dimension * dimension, strided, previous, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(matrix, dimension, columns, next, 0, MPI_COMM_WORLD, &requests[1]);
    MPI_Type_free(&column);
    MPI_Type_free(&columns);
    MPI_Type_free(&strided);
    for (int i = 0; i < 2; i++) MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
    for (int i = 0; i < dimension * dimension; i++)
        CHECK(recv_buffer[2 * i] == i % dimension * dimension + i / dimension + 1 && !recv_buffer[2 * i + 1]);
    free(matrix);
    free(recv_buffer);
}

/* Adds the second of each three doubles. `*type` must be valid although the program has freed its handle. */
static void add_middle(void *input, void *inout, int *len, MPI_Datatype *type) {
    MPI_Aint lb, extent;
    MPI_Type_get_extent(*type, &lb, &extent);
    CHECK_EQ(extent, 3 * sizeof(double));
    for (int i = 0; i < *len; i++) ((double *)inout)[3 * i + 1] += ((double *)input)[3 * i + 1];
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int rank, size;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (int dimension = 1; dimension < 800; dimension = 3 * dimension + 2)
        test_transpose(dimension, (rank + 1) % size, (rank + size - 1) % size);

    enum { COUNT = 5000 };
    static double values[3 * COUNT];
    for (int i = 0; i < 3 * COUNT; i++) values[i] = i;
    MPI_Datatype middle;
    MPI_Op op;
    MPI_Request request;
    MPI_Type_create_subarray(1, (int[]){3}, (int[]){1}, (int[]){1}, MPI_ORDER_C, MPI_DOUBLE, &middle);
    MPI_Type_commit(&middle);
    MPI_Op_create(add_middle, 1, &op);
    MPI_Iallreduce(MPI_IN_PLACE, values, COUNT, middle, op, MPI_COMM_WORLD, &request);
    MPI_Type_free(&middle);
    MPI_Op_free(&op);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    for (int i = 0; i < 3 * COUNT; i++) CHECK(values[i] == (i % 3 == 1 ? size * i : i));
    return MPI_Finalize();
}
