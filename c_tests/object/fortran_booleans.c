/* Logical reductions on Fortran's types use the registered .TRUE. and .FALSE.; those on C's types still use 1 and 0. */
#include "check.h"
#include <stdbool.h>
#include <stdint.h>

enum { COUNT = 200 };

#define CHECK_LOGICAL_OPS(type, datatype, true_value, false_value)                                                     \
    for (int op_index = 0; op_index < 3; op_index++) {                                                                 \
        MPI_Op op = (MPI_Op[]){MPI_LAND, MPI_LOR, MPI_LXOR}[op_index];                                                 \
        type input[COUNT], reduced[COUNT], accumulated[COUNT];                                                         \
        MPI_Win win;                                                                                                   \
        for (int index = 0; index < COUNT; index++)                                                                    \
            input[index] = accumulated[index] = index >> rank & 1 ? true_value : false_value;                          \
        MPI_Allreduce(input, reduced, COUNT, datatype, op, MPI_COMM_WORLD);                                            \
        MPI_Win_create(accumulated, sizeof accumulated, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);                       \
        MPI_Win_fence(0, win);                                                                                         \
        MPI_Accumulate(input, COUNT, datatype, 1 - rank, 0, COUNT, datatype, op, win);                                 \
        MPI_Win_fence(0, win);                                                                                         \
        MPI_Win_free(&win);                                                                                            \
        for (int index = 0; index < COUNT; index++) {                                                                  \
            bool a = index & 1, b = index & 2, is_true = (bool[]){a && b, a || b, a != b}[op_index];                   \
            CHECK_EQ(reduced[index], is_true ? true_value : false_value);                                              \
            CHECK_EQ(accumulated[index], reduced[index]);                                                              \
        }                                                                                                              \
    }

int main(void) {
    int rank;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    CHECK_LOGICAL_OPS(int32_t, MPI_LOGICAL, 1, 0);
    CHECK_OK(MPI_Abi_set_fortran_booleans(4, &(int32_t){-1}, &(int32_t){0}));
    CHECK_OK(MPI_Abi_set_fortran_booleans(1, &(int8_t){0}, &(int8_t){-1}));
    CHECK_LOGICAL_OPS(int32_t, MPI_LOGICAL, -1, 0);
    CHECK_LOGICAL_OPS(int32_t, MPI_LOGICAL4, -1, 0);
    CHECK_LOGICAL_OPS(int8_t, MPI_LOGICAL1, 0, -1);
    CHECK_LOGICAL_OPS(int64_t, MPI_LOGICAL8, 1, 0);
    CHECK_LOGICAL_OPS(int, MPI_INT, 1, 0);
    CHECK_LOGICAL_OPS(bool, MPI_C_BOOL, true, false);
    return MPI_Finalize();
}
