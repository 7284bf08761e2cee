/* Rank 0 terminates the job while a lock is held or a pipe is full, and its buffered output is still flushed.
 * Usage: abort_with_locks BLOCKER abort|error|handler */
#define _GNU_SOURCE
#include "check.h"
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

enum { ABORT_STATUS = 59 };

static sem_t is_blocker_ready;

static void block_forever(int signal_number) {
    (void)signal_number;
    sem_post(&is_blocker_ready);
    for (;;) pause();
}

static void abort_from_handler(int signal_number) {
    int rank = -1;
    (void)signal_number;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Abort(MPI_COMM_WORLD, ABORT_STATUS + rank);
}

/* Raises SIGSEGV with the library lock held. */
static void *send_unreadable_buffer(void *unused) {
    MPI_Send(mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 16, MPI_INT, 1, 0, MPI_COMM_WORLD);
    return unused;
}

static void *lock_standard_streams(void *unused) {
    flockfile(stdin), flockfile(stdout), flockfile(stderr);
    block_forever(0);
    return unused;
}

static void *read_line(void *stream) {
    char line[80];
    flockfile(stream);
    sem_post(&is_blocker_ready);
    return fgets(line, sizeof line, stream);
}

/* Holds the lock of the list of streams while it waits for the stream of read_line. */
static void *flush_all_streams(void *unused) {
    sem_post(&is_blocker_ready);
    fflush(NULL);
    return unused;
}

static void *call_iprobe(void *unused) {
    int flag;
    MPI_Iprobe(1, 0, MPI_COMM_WORLD, &flag, MPI_STATUS_IGNORE);
    sem_post(&is_blocker_ready);
    return unused;
}

static void start_thread(void *(*function)(void *), void *argument) {
    pthread_t thread;
    CHECK_EQ(pthread_create(&thread, NULL, function, argument), 0);
    sem_wait(&is_blocker_ready);
    usleep(20000);
}

/* Creates a pipe whose buffer is full, and returns its write descriptor. */
static int create_full_pipe(void) {
    int pipe_fds[2];
    CHECK_EQ(pipe2(pipe_fds, O_NONBLOCK), 0);
    while (write(pipe_fds[1], (char[512]){0}, 512) > 0) {
    }
    fcntl(pipe_fds[1], F_SETFL, 0);
    return pipe_fds[1];
}

static void create_blocker(const char *name) {
    int pipe_fds[2];
    CHECK_EQ(pipe(pipe_fds), 0);
    if (strcmp(name, "reader") == 0) {
        start_thread(read_line, fdopen(pipe_fds[0], "r"));
        start_thread(flush_all_streams, NULL);
    } else if (strcmp(name, "standard_streams") == 0) {
        start_thread(lock_standard_streams, NULL);
    } else if (strcmp(name, "full_pipe") == 0) {
        fputs("never read", fdopen(create_full_pipe(), "w"));
    } else if (strcmp(name, "full_stderr") == 0) {
        dup2(create_full_pipe(), STDERR_FILENO);
    } else if (strcmp(name, "closed_pipe") == 0) {
        close(pipe_fds[0]);
        fputs("never read", fdopen(pipe_fds[1], "w"));
    } else if (strcmp(name, "crashed_thread") == 0) {
        signal(SIGSEGV, block_forever);
        start_thread(send_unreadable_buffer, NULL);
    } else if (strcmp(name, "shared_lock") == 0) {
        start_thread(call_iprobe, NULL);
    } else {
        CHECK_STR(name, "none");
    }
}

int main(int argc, char **argv) {
    int provided, rank;
    CHECK_EQ(argc, 3);
    sem_init(&is_blocker_ready, 0, 0);
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0) {
        printf("buffered output");
        create_blocker(argv[1]);
        if (strcmp(argv[2], "abort") == 0) MPI_Abort(MPI_COMM_WORLD, ABORT_STATUS);
        if (strcmp(argv[2], "error") == 0) MPI_Send(&rank, -1, MPI_INT, 1, 0, MPI_COMM_WORLD);
        signal(SIGSEGV, abort_from_handler);
        send_unreadable_buffer(NULL);
    }
    for (;;) pause();
}
