/* Error handler selection, error strings, and user-defined error classes and codes. */
#include "check.h"

static MPI_Comm handler_comm;
static int handler_call_count, last_code;

static void record_error(MPI_Comm *comm, int *code, ...) {
    handler_comm = *comm;
    last_code = *code;
    handler_call_count++;
}

static void clear_error(MPI_Comm *comm, int *code, ...) {
    handler_comm = *comm;
    *code = MPI_SUCCESS;
}

static void fail_on_file_error(MPI_File *file, int *code, ...) { FAIL("file %p raised error %d", (void *)file, *code); }
static void fail_on_window_error(MPI_Win *win, int *code, ...) {
    FAIL("window %p raised error %d", (void *)win, *code);
}

static const char *get_error_string(int code) {
    static char string[MPI_MAX_ERROR_STRING];
    int length;
    CHECK_OK(MPI_Error_string(code, string, &length));
    CHECK_EQ(length, strlen(string));
    return string;
}

static void test_handler_selection(void) {
    MPI_Errhandler handler, copy;
    MPI_Comm child, stale, null_comm;
    int size;
    MPI_Comm_create_errhandler(record_error, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    MPI_Comm_get_errhandler(MPI_COMM_WORLD, &copy);
    CHECK(copy == handler);
    MPI_Errhandler_free(&copy);
    MPI_Comm_dup(MPI_COMM_WORLD, &child);

    CHECK_ERROR(MPI_Comm_split(child, -7, 0, &null_comm), MPI_ERR_ARG);
    CHECK(handler_comm == child && handler_call_count == 1);
    CHECK(strstr(get_error_string(last_code), "MPI_Comm_split: color is -7"));
    CHECK_OK(MPI_Comm_call_errhandler(child, MPI_ERR_TAG));
    CHECK_EQ(last_code, MPI_ERR_TAG);

    /* An error with no valid object uses MPI_COMM_SELF's handler, unless only MPI_COMM_WORLD's has been set. */
    stale = child;
    MPI_Comm_free(&child);
    CHECK_ERROR(MPI_Comm_size(stale, &size), MPI_ERR_COMM);
    CHECK(handler_comm == MPI_COMM_WORLD);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
    copy = handler;
    MPI_Errhandler_free(&handler);
    CHECK_ERROR(MPI_Comm_size(MPI_COMM_NULL, &size), MPI_ERR_COMM);
    CHECK(handler_comm == MPI_COMM_SELF);
    CHECK_ERROR(MPI_Errhandler_free(&copy), MPI_ERR_ERRHANDLER);

    MPI_File_create_errhandler(fail_on_file_error, &handler);
    CHECK_ERROR(MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler), MPI_ERR_ARG);
    MPI_Errhandler_free(&handler);
    MPI_Win_create_errhandler(fail_on_window_error, &handler);
    CHECK_ERROR(MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler), MPI_ERR_ARG);
    MPI_Errhandler_free(&handler);
}

static void test_handler_modifies_code(void) {
    MPI_Errhandler handler;
    MPI_Comm comm;
    MPI_Comm_dup(MPI_COMM_SELF, &comm);
    MPI_Comm_create_errhandler(clear_error, &handler);
    MPI_Comm_set_errhandler(comm, handler);
    CHECK_OK(MPI_Comm_size(comm, NULL));
    CHECK(handler_comm == comm);
    MPI_Errhandler_free(&handler);
    MPI_Comm_free(&comm);
}

static void test_evicted_code_class(void) {
    int size, first = MPI_Comm_size(MPI_COMM_NULL, &size);
    MPI_Comm null_comm;
    for (int color = -1000; color < -100; color++) {
        int code = MPI_Comm_split(MPI_COMM_WORLD, color, 0, &null_comm);
        CHECK(code > MPI_SUCCESS && code <= MPI_ERR_LASTCODE);
        CHECK_ERROR(code, MPI_ERR_ARG);
    }
    CHECK_ERROR(first, MPI_ERR_COMM);
    CHECK(strstr(get_error_string(first), "invalid communicator"));
}

static void test_user_defined_codes(void) {
    int class, code, found, *last_used;
    MPI_Add_error_class(&class);
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_LASTUSEDCODE, &last_used, &found);
    CHECK(class > MPI_ERR_LASTCODE && *last_used == class);
    MPI_Add_error_code(class, &code);
    CHECK_ERROR(code, class);
    CHECK_STR(get_error_string(code), "");
    MPI_Add_error_string(code, "user-defined error");
    CHECK_STR(get_error_string(code), "user-defined error");
    CHECK_ERROR(MPI_Add_error_string(MPI_ERR_TAG, "replacement"), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Remove_error_class(class), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Remove_error_code(code), MPI_ERR_ARG);
    CHECK_OK(MPI_Remove_error_string(code));
    CHECK_OK(MPI_Remove_error_code(code));
    CHECK_OK(MPI_Remove_error_class(class));
    CHECK_ERROR(MPI_Error_class(code, &class), MPI_ERR_ARG);
}

int main(void) {
    MPI_Init(NULL, NULL);
    test_handler_selection();
    test_handler_modifies_code();
    test_evicted_code_class();
    test_user_defined_codes();
    MPI_Finalize();
}
