/* Ports, published names and MPI_Comm_join between the two halves of a job, and invalid ports. */
#include "check.h"
#include <stddef.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static int rank;

static void check_and_disconnect(MPI_Comm intercomm, int expected_size) {
    int size, remote_value;
    MPI_Comm_remote_size(intercomm, &size);
    CHECK_EQ(size, expected_size);
    int group_index = rank % 2;
    MPI_Allreduce(&group_index, &remote_value, 1, MPI_INT, MPI_MAX, intercomm);
    CHECK_EQ(remote_value, !group_index);
    CHECK_OK(MPI_Comm_disconnect(&intercomm));
}

/* After MPI_Comm_join, the socket has no pending data and the program can still use it. */
static void test_comm_join(void) {
    struct sockaddr_un address = {.sun_family = AF_UNIX, .sun_path = "socket"};
    int fd = socket(AF_UNIX, SOCK_STREAM, 0);
    if (rank == 0) CHECK(bind(fd, (struct sockaddr *)&address, sizeof address) == 0 && listen(fd, 1) == 0);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank > 1) return;
    if (rank == 0) fd = accept(fd, NULL, NULL);
    else CHECK_EQ(connect(fd, (struct sockaddr *)&address, sizeof address), 0);
    MPI_Comm intercomm;
    int remote_value;
    CHECK_ERROR(MPI_Comm_join(-1, &intercomm), MPI_ERR_ARG);
    CHECK_OK(MPI_Comm_join(fd, &intercomm));
    CHECK(write(fd, &rank, sizeof rank) == sizeof rank &&
          read(fd, &remote_value, sizeof remote_value) == sizeof remote_value);
    CHECK_EQ(remote_value, !rank);
    check_and_disconnect(intercomm, 1);
}

int main(void) {
    MPI_Comm local_comm, intercomm, world = MPI_COMM_WORLD;
    MPI_Info no_info = MPI_INFO_NULL, timeout_info;
    char port[MPI_MAX_PORT_NAME] = "";
    int rank_count;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(world, &rank);
    MPI_Comm_size(world, &rank_count);
    MPI_Comm_set_errhandler(world, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    MPI_Comm_split(world, rank % 2, 0, &local_comm);
    MPI_Info_create(&timeout_info);
    MPI_Info_set(timeout_info, "timeout", "0.05");
    int is_server = rank % 2 == 0;

    CHECK_ERROR(MPI_Comm_connect("host:27", no_info, 0, local_comm, &intercomm), MPI_ERR_PORT);
    CHECK_ERROR(MPI_Comm_accept("", no_info, 0, local_comm, &intercomm), MPI_ERR_PORT);
    CHECK_EQ(intercomm, MPI_COMM_NULL);
    CHECK_ERROR(MPI_Lookup_name("unknown", no_info, port), MPI_ERR_NAME);
    if (rank == 0) {
        CHECK_OK(MPI_Open_port(no_info, port));
        CHECK_OK(MPI_Publish_name("ocean model", no_info, port));
    }
    MPI_Barrier(world);
    if (rank == 1) CHECK_OK(MPI_Lookup_name("ocean model", no_info, port));

    /* MPI_Comm_accept must skip the connection whose client timed out. */
    if (!is_server) CHECK_ERROR(MPI_Comm_connect(port, timeout_info, 0, local_comm, &intercomm), MPI_ERR_PORT);
    MPI_Barrier(world);
    for (int round = 0; round < 2; round++) {
        CHECK_OK((is_server ? MPI_Comm_accept : MPI_Comm_connect)(port, no_info, 0, local_comm, &intercomm));
        check_and_disconnect(intercomm, (rank_count + !is_server) / 2);
    }
    if (rank == 0) {
        CHECK_OK(MPI_Unpublish_name("ocean model", no_info, port));
        CHECK_ERROR(MPI_Unpublish_name("ocean model", no_info, port), MPI_ERR_SERVICE);
        CHECK_OK(MPI_Close_port(port));
        CHECK_ERROR(MPI_Close_port(port), MPI_ERR_PORT);
    }
    if (!is_server) CHECK_ERROR(MPI_Comm_connect(port, no_info, 0, local_comm, &intercomm), MPI_ERR_PORT);
    test_comm_join();
    MPI_Info_free(&timeout_info);
    MPI_Comm_free(&local_comm);
    return MPI_Finalize();
}
