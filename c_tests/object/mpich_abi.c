/* Functions specific to MPICH's ABI: Fortran conversions and the removed MPI-1 error handler calls. */
#include "check.h"

static int last_code;

static void record_error(MPI_Comm *comm, int *code, ...) {
    CHECK(*comm == MPI_COMM_SELF);
    last_code = *code;
}

static void test_status_conversions(void) {
    MPI_Status status = {.MPI_SOURCE = 3, .MPI_TAG = 4}, converted;
    MPI_Fint array[MPI_F_STATUS_SIZE], second_array[MPI_F_STATUS_SIZE];
    MPI_F08_status f08_status, second_f08_status;
    MPI_Count bytes;
    MPI_Status_set_elements_x(&status, MPI_BYTE, 5000000000);
    MPI_Status_c2f(&status, array);
    CHECK(array[MPI_F_SOURCE] == 3 && array[MPI_F_TAG] == 4);
    MPI_Status_f2f08(array, &f08_status);
    MPI_Status_f082c(&f08_status, &converted);
    MPI_Status_c2f08(&converted, &second_f08_status);
    MPI_Status_f082f(&second_f08_status, second_array);
    MPI_Status_f2c(second_array, &status);
    MPI_Get_elements_x(&status, MPI_BYTE, &bytes);
    CHECK(second_f08_status.MPI_TAG == 4 && bytes == 5000000000);
    CHECK_ERROR(MPI_Status_c2f(MPI_STATUS_IGNORE, array), MPI_ERR_ARG);
    CHECK_ERROR(last_code, MPI_ERR_ARG);
}

int main(void) {
    MPI_Errhandler handler, copy;
    MPI_Init(NULL, NULL);
    MPI_Errhandler_create(record_error, &handler);
    MPI_Errhandler_set(MPI_COMM_SELF, handler);
    MPI_Errhandler_get(MPI_COMM_SELF, &copy);
    CHECK(MPI_Errhandler_f2c(MPI_Errhandler_c2f(copy)) == handler);
    MPI_Errhandler_free(&copy);
    MPI_Errhandler_free(&handler);
    test_status_conversions();

    CHECK(MPI_Comm_f2c(MPI_Comm_c2f(MPI_COMM_SELF)) == MPI_COMM_SELF);
    CHECK(MPI_File_f2c(MPI_File_c2f(MPI_FILE_NULL)) == MPI_FILE_NULL);
    CHECK(MPI_Group_f2c(MPI_Group_c2f(MPI_GROUP_EMPTY)) == MPI_GROUP_EMPTY);
    CHECK(MPI_Info_f2c(MPI_Info_c2f(MPI_INFO_ENV)) == MPI_INFO_ENV);
    CHECK(MPI_Message_f2c(MPI_Message_c2f(MPI_MESSAGE_NO_PROC)) == MPI_MESSAGE_NO_PROC);
    CHECK(MPI_Op_f2c(MPI_Op_c2f(MPI_SUM)) == MPI_SUM);
    CHECK(MPI_Request_f2c(MPI_Request_c2f(MPI_REQUEST_NULL)) == MPI_REQUEST_NULL);
    CHECK(MPI_Session_f2c(MPI_Session_c2f(MPI_SESSION_NULL)) == MPI_SESSION_NULL);
    CHECK(MPI_Type_f2c(MPI_Type_c2f(MPI_DOUBLE_INT)) == MPI_DOUBLE_INT);
    CHECK(MPI_Win_f2c(MPI_Win_c2f(MPI_WIN_NULL)) == MPI_WIN_NULL);
    MPI_Finalize();
}
