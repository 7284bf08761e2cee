/* Control variables, performance variables and categories, on 2 ranks. */
#include "check.h"

static MPI_T_pvar_session session;

static void test_categories(void) {
    int count, totals[4] = {0}, expected[4], root, updates, members[256];
    MPI_T_category_get_num(&count);
    for (int i = 0; i < count; i++) {
        char name[64];
        int size = sizeof name, counts[4], found;
        CHECK_OK(MPI_T_category_get_info(i, name, &size, NULL, NULL, &counts[0], &counts[1], &counts[2]));
        MPI_T_category_get_num_events(i, &counts[3]);
        MPI_T_category_get_index(name, &found);
        CHECK_EQ(found, i);
        for (int kind = 0; kind < 4; kind++) totals[kind] += counts[kind];
    }
    MPI_T_cvar_get_num(&expected[0]);
    MPI_T_pvar_get_num(&expected[1]);
    expected[2] = count - 1;
    MPI_T_event_get_num(&expected[3]);
    CHECK(!memcmp(totals, expected, sizeof totals));

    MPI_T_category_get_index("ferry", &root);
    MPI_T_category_get_categories(root, 256, members);
    CHECK(members[0] != root);
    MPI_T_category_get_index("settings", &root);
    members[2] = -1;
    MPI_T_category_get_cvars(root, 2, members);
    CHECK(members[1] == 1 && members[2] == -1);
    MPI_T_category_get_index("objects", &root);
    MPI_T_category_get_pvars(root, 1, members);
    MPI_T_pvar_get_index("communicators", MPI_T_PVAR_CLASS_LEVEL, &count);
    CHECK_EQ(members[0], count);
    MPI_T_category_get_events(root, 1, members);
    CHECK_EQ(members[0], 0);
    CHECK_OK(MPI_T_category_changed(&updates));
}

static MPI_T_cvar_handle alloc_cvar_handle(const char *name) {
    MPI_T_cvar_handle handle;
    MPI_Datatype type;
    int index, count, size = 0;
    CHECK_OK(MPI_T_cvar_get_index(name, &index));
    MPI_T_cvar_get_info(index, NULL, &size, NULL, &type, NULL, NULL, NULL, NULL, NULL);
    CHECK(type == MPI_CHAR && size == (int)strlen(name) + 1);
    CHECK_OK(MPI_T_cvar_handle_alloc(index, NULL, &handle, &count));
    CHECK_EQ(count, 4096);
    return handle;
}

