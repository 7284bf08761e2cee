/* An event invokes a callback with a sufficient safety level, and is counted as dropped if there is none. */
#include "check.h"

static int elements[3], callback_count, free_count;
static MPI_Count dropped_count, timestamp;

static void record_event(MPI_T_event_instance event, MPI_T_event_registration registration, MPI_T_cb_safety safety,
                         void *data) {
    int first, source;
    CHECK(registration && safety == MPI_T_CB_REQUIRE_THREAD_SAFE && data == elements);
    CHECK_OK(MPI_T_event_copy(event, elements));
    MPI_T_event_read(event, 0, &first);
    CHECK_EQ(first, elements[0]);
    CHECK_EQ(MPI_T_event_read(event, 3, &first), MPI_T_ERR_INVALID_INDEX);
    MPI_T_event_get_source(event, &source);
    CHECK_EQ(source, 0);
    MPI_T_event_get_timestamp(event, &timestamp);
    callback_count++;
}

static void count_dropped_events(MPI_Count count, MPI_T_event_registration registration, int source,
                                 MPI_T_cb_safety safety, void *data) {
    (void)registration, (void)source, (void)safety, (void)data;
    dropped_count += count;
}

static void count_free(MPI_T_event_registration registration, MPI_T_cb_safety safety, void *counter) {
    (void)registration, (void)safety;
    ++*(int *)counter;
}

static MPI_T_event_registration register_event(const char *name, MPI_T_cb_safety safety) {
    MPI_T_event_registration registration;
    int index;
    CHECK_OK(MPI_T_event_get_index(name, &index));
    CHECK_OK(MPI_T_event_handle_alloc(index, NULL, MPI_INFO_NULL, &registration));
    CHECK_OK(MPI_T_event_register_callback(registration, safety, MPI_INFO_NULL, elements, record_event));
    return registration;
}

static void test_event_metadata(void) {
    MPI_Datatype types[3];
    MPI_Aint displacements[3];
    MPI_T_enum names;
    MPI_Count ticks;
    char name[32];
    int index, count = 3, size = sizeof name, value;
    MPI_T_event_get_index("communicator_created", &index);
    MPI_T_event_get_info(index, NULL, NULL, NULL, types, displacements, &count, &names, NULL, NULL, NULL, NULL);
    CHECK(count == 3 && types[2] == MPI_INT && displacements[2] == 2 * sizeof(int));
    MPI_T_enum_get_info(names, &count, NULL, NULL);
    MPI_T_enum_get_item(names, count - 1, &value, name, &size);
    CHECK_STR(name, "size");
    MPI_T_source_get_num(&count);
    MPI_T_source_get_info(0, NULL, NULL, NULL, NULL, NULL, &ticks, NULL, NULL);
    CHECK(count == 1 && ticks == 1000000000);
}

static void test_event_hints(MPI_T_event_registration registration) {
    MPI_Info info;
    CHECK_OK(MPI_T_event_handle_get_info(registration, &info));
    CHECK_OK(MPI_T_event_callback_set_info(registration, MPI_T_CB_REQUIRE_NONE, info));
    MPI_Info_free(&info);
    CHECK_OK(MPI_T_event_callback_get_info(registration, MPI_T_CB_REQUIRE_NONE, &info));
    CHECK_OK(MPI_T_event_handle_set_info(registration, info));
    MPI_Info_free(&info);
}

int main(void) {
    MPI_Comm comm;
    MPI_Count before, after;
    int level;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &level);
    MPI_T_init_thread(MPI_THREAD_MULTIPLE, &level);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    test_event_metadata();
    MPI_T_event_registration created = register_event("communicator_created", MPI_T_CB_REQUIRE_THREAD_SAFE);
    MPI_T_event_registration raised = register_event("error_raised", MPI_T_CB_REQUIRE_ASYNC_SIGNAL_SAFE);
    MPI_T_event_registration freed = register_event("communicator_freed", MPI_T_CB_REQUIRE_NONE);
    MPI_T_event_set_dropped_handler(freed, count_dropped_events);
    test_event_hints(freed);

    MPI_T_source_get_timestamp(0, &before);
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_T_source_get_timestamp(0, &after);
    CHECK(callback_count == 1 && MPI_Comm_fromint(elements[0]) == comm && elements[2] == 2 && before <= timestamp &&
          timestamp <= after);
    int code = MPI_Comm_size(comm, NULL);
    CHECK(callback_count == 2 && elements[0] == code && elements[1] == MPI_ERR_ARG);
    MPI_Comm_free(&comm);
    CHECK_EQ(callback_count, 2);

    MPI_T_event_handle_free(freed, &free_count, count_free);
    MPI_T_event_handle_free(raised, &free_count, count_free);
    MPI_T_event_handle_free(created, NULL, NULL);
    CHECK(dropped_count == 1 && free_count == 2);
    CHECK_EQ(MPI_T_event_handle_free(created, NULL, NULL), MPI_T_ERR_INVALID_HANDLE);
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_free(&comm);
    CHECK_EQ(callback_count, 2);
    MPI_T_finalize();
    MPI_Finalize();
}
