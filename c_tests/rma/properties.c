/* Attributes, names, hints, groups and error handlers of windows, and the errors of one-sided calls. */
#include "check.h"

static int deletion_count, last_error_class;

static int count_deletion(MPI_Win win, int key, void *value, void *state) {
    (void)win, (void)key, (void)value, (void)state;
    deletion_count++;
    return MPI_SUCCESS;
}

static void record_error(MPI_Win *win, int *code, ...) {
    (void)win;
    MPI_Error_class(*code, &last_error_class);
}

static void check_hint(MPI_Win win, const char *key, const char *expected) {
    MPI_Info info;
    char value[64];
    int length = sizeof value, found;
    MPI_Win_get_info(win, &info);
    MPI_Info_get_string(info, key, &length, value, &found);
    CHECK_STR(found ? value : "absent", expected);
    MPI_Info_free(&info);
}

static void test_properties(MPI_Win win, void *base) {
    int found, key, *number, comparison, length;
    void *pointer;
    MPI_Aint *size;
    MPI_Win_get_attr(win, MPI_WIN_BASE, &pointer, &found);
    CHECK(found && pointer == base);
    MPI_Win_get_attr(win, MPI_WIN_SIZE, &size, &found);
    CHECK(found && *size == 16);
    const int expected_attributes[3][2] = {
        {MPI_WIN_DISP_UNIT, 4}, {MPI_WIN_CREATE_FLAVOR, MPI_WIN_FLAVOR_CREATE}, {MPI_WIN_MODEL, MPI_WIN_UNIFIED}};
    for (int i = 0; i < 3; i++) {
        MPI_Win_get_attr(win, expected_attributes[i][0], &number, &found);
        CHECK(found && *number == expected_attributes[i][1]);
    }
    MPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, count_deletion, &key, NULL);
    MPI_Win_set_attr(win, key, &key);
    MPI_Win_delete_attr(win, key);
    MPI_Win_get_attr(win, key, &pointer, &found);
    CHECK(!found && deletion_count == 1);
    MPI_Win_set_attr(win, key, &key);
    MPI_Win_free_keyval(&key);

    char name[MPI_MAX_OBJECT_NAME];
    MPI_Win_set_name(win, "halo");
    MPI_Win_get_name(win, name, &length);
    CHECK_STR(name, "halo");

    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "accumulate_ordering", "none");
    MPI_Info_set(info, "no_locks", "invalid");
    MPI_Info_set(info, "unknown_key", "value");
    MPI_Win_set_info(win, info);
    MPI_Info_free(&info);
    check_hint(win, "accumulate_ordering", "none");
    check_hint(win, "no_locks", "false");
    check_hint(win, "unknown_key", "absent");

    MPI_Group group, world;
    MPI_Win_get_group(win, &group);
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_compare(group, world, &comparison);
    CHECK_EQ(comparison, MPI_IDENT);
    MPI_Group_free(&group), MPI_Group_free(&world);

    MPI_Errhandler handler;
    MPI_Win_get_errhandler(win, &handler);
    CHECK_EQ(handler, MPI_ERRORS_ARE_FATAL);
    MPI_Win_create_errhandler(record_error, &handler);
    MPI_Win_set_errhandler(win, handler);
    MPI_Errhandler_free(&handler);
    MPI_Win_call_errhandler(win, MPI_ERR_OTHER);
    CHECK_EQ(last_error_class, MPI_ERR_OTHER);
}

