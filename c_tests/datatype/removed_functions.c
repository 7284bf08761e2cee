/* The MPI-1 calls and bound markers that MPICH's ABI still has. */
#include "check.h"

static void check_bounds_and_free(MPI_Datatype *type, MPI_Aint lb, MPI_Aint ub) {
    MPI_Aint lower, upper, extent;
    MPI_Type_lb(*type, &lower);
    MPI_Type_ub(*type, &upper);
    MPI_Type_extent(*type, &extent);
    CHECK(lower == lb && upper == ub && extent == ub - lb);
    MPI_Type_free(type);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Datatype marked, type;
    MPI_Type_struct(3, (int[]){1, 1, 1}, (MPI_Aint[]){-3, 0, 6}, (MPI_Datatype[]){MPI_LB, MPI_INT, MPI_UB}, &marked);
    MPI_Type_hvector(2, 2, 100, marked, &type);
    check_bounds_and_free(&type, -3, 115);
    MPI_Type_hindexed(2, (int[]){1, 2}, (MPI_Aint[]){50, 10}, marked, &type);
    check_bounds_and_free(&type, 7, 56);
    check_bounds_and_free(&marked, -3, 6);
    MPI_Aint address;
    MPI_Address(&argc, &address);
    CHECK_EQ(address, &argc);
    return MPI_Finalize();
}
