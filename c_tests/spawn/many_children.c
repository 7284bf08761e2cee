/* Jobs of different sizes use different ring geometries, which must interoperate. */
#include "check.h"

enum { CHILD_COUNT = 10, MAX_LENGTH = 40000 };

int main(int argc, char **argv) {
    static char send_buffer[MAX_LENGTH], recv_buffer[MAX_LENGTH];
    MPI_Comm intercomm;
    int remote_size;
    MPI_Init(&argc, &argv);
    MPI_Comm_get_parent(&intercomm);
    int is_parent = intercomm == MPI_COMM_NULL;
    if (is_parent)
        MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, CHILD_COUNT, MPI_INFO_NULL, 0, MPI_COMM_SELF, &intercomm,
                       MPI_ERRCODES_IGNORE);
    MPI_Comm_remote_size(intercomm, &remote_size);
    for (int round = 0; round < 16; round++) {
        int length = round < 8 ? 400 : MAX_LENGTH;
        for (int i = 0; i < length; i++) send_buffer[i] = (char)(i % 101 + round + is_parent);
        for (int peer = 0; peer < remote_size; peer++) {
            if (is_parent) MPI_Send(send_buffer, length, MPI_CHAR, peer, 0, intercomm);
            MPI_Recv(recv_buffer, length, MPI_CHAR, peer, 0, intercomm, MPI_STATUS_IGNORE);
            if (!is_parent) MPI_Send(send_buffer, length, MPI_CHAR, peer, 0, intercomm);
            for (int i = 0; i < length; i++) CHECK_EQ(recv_buffer[i], (char)(i % 101 + round + !is_parent));
        }
    }
    MPI_Comm_disconnect(&intercomm);
    return MPI_Finalize();
}
