/* Helpers for the network tests. */
#include "check.h"
#include <dirent.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

static int rank, size;

static inline void init_mpi(void) {
    CHECK_OK(MPI_Init(NULL, NULL));
    CHECK_OK(MPI_Comm_rank(MPI_COMM_WORLD, &rank));
    CHECK_OK(MPI_Comm_size(MPI_COMM_WORLD, &size));
}

static inline unsigned char get_pattern_byte(size_t index, int seed) {
    return (unsigned char)(index + index / 251 + (size_t)seed * 37);
}

static inline unsigned char *create_pattern(size_t len, int seed) {
    unsigned char *bytes = malloc(len + 1);
    for (size_t index = 0; index < len; index++) bytes[index] = get_pattern_byte(index, seed);
    return bytes;
}

static inline void check_pattern(const unsigned char *bytes, size_t len, int seed) {
    for (size_t index = 0; index < len; index++)
        if (bytes[index] != get_pattern_byte(index, seed))
            FAIL("byte %zu of %zu differs from the pattern of seed %d", index, len, seed);
}

/* Returns whether `descriptor` is an IP socket whose listening state equals `is_listener`, and stores its address. */
static inline int is_ip_socket(int descriptor, int is_listener, struct sockaddr_storage *address) {
    int accepts_connections;
    socklen_t len = sizeof *address, flag_len = sizeof accepts_connections;
    return getsockname(descriptor, (struct sockaddr *)address, &len) == 0 && address->ss_family != AF_UNIX &&
           getsockopt(descriptor, SOL_SOCKET, SO_ACCEPTCONN, &accepts_connections, &flag_len) == 0 &&
           accepts_connections == is_listener;
}

static inline int count_ip_sockets(int is_listener) {
    struct sockaddr_storage address;
    int count = 0;
    for (int descriptor = 3; descriptor < 1024; descriptor++) count += is_ip_socket(descriptor, is_listener, &address);
    return count;
}

/* The ranks of a test share a working directory, so they can synchronize through files without calling MPI. */
static inline void create_file(const char *name) { fclose(fopen(name, "w")); }

static inline void wait_for_file(const char *name) {
    while (access(name, F_OK) != 0) usleep(1000);
}