static void test_errors(MPI_Win win) {
    int data[8] = {0};
    CHECK_ERROR(MPI_Put(data, 1, MPI_INT, 0, 0, 1, MPI_INT, win), MPI_ERR_RMA_SYNC);
    CHECK_EQ(last_error_class, MPI_ERR_RMA_SYNC);
    CHECK_ERROR(MPI_Win_unlock(0, win), MPI_ERR_RMA_SYNC);
    CHECK_ERROR(MPI_Win_unlock_all(win), MPI_ERR_RMA_SYNC);
    CHECK_ERROR(MPI_Win_flush(0, win), MPI_ERR_RMA_SYNC);
    CHECK_ERROR(MPI_Win_complete(win), MPI_ERR_RMA_SYNC);
    CHECK_ERROR(MPI_Win_wait(win), MPI_ERR_RMA_SYNC);
    CHECK_ERROR(MPI_Win_lock(-7, 0, 0, win), MPI_ERR_LOCKTYPE);
    CHECK_ERROR(MPI_Win_lock(MPI_LOCK_SHARED, 0, MPI_MODE_NOPUT, win), MPI_ERR_ASSERT);
    CHECK_ERROR(MPI_Win_attach(win, data, 4), MPI_ERR_RMA_FLAVOR);
    CHECK_OK(MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, win));
    CHECK_ERROR(MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, win), MPI_ERR_RMA_SYNC);
    CHECK_ERROR(MPI_Win_fence(0, win), MPI_ERR_RMA_SYNC);
    CHECK_ERROR(MPI_Win_free(&win), MPI_ERR_RMA_SYNC);
    CHECK_ERROR(MPI_Put(data, 1, MPI_INT, 1, 0, 1, MPI_INT, win), MPI_ERR_RMA_SYNC);
    CHECK_ERROR(MPI_Put(data, 1, MPI_INT, 99, 0, 1, MPI_INT, win), MPI_ERR_RANK);
    CHECK_ERROR(MPI_Put(data, 1, MPI_INT, 0, -1, 1, MPI_INT, win), MPI_ERR_DISP);
    CHECK_ERROR(MPI_Put(data, 2, MPI_INT, 0, 3, 2, MPI_INT, win), MPI_ERR_RMA_RANGE);
    CHECK_ERROR(MPI_Get(data, 1, MPI_INT, 0, (MPI_Aint)1 << 62, 1, MPI_INT, win), MPI_ERR_RMA_RANGE);
    CHECK_ERROR(MPI_Put(data, 2, MPI_INT, 0, 0, 1, MPI_INT, win), MPI_ERR_TRUNCATE);
    CHECK_ERROR(MPI_Get(data, -1, MPI_INT, 0, 0, -1, MPI_INT, win), MPI_ERR_COUNT);
    CHECK_ERROR(MPI_Get(NULL, 1, MPI_INT, 0, 0, 1, MPI_INT, win), MPI_ERR_BUFFER);
    CHECK_ERROR(MPI_Accumulate(data, 1, MPI_FLOAT, 0, 0, 1, MPI_FLOAT, MPI_BXOR, win), MPI_ERR_OP);
    CHECK_ERROR(MPI_Accumulate(data, 1, MPI_FLOAT, 0, 0, 1, MPI_INT, MPI_SUM, win), MPI_ERR_TYPE);
    CHECK_ERROR(MPI_Compare_and_swap(data, data + 1, data + 2, MPI_FLOAT, 0, 0, win), MPI_ERR_TYPE);
    CHECK_OK(MPI_Win_unlock(0, win));
}

int main(void) {
    int rank, memory[4];
    void *base;
    MPI_Win win;
    MPI_Comm world = MPI_COMM_WORLD;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(world, &rank);
    /* One rank's invalid argument fails the call on all ranks. */
    MPI_Comm_set_errhandler(world, MPI_ERRORS_RETURN);
    CHECK_ERROR(MPI_Win_create(memory, rank ? -1 : 16, 4, MPI_INFO_NULL, world, &win), MPI_ERR_SIZE);
    CHECK_ERROR(MPI_Win_create(memory, 16, 0, MPI_INFO_NULL, world, &win), MPI_ERR_DISP);
    CHECK_ERROR(MPI_Win_allocate((MPI_Aint)rank << 60, 1, MPI_INFO_NULL, world, &base, &win), MPI_ERR_NO_MEM);
    CHECK_ERROR(MPI_Win_allocate_shared((MPI_Aint)1 << 60, 1, MPI_INFO_NULL, world, &base, &win), MPI_ERR_NO_MEM);
    CHECK_OK(MPI_Win_create(memory, 16, 4, MPI_INFO_NULL, world, &win));
    test_properties(win, memory);
    test_errors(win);
    MPI_Win_free(&win);
    CHECK_EQ(deletion_count, 2);
    return MPI_Finalize();
}
