/* Sessions before, during and after the World Model. */
#include "membership.h"

static int error_count;

static void count_error(MPI_Session *session, int *code, ...) {
    CHECK(session && *code != MPI_SUCCESS);
    error_count++;
}

static MPI_Comm create_world_comm(MPI_Session *session) {
    MPI_Group group;
    MPI_Comm comm;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, session);
    MPI_Group_from_session_pset(*session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "test", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Group_free(&group);
    return comm;
}

static void test_inquiries(MPI_Session session, MPI_Comm comm) {
    char name[MPI_MAX_PSET_NAME_LEN];
    int count, size = sizeof name;
    MPI_Info info;
    MPI_Comm self_comm;
    MPI_Session_get_num_psets(session, MPI_INFO_NULL, &count);
    CHECK_EQ(count, 2);
    MPI_Session_get_nth_pset(session, MPI_INFO_NULL, 0, &size, name);
    CHECK_EQ(size, strlen(name) + 1);
    MPI_Session_get_pset_info(session, name, &info);
    CHECK_EQ(atoi(get_info_value(info, "mpi_size")), get_size(comm));
    MPI_Info_free(&info);
    MPI_Session_get_info(session, &info);
    CHECK_STR(get_info_value(info, "thread_level"), "MPI_THREAD_MULTIPLE");
    MPI_Info_set(info, "mpi_pset_name", "mpi://SELF");
    MPI_Comm_split_type(comm, MPI_COMM_TYPE_RESOURCE_GUIDED, 0, info, &self_comm);
    CHECK_EQ(get_size(self_comm), 1);
    MPI_Comm_free(&self_comm);
    MPI_Info_free(&info);
}

static void test_errhandlers(MPI_Session session) {
    MPI_Errhandler handler, copy;
    MPI_Session invalid_session;
    MPI_Group group;
    MPI_Info info;
    MPI_Session_create_errhandler(count_error, &handler);
    MPI_Session_set_errhandler(session, handler);
    MPI_Session_get_errhandler(session, &copy);
    CHECK(copy == handler);
    CHECK_ERROR(MPI_Group_from_session_pset(session, "mpi://UNKNOWN", &group), MPI_ERR_ARG);
    MPI_Session_call_errhandler(session, MPI_ERR_OTHER);
    MPI_Info_create(&info);
    MPI_Info_set(info, "thread_level", "invalid");
    CHECK_ERROR(MPI_Session_init(info, handler, &invalid_session), MPI_ERR_INFO_VALUE);
    CHECK_EQ(error_count, 3);
    MPI_Info_free(&info);
    MPI_Errhandler_free(&copy);
    MPI_Errhandler_free(&handler);
}

/* The session's buffer serves every communicator derived from it. Frees `comm`. */
static void test_session_buffer(MPI_Session session, MPI_Comm comm) {
    static char buffer[sizeof(int) + MPI_BSEND_OVERHEAD];
    MPI_Comm ring;
    MPI_Request request;
    MPI_Count large_size;
    void *detached;
    int size, actual;
    MPI_Comm_split(comm, 0, -get_rank(comm), &ring);
    int next = (get_rank(ring) + 1) % get_size(ring);
    MPI_Session_attach_buffer(session, buffer, sizeof buffer);
    MPI_Bsend(&next, 1, MPI_INT, next, 0, ring);
    MPI_Recv(&actual, 1, MPI_INT, MPI_ANY_SOURCE, 0, ring, MPI_STATUS_IGNORE);
    CHECK_EQ(actual, get_rank(ring));
    MPI_Session_flush_buffer(session);
    MPI_Session_iflush_buffer(session, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Session_detach_buffer_c(session, &detached, &large_size);
    CHECK(detached == buffer && large_size == sizeof buffer);
    MPI_Session_attach_buffer_c(session, MPI_BUFFER_AUTOMATIC, 0);
    MPI_Session_detach_buffer(session, &detached, &size);
    CHECK(detached == MPI_BUFFER_AUTOMATIC);
    MPI_Comm_free(&ring);
    MPI_Comm_free(&comm);
}

int main(void) {
    MPI_Session first, second;
    int initialized;
    MPI_Comm comm = create_world_comm(&first);
    int rank = get_rank(comm);
    MPI_Initialized(&initialized);
    CHECK(!initialized);
    test_inquiries(first, comm);
    test_errhandlers(first);
    test_session_buffer(first, comm);
    MPI_Session_finalize(&first);
    CHECK(first == MPI_SESSION_NULL);

    /* Ranks need not open the same number of sessions. */
    for (int i = 0; i < rank; i++) {
        MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &first);
        MPI_Session_finalize(&first);
    }

    MPI_Init(NULL, NULL);
    comm = create_world_comm(&second);
    CHECK_EQ(get_rank(MPI_COMM_WORLD), rank);
    MPI_Finalize();
    test_session_buffer(second, comm);
    MPI_Session_finalize(&second);
}
