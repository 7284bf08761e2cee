/* Library, ABI and hardware inquiries, and conversions between handles and integers. */
#include "check.h"
#include <unistd.h>

static void test_handle_conversions(void) {
    MPI_Comm comm;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    CHECK(MPI_Comm_fromint(MPI_Comm_toint(comm)) == comm);
    CHECK(MPI_Errhandler_fromint(MPI_Errhandler_toint(MPI_ERRORS_ABORT)) == MPI_ERRORS_ABORT);
    CHECK(MPI_File_fromint(MPI_File_toint(MPI_FILE_NULL)) == MPI_FILE_NULL);
    CHECK(MPI_Group_fromint(MPI_Group_toint(MPI_GROUP_EMPTY)) == MPI_GROUP_EMPTY);
    CHECK(MPI_Info_fromint(MPI_Info_toint(MPI_INFO_ENV)) == MPI_INFO_ENV);
    CHECK(MPI_Message_fromint(MPI_Message_toint(MPI_MESSAGE_NO_PROC)) == MPI_MESSAGE_NO_PROC);
    CHECK(MPI_Op_fromint(MPI_Op_toint(MPI_SUM)) == MPI_SUM);
    CHECK(MPI_Request_fromint(MPI_Request_toint(MPI_REQUEST_NULL)) == MPI_REQUEST_NULL);
    CHECK(MPI_Session_fromint(MPI_Session_toint(MPI_SESSION_NULL)) == MPI_SESSION_NULL);
    CHECK(MPI_Type_fromint(MPI_Type_toint(MPI_DOUBLE_INT)) == MPI_DOUBLE_INT);
    CHECK(MPI_Win_fromint(MPI_Win_toint(MPI_WIN_NULL)) == MPI_WIN_NULL);
    MPI_Comm_free(&comm);
}

static void check_info_and_free(MPI_Info *info, const char *key, const char *expected) {
    char value[16] = "";
    int size = sizeof value, found;
    MPI_Info_get_string(*info, key, &size, value, &found);
    CHECK_STR(value, expected);
    MPI_Info_free(info);
}

static void test_abi_inquiries(void) {
    MPI_Info info;
    int major, minor, true_value = -1, false_value = 0, is_set;
    MPI_Abi_get_version(&major, &minor);
#ifdef MPI_ABI_VERSION
    CHECK(major == MPI_ABI_VERSION && minor == MPI_ABI_SUBVERSION);
#else
    CHECK(major == -1 && minor == -1);
#endif
    MPI_Abi_get_info(&info);
    check_info_and_free(&info, "mpi_count_size", "8");

    MPI_Abi_get_fortran_info(&info);
    CHECK(info == MPI_INFO_NULL);
    MPI_Info_create(&info);
    MPI_Info_set(info, "mpi_integer_size", "4");
    CHECK_OK(MPI_Abi_set_fortran_info(info));
    CHECK_ERROR(MPI_Abi_set_fortran_info(info), MPI_ERR_ABI);
    MPI_Info_free(&info);
    MPI_Abi_get_fortran_info(&info);
    check_info_and_free(&info, "mpi_integer_size", "4");

    CHECK_OK(MPI_Abi_set_fortran_booleans(sizeof true_value, &true_value, &false_value));
    true_value = false_value = 7;
    MPI_Abi_get_fortran_booleans(sizeof true_value, &true_value, &false_value, &is_set);
    CHECK(is_set && true_value == -1 && false_value == 0);
    MPI_Abi_get_fortran_booleans(1, &true_value, &false_value, &is_set);
    CHECK(!is_set);
}

int main(void) {
    char text[MPI_MAX_LIBRARY_VERSION_STRING], host[256];
    int length, version, subversion;
    MPI_Info hardware;
    MPI_Get_version(&version, &subversion);
    CHECK(version == MPI_VERSION && subversion == MPI_SUBVERSION);
    MPI_Get_library_version(text, &length);
    CHECK(!strncmp(text, "Ferry ", 6) && length == (int)strlen(text));

    MPI_Init(NULL, NULL);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    double start = MPI_Wtime();
    MPI_Get_processor_name(text, &length);
    gethostname(host, sizeof host);
    CHECK_STR(text, host);
    MPI_Get_hw_resource_info(&hardware);
    check_info_and_free(&hardware, "hwloc://Machine", "true");
    CHECK_OK(MPI_Pcontrol(1, "further", 2.0));
    test_handle_conversions();
    test_abi_inquiries();
    CHECK(MPI_Wtime() >= start && MPI_Wtick() > 0);
    MPI_Finalize();
}
