/* Joins a job of 1,024 hosts of 128 ranks as its last rank, through a simulated PMI server, and prints its memory. */
#include "check.h"
#include <sys/socket.h>
#include <unistd.h>

enum { RANK_COUNT = 1024 * 128, MAX_KEY_COUNT = 16, MAX_LINE_BYTES = 2048 };

/* Every rank has the values of the one real rank. Returns the number of `get` commands. */
static int serve_pmi(int socket) {
    static char keys[MAX_KEY_COUNT][64], values[MAX_KEY_COUNT][1024];
    char line[MAX_LINE_BYTES], key[64];
    int key_count = 0, get_count = 0;
    for (FILE *commands = fdopen(socket, "r"); fgets(line, sizeof line, commands);) {
        const char *reply = NULL, *value = "";
        if (strstr(line, "cmd=init")) reply = "response_to_init";
        if (strstr(line, "cmd=get_maxes")) reply = "maxes vallen_max=1024";
        if (strstr(line, "cmd=get_my_kvsname")) reply = "my_kvsname kvsname=job";
        if (strstr(line, "cmd=get_appnum")) reply = "appnum appnum=0";
        if (strstr(line, "cmd=get_universe_size")) reply = "universe_size size=-1";
        if (strstr(line, "cmd=barrier_in")) reply = "barrier_out";
        if (sscanf(line, "cmd=put %*s key=%63[^-]%*s value=%1023s", keys[key_count], values[key_count]) == 2) {
            reply = "put_result";
            CHECK(++key_count < MAX_KEY_COUNT);
        }
        if (sscanf(line, "cmd=get kvsname=job key=%63[^-\n]", key) == 1) {
            reply = "get_result value=", value = "(vector,(0,1024,128))", get_count++;
            for (int index = 0; index < key_count; index++)
                if (strcmp(keys[index], key) == 0) value = values[index];
        }
        if (!reply) FAIL("unexpected PMI command %s", line);
        dprintf(socket, "cmd=%s%s rc=0\n", reply, value);
    }
    return get_count;
}

static long get_private_kb(void) {
    char line[256];
    long total_kb = 0, kb;
    FILE *status = fopen("/proc/self/status", "r");
    while (fgets(line, sizeof line, status))
        if (sscanf(line, "RssAnon: %ld", &kb) == 1 || sscanf(line, "RssShmem: %ld", &kb) == 1) total_kb += kb;
    fclose(status);
    return total_kb;
}

static void run_rank(int socket) {
    char descriptor[16];
    snprintf(descriptor, sizeof descriptor, "%d", socket);
    setenv("PMI_FD", descriptor, 1), setenv("PMI_RANK", "131071", 1), setenv("PMI_SIZE", "131072", 1);
    CHECK_OK(MPI_Init(NULL, NULL));
    int size, value = 5;
    CHECK_OK(MPI_Comm_size(MPI_COMM_WORLD, &size));
    CHECK_EQ(size, RANK_COUNT);
    CHECK_OK(MPI_Sendrecv_replace(&value, 1, MPI_INT, size - 1, 0, size - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
    /* This builds the hierarchy of the collectives, and waits for a rank of the same host. */
    MPI_Request request;
    CHECK_OK(MPI_Ibcast(&value, 1, MPI_INT, 0, MPI_COMM_WORLD, &request));
    CHECK_OK(MPI_Test(&request, &value, MPI_STATUS_IGNORE));
    dprintf(STDOUT_FILENO, "%ld KB of private memory, %s\n", get_private_kb(),
            get_private_kb() < 8 << 10 ? "within the limit" : "too much");
    _exit(0);
}

int main(void) {
    int sockets[2];
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) == 0);
    if (fork() == 0) run_rank(sockets[1]);
    close(sockets[1]);
    int get_count = serve_pmi(sockets[0]);
    printf("%d PMI lookups\n", get_count);
    CHECK(get_count <= 3 * 128);
    return 0;
}
