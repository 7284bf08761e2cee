/* TCP baseline without MPI: two ranks busy-poll one socket, with no headers or matching. */
#include "bench.h"
#include <arpa/inet.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <unistd.h>

/* Rank 0 runs in the first network namespace that bench/run-in-namespaces creates. */
static int connect_socket(void) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = inet_addr("10.9.0.1")};
    socklen_t len = sizeof address;
    int socket_fd = socket(AF_INET, SOCK_STREAM, 0), enable = 1;
    /* Reno has the lowest per-packet overhead on a veth pair. */
    bool ok = setsockopt(socket_fd, IPPROTO_TCP, TCP_CONGESTION, "reno", 4) == 0 &&
              setsockopt(socket_fd, IPPROTO_TCP, TCP_NODELAY, &enable, sizeof enable) == 0;
    if (rank == 0) ok = ok && !bind(socket_fd, (void *)&address, len) && !listen(socket_fd, 1);
    if (rank == 0) ok = ok && !getsockname(socket_fd, (void *)&address, &len);
    MPI_Bcast(&address, sizeof address, MPI_BYTE, 0, MPI_COMM_WORLD);
    if (rank == 1) ok = ok && !connect(socket_fd, (void *)&address, len);
    if (ok && rank == 0) {
        int listener = socket_fd;
        socket_fd = accept(listener, NULL, NULL);
        close(listener);
    }
    if (!ok || socket_fd < 0) exit_with_error("cannot connect the two hosts");
    return socket_fd;
}

static void transfer_bytes(int sender, char *data, size_t bytes) {
    static int socket_fd;
    if (!socket_fd) socket_fd = connect_socket();
    while (bytes > 0) {
        ssize_t transferred =
            sender == rank ? send(socket_fd, data, bytes, MSG_DONTWAIT) : recv(socket_fd, data, bytes, MSG_DONTWAIT);
        if (transferred > 0) data += transferred, bytes -= transferred;
        else if (transferred == 0 || errno != EAGAIN) exit_with_error("the socket failed");
    }
}

double time_socket_pingpong(const Case *c) {
    Loop loop = create_loop(c);
    while (start_iteration(&loop)) {
        for (int sender = 0; sender < 2; sender++) {
            if (sender == rank) fill_bytes(&loop, send_buffer, c->size, rank);
            transfer_bytes(sender, sender == rank ? send_buffer : recv_buffer, c->size);
            if (sender != rank) verify_bytes(&loop, recv_buffer, c->size, sender);
        }
    }
    return loop.seconds / 2;
}

/* The same windows as `stream`, with one system call for each message. */
double time_socket_stream(const Case *c) {
    int window = get_window_size(c);
    char *base = rank == 0 ? send_buffer : recv_buffer, reply = 0;
    Loop loop = create_loop(c);
    while (start_iteration(&loop)) {
        size_t stride = loop.accesses_data ? c->size : 0;
        for (int i = 0; i < window; i++) {
            if (rank == 0) fill_bytes(&loop, base + i * stride, c->size, i);
            transfer_bytes(0, base + i * stride, c->size);
        }
        transfer_bytes(1, &reply, 1);
        for (int i = 0; i < window && rank == 1; i++) verify_bytes(&loop, base + i * stride, c->size, i);
    }
    return loop.seconds / window;
}
