/* The Wait, Test and Request_get_status families, null and inactive requests, and status fields. */
#include "world.h"

enum { COUNT = 4 };
static MPI_Request requests[COUNT];
static MPI_Status statuses[COUNT];
static int values[COUNT];

static void post_receives(void) {
    for (int tag = 0; tag < COUNT; tag++) MPI_Irecv(&values[tag], 1, MPI_INT, 0, tag, MPI_COMM_SELF, &requests[tag]);
}

/* Synchronous, so that the receive has completed when this returns. */
static void complete_receive(int tag) { MPI_Ssend(&tag, 1, MPI_INT, 0, tag, MPI_COMM_SELF); }

static void check_empty_status(const MPI_Status *status) {
    CHECK_EQ(status->MPI_SOURCE, MPI_ANY_SOURCE);
    CHECK_EQ(status->MPI_TAG, MPI_ANY_TAG);
    CHECK_EQ(status->MPI_ERROR, MPI_SUCCESS);
    CHECK_EQ(get_count(status, MPI_INT), 0);
    CHECK(!is_cancelled(status));
}

static void test_completion_functions(void) {
    int flag, index, count, indices[COUNT];
    post_receives();
    MPI_Testany(COUNT, requests, &index, &flag, statuses);
    CHECK(!flag && index == MPI_UNDEFINED);
    MPI_Testsome(COUNT, requests, &count, indices, statuses);
    CHECK_EQ(count, 0);
    complete_receive(2);
    MPI_Request_get_status(requests[2], &flag, statuses);
    CHECK(flag && statuses[0].MPI_TAG == 2);
    MPI_Request_get_status_any(COUNT, requests, &index, &flag, statuses);
    CHECK(flag && index == 2);
    MPI_Request_get_status_all(COUNT, requests, &flag, statuses);
    CHECK(!flag);
    MPI_Testall(COUNT, requests, &flag, statuses);
    CHECK(!flag && requests[2] != MPI_REQUEST_NULL);
    MPI_Waitany(COUNT, requests, &index, statuses);
    CHECK(index == 2 && requests[2] == MPI_REQUEST_NULL && values[2] == 2);
    complete_receive(3);
    complete_receive(1);
    MPI_Request_get_status_some(COUNT, requests, &count, indices, statuses);
    CHECK(count == 2 && requests[1] != MPI_REQUEST_NULL);
    MPI_Waitsome(COUNT, requests, &count, indices, statuses);
    CHECK(count == 2 && indices[0] == 1 && indices[1] == 3 && statuses[1].MPI_TAG == 3);
    complete_receive(0);
    MPI_Testall(COUNT, requests, &flag, statuses);
    CHECK(flag && statuses[0].MPI_TAG == 0);
    check_empty_status(&statuses[1]);
    MPI_Waitany(COUNT, requests, &index, statuses);
    CHECK_EQ(index, MPI_UNDEFINED);
    check_empty_status(statuses);
    MPI_Waitsome(COUNT, requests, &count, indices, MPI_STATUSES_IGNORE);
    CHECK_EQ(count, MPI_UNDEFINED);
    CHECK_OK(MPI_Waitall(0, NULL, NULL));
}

static void test_inactive_and_proc_null_requests(void) {
    MPI_Send_init(values, 1, MPI_INT, 0, 0, MPI_COMM_SELF, &requests[0]);
    MPI_Recv_init(values, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_SELF, &requests[1]);
    MPI_Ssend_init(values, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_SELF, &requests[2]);
    MPI_Wait(&requests[0], statuses);
    check_empty_status(statuses);
    for (int round = 0; round < 2; round++) {
        MPI_Startall(2, &requests[1]);
        MPI_Wait(&requests[2], MPI_STATUS_IGNORE);
        MPI_Waitall(3, requests, statuses);
        CHECK(statuses[1].MPI_SOURCE == MPI_PROC_NULL && statuses[1].MPI_TAG == MPI_ANY_TAG);
    }
    for (int index = 0; index < 3; index++) CHECK_OK(MPI_Request_free(&requests[index]));
}

static void test_error_in_status(void) {
    int send_buffer[2] = {7, 8};
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    post_receives();
    for (int tag = 0; tag < COUNT; tag++) MPI_Ssend(send_buffer, tag == 1 ? 2 : 1, MPI_INT, 0, tag, MPI_COMM_SELF);
    for (int index = 0; index < COUNT; index++) statuses[index].MPI_ERROR = -5;
    CHECK_ERROR(MPI_Waitall(COUNT, requests, statuses), MPI_ERR_IN_STATUS);
    for (int index = 0; index < COUNT; index++)
        CHECK_ERROR(statuses[index].MPI_ERROR, index == 1 ? MPI_ERR_TRUNCATE : MPI_SUCCESS);
}

static void test_waitsome_fairness(void) {
    int count, indices[2];
    MPI_Irecv(values, 1, MPI_INT, 0, 0, MPI_COMM_SELF, &requests[0]);
    MPI_Send(&count, 0, MPI_INT, 0, 0, MPI_COMM_SELF);
    MPI_Isend(values, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_SELF, &requests[1]);
    MPI_Waitsome(2, requests, &count, indices, MPI_STATUSES_IGNORE);
    CHECK_EQ(count, 2);
}

static void test_status_fields(void) {
    int source, tag, error;
    MPI_Status_set_source(statuses, 3);
    MPI_Status_set_tag(statuses, 4);
    MPI_Status_set_error(statuses, MPI_ERR_TAG);
    MPI_Status_set_elements(statuses, MPI_INT, 9);
    MPI_Status_set_cancelled(statuses, 1);
    MPI_Status_get_source(statuses, &source);
    MPI_Status_get_tag(statuses, &tag);
    MPI_Status_get_error(statuses, &error);
    CHECK(source == 3 && tag == 4 && error == MPI_ERR_TAG && is_cancelled(statuses));
    CHECK_EQ(get_count(statuses, MPI_INT), 9);
}

static int query_count, free_count, cancel_count;
static int query_request(void *state, MPI_Status *status) {
    status->MPI_TAG = *(int *)state;
    return query_count++, MPI_Status_set_elements(status, MPI_INT, 5);
}
static int free_request(void *state) { return (void)state, free_count++, MPI_SUCCESS; }
static int cancel_request(void *state, int complete) { return (void)state, cancel_count += 1 + complete, MPI_SUCCESS; }

static void test_generalized_requests(void) {
    int tag = 11, flag;
    MPI_Grequest_start(query_request, free_request, cancel_request, &tag, requests);
    MPI_Test(requests, &flag, statuses);
    MPI_Cancel(requests);
    CHECK(!flag && cancel_count == 1 && query_count == 0);
    MPI_Grequest_complete(requests[0]);
    MPI_Wait(requests, statuses);
    CHECK(query_count == 1 && free_count == 1 && statuses[0].MPI_TAG == 11 && get_count(statuses, MPI_INT) == 5);

    MPI_Grequest_start(query_request, free_request, cancel_request, &tag, requests);
    requests[1] = requests[0];
    MPI_Request_free(requests);
    CHECK_EQ(free_count, 1);
    MPI_Grequest_complete(requests[1]);
    CHECK(query_count == 1 && free_count == 2);
}

int main(void) {
    init_mpi(MPI_THREAD_SINGLE);
    test_completion_functions();
    test_inactive_and_proc_null_requests();
    test_generalized_requests();
    test_error_in_status();
    test_waitsome_fairness();
    test_status_fields();
    return MPI_Finalize();
}
