/* Rank 0 repeats one kind of call that completes without waiting, until rank 1 reports through a shared file mapping
 * that an operation which needs progress on rank 0 has completed. Covers every combination of call and operation. */
#include "check.h"
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

enum { LARGE_COUNT = 1 << 18, QUEUED_SEND_COUNT = 64, QUEUED_COUNT = LARGE_COUNT / QUEUED_SEND_COUNT };
enum { ACCUMULATE, RENDEZVOUS_RECV, QUEUED_SENDS, IALLREDUCE, OPERATION_COUNT };

static int one = 1, result, flag, send_buffer[LARGE_COUNT], recv_buffer[LARGE_COUNT];
static MPI_Comm pair_comm;
static MPI_Win world_win, self_win;
static MPI_File file;
static MPI_Request request, completed_request, partitioned_recv;

static void poll_rget(void) {
    MPI_Rget(&result, 1, MPI_INT, 0, 0, 1, MPI_INT, world_win, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}
static void poll_rget_accumulate(void) {
    MPI_Rget_accumulate(NULL, 0, MPI_INT, &result, 1, MPI_INT, 0, 0, 1, MPI_INT, MPI_NO_OP, world_win, &request);
    MPI_Test(&request, &flag, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}
static void poll_get(void) { MPI_Get(&result, 1, MPI_INT, 0, 0, 1, MPI_INT, world_win); }
static void poll_fetch_and_op(void) { MPI_Fetch_and_op(NULL, &result, MPI_INT, 0, 0, MPI_NO_OP, world_win); }
static void poll_win_sync(void) { MPI_Win_sync(world_win); }
static void poll_flush_proc_null(void) { MPI_Win_flush(MPI_PROC_NULL, world_win); }
static void poll_lock(void) { MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, self_win), MPI_Win_unlock(0, self_win); }
static void poll_wait_null(void) { MPI_Wait(&(MPI_Request){MPI_REQUEST_NULL}, MPI_STATUS_IGNORE); }
static void poll_testall_null(void) { MPI_Testall(1, &(MPI_Request){MPI_REQUEST_NULL}, &flag, &(MPI_Status){0}); }
static void poll_get_status(void) { MPI_Request_get_status(completed_request, &flag, MPI_STATUS_IGNORE); }
static void poll_iprobe_match(void) { MPI_Iprobe(0, 1, MPI_COMM_SELF, &flag, MPI_STATUS_IGNORE); }
static void poll_iprobe_proc_null(void) { MPI_Iprobe(MPI_PROC_NULL, 0, MPI_COMM_WORLD, &flag, MPI_STATUS_IGNORE); }
static void poll_send_proc_null(void) { MPI_Send(&one, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD); }
static void poll_self_send(void) {
    MPI_Sendrecv(&one, 1, MPI_INT, 0, 2, &result, 1, MPI_INT, 0, 2, MPI_COMM_SELF, MPI_STATUS_IGNORE);
}
static void poll_self_allreduce(void) { MPI_Allreduce(&one, &result, 1, MPI_INT, MPI_SUM, MPI_COMM_SELF); }
static void poll_shared_pointer(void) { MPI_File_get_position_shared(file, &(MPI_Offset){0}); }
static void poll_parrived(void) { MPI_Parrived(partitioned_recv, 0, &flag); }
static void poll_comm_rank(void) { MPI_Comm_rank(MPI_COMM_WORLD, &result); }

static void (*const POLL_FUNCTIONS[])(void) = {
    poll_rget,           poll_rget_accumulate, poll_get,
    poll_fetch_and_op,   poll_win_sync,        poll_flush_proc_null,
    poll_lock,           poll_wait_null,       poll_testall_null,
    poll_get_status,     poll_iprobe_match,    poll_iprobe_proc_null,
    poll_send_proc_null, poll_self_send,       poll_self_allreduce,
    poll_shared_pointer, poll_parrived,        poll_comm_rank,
};

/* Starts `operation` on rank 0. Returns the number of requests. */
static int start_operation(int operation, MPI_Request *requests) {
    switch (operation) {
    case RENDEZVOUS_RECV: MPI_Irecv(recv_buffer, LARGE_COUNT, MPI_INT, 1, 0, MPI_COMM_WORLD, requests); return 1;
    case QUEUED_SENDS:
        for (int i = 0; i < QUEUED_SEND_COUNT; i++)
            MPI_Isend(&send_buffer[i * QUEUED_COUNT], QUEUED_COUNT, MPI_INT, 1, 0, MPI_COMM_WORLD, &requests[i]);
        return QUEUED_SEND_COUNT;
    case IALLREDUCE:
        MPI_Iallreduce(send_buffer, recv_buffer, LARGE_COUNT, MPI_INT, MPI_MAX, pair_comm, requests);
        return 1;
    default: return 0;
    }
}

/* Completes the matching part of `operation` on rank 1. */
static void complete_operation(int operation) {
    switch (operation) {
    case ACCUMULATE:
        MPI_Accumulate(&one, 1, MPI_INT, 0, 0, 1, MPI_INT, MPI_SUM, world_win);
        MPI_Win_flush(0, world_win);
        break;
    case RENDEZVOUS_RECV: MPI_Ssend(send_buffer, LARGE_COUNT, MPI_INT, 0, 0, MPI_COMM_WORLD); break;
    case QUEUED_SENDS:
        for (int i = 0; i < QUEUED_SEND_COUNT; i++)
            MPI_Recv(&recv_buffer[i * QUEUED_COUNT], QUEUED_COUNT, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        break;
    default:
        MPI_Iallreduce(send_buffer, recv_buffer, LARGE_COUNT, MPI_INT, MPI_MAX, pair_comm, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
}

int main(void) {
    const int function_count = sizeof POLL_FUNCTIONS / sizeof *POLL_FUNCTIONS;
    static int counter;
    int rank, *self_base, partition, fd = open("steps", O_RDWR | O_CREAT, 0600);
    char file_name[16];
    MPI_Request partitioned_send, requests[QUEUED_SEND_COUNT];
    MPI_Status statuses[QUEUED_SEND_COUNT];
    CHECK(fd >= 0 && ftruncate(fd, 4096) == 0);
    struct {
        atomic_int started, completed;
    } *steps = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    CHECK(steps != MAP_FAILED);
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split(MPI_COMM_WORLD, rank / 2, 0, &pair_comm);
    MPI_Win_create(&counter, sizeof counter, sizeof counter, MPI_INFO_NULL, MPI_COMM_WORLD, &world_win);
    MPI_Win_allocate(sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_SELF, &self_base, &self_win);
    MPI_Win_lock_all(0, world_win);
    snprintf(file_name, sizeof file_name, "file%d", rank);
    CHECK_OK(MPI_File_open(MPI_COMM_SELF, file_name, MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file));
    MPI_Isend(&one, 1, MPI_INT, 0, 1, MPI_COMM_SELF, &completed_request);
    MPI_Psend_init(&one, 1, 1, MPI_INT, 0, 3, MPI_COMM_SELF, MPI_INFO_NULL, &partitioned_send);
    MPI_Precv_init(&partition, 1, 1, MPI_INT, 0, 3, MPI_COMM_SELF, MPI_INFO_NULL, &partitioned_recv);
    MPI_Start(&partitioned_recv), MPI_Start(&partitioned_send), MPI_Pready(0, partitioned_send);
    MPI_Wait(&partitioned_send, MPI_STATUS_IGNORE);

    for (int step = 1; step <= function_count * OPERATION_COUNT && rank < 2; step++) {
        const int operation = (step - 1) % OPERATION_COUNT;
        send_buffer[LARGE_COUNT - 1] = step;
        if (rank == 0) {
            const int request_count = start_operation(operation, requests);
            void (*poll_once)(void) = POLL_FUNCTIONS[(step - 1) / OPERATION_COUNT];
            /* A blocked signal must not stop progress. */
            sigset_t signals;
            sigemptyset(&signals);
            sigaddset(&signals, SIGPIPE);
            sigprocmask(SIG_SETMASK, &signals, NULL);
            steps->started = step;
            while (steps->completed != step) poll_once();
            MPI_Waitall(request_count, requests, statuses);
        } else {
            while (steps->started != step) MPI_Iprobe(0, 9, MPI_COMM_WORLD, &flag, MPI_STATUS_IGNORE), sched_yield();
            complete_operation(operation);
            steps->completed = step;
        }
        if (operation == IALLREDUCE || operation == (rank == 0 ? RENDEZVOUS_RECV : QUEUED_SENDS))
            CHECK_EQ(recv_buffer[LARGE_COUNT - 1], step);
    }

    MPI_Recv(&result, 1, MPI_INT, 0, 1, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    MPI_Wait(&completed_request, MPI_STATUS_IGNORE), MPI_Wait(&partitioned_recv, MPI_STATUS_IGNORE);
    MPI_Request_free(&partitioned_send), MPI_Request_free(&partitioned_recv);
    MPI_File_close(&file), MPI_Comm_free(&pair_comm);
    MPI_Win_unlock_all(world_win), MPI_Win_free(&world_win), MPI_Win_free(&self_win);
    CHECK_EQ(counter, rank == 0 ? function_count : 0);
    return MPI_Finalize();
}
