/* MPI_Dims_create, and a 2 x 1 x 3 grid on 7 ranks. */
#include "check.h"

static void check_dims(int nodes, int count, int dims[], const int expected[]) {
    CHECK_OK(MPI_Dims_create(nodes, count, dims));
    for (int i = 0; i < count; i++) CHECK_EQ(dims[i], expected[i]);
}

static void test_dims_create(void) {
    check_dims(25, 2, (int[2]){0}, (int[]){5, 5});
    check_dims(16, 3, (int[3]){0}, (int[]){4, 2, 2});
    check_dims(72, 2, (int[2]){0}, (int[]){9, 8});
    check_dims(7, 3, (int[3]){0}, (int[]){7, 1, 1});
    check_dims(60, 3, (int[]){0, 2, 0}, (int[]){6, 2, 5});
    check_dims(1, 0, NULL, NULL);
    CHECK_ERROR(MPI_Dims_create(7, 2, (int[]){3, 0}), MPI_ERR_DIMS);
    CHECK_ERROR(MPI_Dims_create(8, 2, (int[]){2, 2}), MPI_ERR_DIMS);
    CHECK_ERROR(MPI_Dims_create(8, 2, (int[]){-2, 0}), MPI_ERR_DIMS);
}

static void test_inquiries(MPI_Comm grid, int world_rank) {
    int kind, count, dims[3], periods[3], coords[3], rank, source, dest;
    MPI_Topo_test(grid, &kind);
    MPI_Cartdim_get(grid, &count);
    CHECK(kind == MPI_CART && count == 3);
    MPI_Cart_get(grid, 3, dims, periods, coords);
    CHECK(dims[0] == 2 && dims[2] == 3 && !periods[0] && periods[2] == 1 && coords[0] == world_rank / 3 &&
          coords[2] == world_rank % 3);
    MPI_Cart_coords(grid, 5, 3, coords);
    CHECK(coords[0] == 1 && coords[1] == 0 && coords[2] == 2);
    MPI_Cart_rank(grid, (int[]){1, 8, -5}, &rank);
    CHECK_EQ(rank, 4);
    CHECK_ERROR(MPI_Cart_rank(grid, (int[]){2, 0, 0}, &rank), MPI_ERR_ARG);

    MPI_Cart_shift(grid, 0, 1, &source, &dest);
    CHECK(source == (world_rank < 3 ? MPI_PROC_NULL : world_rank - 3) &&
          dest == (world_rank < 3 ? world_rank + 3 : MPI_PROC_NULL));
    MPI_Cart_shift(grid, 1, 1, &source, &dest);
    CHECK(source == world_rank && dest == world_rank);
    MPI_Cart_shift(grid, 2, 2147483647, &source, &dest);
    CHECK(source == world_rank / 3 * 3 + (world_rank + 2) % 3 && dest == world_rank / 3 * 3 + (world_rank + 1) % 3);
    CHECK_ERROR(MPI_Cart_shift(grid, 3, 1, &source, &dest), MPI_ERR_DIMS);
    CHECK_ERROR(MPI_Graphdims_get(grid, &count, &count), MPI_ERR_TOPOLOGY);
}

static void check_cart_sub(MPI_Comm grid, int world_rank, const int remain_dims[], int expected_dims,
                           int expected_sum) {
    MPI_Comm slice;
    int count, sum;
    MPI_Cart_sub(grid, remain_dims, &slice);
    MPI_Cartdim_get(slice, &count);
    CHECK_EQ(count, expected_dims);
    MPI_Allreduce(&world_rank, &sum, 1, MPI_INT, MPI_SUM, slice);
    CHECK_EQ(sum, expected_sum);
    MPI_Comm_free(&slice);
}

int main(void) {
    MPI_Comm grid, copy;
    int world_rank, mapped, kind, dims[] = {2, 1, 3}, periods[] = {0, 1, 5};
    MPI_Init(NULL, NULL);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
    test_dims_create();
    MPI_Topo_test(MPI_COMM_WORLD, &kind);
    CHECK_EQ(kind, MPI_UNDEFINED);
    CHECK_ERROR(MPI_Cart_create(MPI_COMM_WORLD, 2, (int[]){65536, 65536}, periods, 0, &grid), MPI_ERR_ARG);

    MPI_Cart_map(MPI_COMM_WORLD, 3, dims, periods, &mapped);
    CHECK_EQ(mapped, world_rank < 6 ? world_rank : MPI_UNDEFINED);
    MPI_Cart_create(MPI_COMM_WORLD, 3, dims, periods, 1, &grid);
    CHECK((grid == MPI_COMM_NULL) == (world_rank == 6));
    if (world_rank < 6) {
        MPI_Comm_dup(grid, &copy);
        MPI_Comm_free(&grid);
        test_inquiries(copy, world_rank);
        check_cart_sub(copy, world_rank, (int[]){1, 1, 0}, 2, world_rank % 3 * 2 + 3);
        check_cart_sub(copy, world_rank, (int[]){0, 0, 1}, 1, world_rank / 3 * 9 + 3);
        if (world_rank == 0) check_cart_sub(copy, world_rank, (int[]){0, 0, 0}, 0, 0);
        else MPI_Cart_sub(copy, (int[]){0, 0, 0}, &grid);
        CHECK(grid == MPI_COMM_NULL);
        MPI_Comm_free(&copy);
    }
    MPI_Finalize();
}
