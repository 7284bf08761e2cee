/* A rank closes unauthenticated connections to its port, and the job continues. */
#define _GNU_SOURCE
#include "net.h"
#include <dlfcn.h>
#include <errno.h>
#include <poll.h>
#include <pthread.h>

/* Exceeds the limit of pending connections. */
enum { IDLE_CONNECTION_COUNT = 150 };

static _Atomic int failed_thread_count, is_thread_creation_disabled;

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*start_routine)(void *),
                   void *argument) {
    failed_thread_count += is_thread_creation_disabled;
    if (is_thread_creation_disabled) return EAGAIN;
    typeof(pthread_create) *libc_pthread_create = dlsym(RTLD_NEXT, "pthread_create");
    return libc_pthread_create(thread, attributes, start_routine, argument);
}

static int connect_to_own_port(const void *payload, size_t len) {
    struct sockaddr_storage address;
    int listener = 3;
    while (!is_ip_socket(listener, 1, &address)) CHECK(++listener < 1024);
    int client = socket(address.ss_family, SOCK_STREAM, 0);
    CHECK_EQ(connect(client, (struct sockaddr *)&address, sizeof address), 0);
    CHECK_EQ(write(client, payload, len), len);
    return client;
}

static void check_closed_by_server(int client) {
    char reply[64];
    ssize_t total = 0;
    for (ssize_t len; (len = read(client, reply, sizeof reply)) > 0;) total += len;
    CHECK(total <= 32);
    close(client);
}

/* The interval between bytes is below the handshake timeout, but the whole handshake would exceed it. */
static void test_slow_handshake(void) {
    struct pollfd client = {connect_to_own_port("FerryMP\2", 8), POLLIN, 0};
    while (poll(&client, 1, 1000) == 0) send(client.fd, "x", 1, MSG_NOSIGNAL);
    CHECK(read(client.fd, &client.revents, 1) <= 0);
    close(client.fd);
}

int main(int argc, char **argv) {
    init_mpi();
    /* Rank 1 only accepts connections, which needs no additional thread. */
    is_thread_creation_disabled = rank == 1;
    if (argc > 1 && strcmp(argv[1], "slow_handshake") == 0) test_slow_handshake();
    unsigned char *garbage = create_pattern(4000, rank);
    int idle_client = connect_to_own_port("", 0), partial_client = connect_to_own_port("Ferry", 5);
    check_closed_by_server(connect_to_own_port("GET / HTTP/1.0\r\n\r\n", 18));
    check_closed_by_server(connect_to_own_port(garbage, 4000));
    memcpy(garbage, "FerryMP\2", 8);
    check_closed_by_server(connect_to_own_port(garbage, 40));
    for (int count = 0; count < 300; count++) close(connect_to_own_port(garbage, count % 30));
    for (int count = 0; count < IDLE_CONNECTION_COUNT; count++) connect_to_own_port("", 0);
    CHECK_EQ(failed_thread_count, 0);

    if (rank == 1) create_file("ready");
    wait_for_file("ready");
    if (rank == 0) CHECK_OK(MPI_Ssend(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD));
    if (rank == 1) CHECK_OK(MPI_Recv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
    CHECK_EQ(failed_thread_count, rank);
    int sum;
    CHECK_OK(MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD));
    CHECK_EQ(sum, size * (size - 1) / 2);
    close(idle_client);
    close(partial_client);
    free(garbage);
    return MPI_Finalize();
}
