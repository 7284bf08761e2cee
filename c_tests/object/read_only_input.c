/* Arguments that are declared const may be in read-only memory. */
#include "check.h"
#include <sys/mman.h>

int main(void) {
    struct {
        MPI_Status status;
        char packed[16], external[16];
    } *input = mmap(NULL, sizeof *input, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    int value = 42, position = 0;
    MPI_Aint external_position = 0;
    MPI_Init(NULL, NULL);
    MPI_Pack(&value, 1, MPI_INT, input->packed, 16, &position, MPI_COMM_SELF);
    MPI_Pack_external("external32", &value, 1, MPI_INT, input->external, 16, &external_position);
    MPI_Sendrecv_replace(&value, 1, MPI_INT, 0, 7, 0, 7, MPI_COMM_SELF, &input->status);
    CHECK_EQ(mprotect(input, sizeof *input, PROT_READ), 0);

    value = position = 0;
    MPI_Unpack(input->packed, 16, &position, &value, 1, MPI_INT, MPI_COMM_SELF);
    CHECK_EQ(value, 42);
    value = external_position = 0;
    MPI_Unpack_external("external32", input->external, 16, &external_position, &value, 1, MPI_INT);
    CHECK_EQ(value, 42);
    MPI_Status_get_tag(&input->status, &value);
    CHECK_EQ(value, 7);
    MPI_Status_get_source(&input->status, &value);
    CHECK_EQ(value, 0);
    return MPI_Finalize();
}