static MPI_T_pvar_handle alloc_pvar_handle(const char *name, int class) {
    MPI_T_pvar_handle handle;
    MPI_Datatype type;
    int index, count;
    CHECK_OK(MPI_T_pvar_get_index(name, class, &index));
    MPI_T_pvar_get_info(index, NULL, NULL, NULL, NULL, &type, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
    CHECK_OK(MPI_T_pvar_handle_alloc(session, index, NULL, &handle, &count));
    CHECK(type == MPI_UNSIGNED_LONG_LONG && count == 1);
    return handle;
}

static unsigned long long read_pvar(MPI_T_pvar_handle handle) {
    unsigned long long value;
    CHECK_OK(MPI_T_pvar_read(session, handle, &value));
    return value;
}

static void exchange_message(int peer) {
    char bytes[100] = "";
    MPI_Sendrecv_replace(bytes, sizeof bytes, MPI_CHAR, peer, 0, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void test_pvars(int peer) {
    MPI_Request request;
    unsigned long long value = 5;
    MPI_T_pvar_session_create(&session);
    MPI_T_pvar_handle posted = alloc_pvar_handle("posted_receives", MPI_T_PVAR_CLASS_LEVEL);
    MPI_T_pvar_handle unexpected = alloc_pvar_handle("unexpected_messages", MPI_T_PVAR_CLASS_LEVEL);
    MPI_T_pvar_handle sent = alloc_pvar_handle("packet_bytes_sent", MPI_T_PVAR_CLASS_AGGREGATE);

    MPI_Irecv(NULL, 0, MPI_INT, 0, 1, MPI_COMM_SELF, &request);
    CHECK_EQ(read_pvar(posted), 1);
    for (int i = 0; i < 2; i++) MPI_Send(NULL, 0, MPI_INT, 0, 1, MPI_COMM_SELF);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Probe(0, 1, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    CHECK(read_pvar(posted) == 0 && read_pvar(unexpected) >= 1);
    MPI_Recv(NULL, 0, MPI_INT, 0, 1, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    CHECK_EQ(MPI_T_pvar_stop(session, posted), MPI_T_ERR_PVAR_NO_STARTSTOP);
    CHECK_EQ(MPI_T_pvar_reset(session, posted), MPI_T_ERR_PVAR_NO_WRITE);

    exchange_message(peer);
    CHECK_EQ(read_pvar(sent), 0);
    CHECK_OK(MPI_T_pvar_start(session, MPI_T_PVAR_ALL_HANDLES));
    exchange_message(peer);
    MPI_T_pvar_stop(session, sent);
    unsigned long long stopped_value = read_pvar(sent);
    exchange_message(peer);
    CHECK(stopped_value >= 100 && read_pvar(sent) == stopped_value);
    MPI_T_pvar_write(session, sent, &value);
    MPI_T_pvar_readreset(session, sent, &stopped_value);
    CHECK(stopped_value == 5 && read_pvar(sent) == 0);

    /* Payload bytes are counted for every protocol. The first message may arrive before the counter starts. */
    static char payload[4000];
    MPI_T_pvar_handle received = alloc_pvar_handle("packet_bytes_received", MPI_T_PVAR_CLASS_AGGREGATE);
    MPI_T_pvar_start(session, MPI_T_PVAR_ALL_HANDLES);
    for (int i = 0; i < 20; i++)
        MPI_Sendrecv_replace(payload, sizeof payload, MPI_CHAR, peer, 0, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    CHECK(read_pvar(sent) >= 20 * sizeof payload && read_pvar(sent) < 22 * sizeof payload);
    CHECK(read_pvar(received) >= 19 * sizeof payload && read_pvar(received) < 22 * sizeof payload);

    MPI_T_pvar_handle_free(session, &posted);
    CHECK(posted == MPI_T_PVAR_HANDLE_NULL);
    MPI_T_pvar_session_free(&session);
    CHECK_EQ(MPI_T_pvar_read(session, sent, &value), MPI_T_ERR_INVALID_SESSION);
}

int main(void) {
    char value[4096];
    int number, rank;
    CHECK_EQ(MPI_T_cvar_get_num(&number), MPI_T_ERR_NOT_INITIALIZED);
    MPI_T_init_thread(MPI_THREAD_SINGLE, &number);
    CHECK_EQ(MPI_T_cvar_get_index("MPIR_CVAR_ANYTHING", &number), MPI_T_ERR_INVALID_NAME);
    test_categories();
    MPI_T_cvar_handle cvar = alloc_cvar_handle("FERRY_ERRORS_RETURN");
    CHECK_EQ(MPI_T_cvar_write(cvar, "invalid"), MPI_T_ERR_INVALID);
    CHECK_OK(MPI_T_cvar_write(cvar, "on"));

    MPI_Init(NULL, NULL);
    CHECK_ERROR(MPI_Comm_rank(MPI_COMM_WORLD, NULL), MPI_ERR_ARG);
    CHECK_EQ(MPI_T_cvar_write(cvar, "0"), MPI_T_ERR_CVAR_SET_NEVER);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    test_pvars(1 - rank);
    MPI_Finalize();

    MPI_T_cvar_read(cvar, value);
    CHECK_STR(value, "1");
    MPI_T_cvar_handle_free(&cvar);
    CHECK_OK(MPI_T_finalize());
    CHECK_EQ(MPI_T_finalize(), MPI_T_ERR_NOT_INITIALIZED);
}
