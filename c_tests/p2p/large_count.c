/* A 5 GB message, counted in bytes and as one derived element. */
#include "world.h"

int main(void) {
    const MPI_Count bytes = 5LL << 30, step = 4093;
    char *data = malloc(bytes);
    MPI_Datatype large_type;
    MPI_Status status;
    MPI_Count count;
    init_mpi(MPI_THREAD_SINGLE);
    MPI_Type_contiguous_c(bytes, MPI_CHAR, &large_type);
    MPI_Type_commit(&large_type);
    if (rank == 0) {
        for (MPI_Count offset = bytes - 1; offset >= 0; offset -= step) data[offset] = (char)(offset % 251);
        MPI_Send_c(data, bytes, MPI_CHAR, 1, 0, MPI_COMM_WORLD);
    } else {
        MPI_Recv(data, 1, large_type, 0, 0, MPI_COMM_WORLD, &status);
        MPI_Get_count_c(&status, MPI_CHAR, &count);
        CHECK_EQ(count, bytes);
        CHECK_EQ(get_count(&status, MPI_CHAR), MPI_UNDEFINED);
        for (MPI_Count offset = bytes - 1; offset >= 0; offset -= step) CHECK_EQ(data[offset], (char)(offset % 251));
    }
    MPI_Type_free(&large_type);
    free(data);
    return MPI_Finalize();
}
