/* Overlapping nonblocking collective writes on a file that has reused the collective segment of a closed file. */
#include "file.h"
#include <unistd.h>

enum { FILE_COUNT = 2, WRITE_COUNT = 9 };

int main(int argc, char **argv) {
    init_mpi(&argc, &argv);
    for (int file_index = 0; file_index < FILE_COUNT; file_index++) {
        MPI_File file = open_temporary_file();
        int value = 100 * file_index + rank, stored_value;
        MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
        MPI_File_write_at_all(file, rank, &value, 1, MPI_INT, MPI_STATUS_IGNORE);
        for (int index = 1; index < WRITE_COUNT; index += 2) {
            MPI_Request requests[2];
            /* The first write is then complete on this rank when the second starts, and pending on the others. */
            if (rank == 1) usleep(10000);
            for (int i = 0; i < 2; i++)
                MPI_File_iwrite_at_all(file, (index + i) * rank_count + rank, &value, 1, MPI_INT, &requests[i]);
            for (int i = 0; i < 2; i++) MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
        }
        MPI_File_sync(file);
        for (int index = 0; index < WRITE_COUNT; index++) {
            MPI_File_read_at(file, index * rank_count + rank, &stored_value, 1, MPI_INT, MPI_STATUS_IGNORE);
            CHECK_EQ(stored_value, value);
        }
        MPI_File_close(&file);
    }
    return MPI_Finalize();
}
