/* What only Open MPI's headers have, on Ferry. */
#include "check.h"
#include <mpi-ext.h>

static void test_error_codes(void) {
    char text[MPI_MAX_ERROR_STRING];
    int length, size, user_class, actual_class;
    /* Programs for Open MPI compare a code with a class. */
    CHECK_EQ(MPI_Send(NULL, 0, MPI_INT, 77, 0, MPI_COMM_WORLD), MPI_ERR_RANK);
    MPI_Error_string(MPI_ERR_RANK, text, &length);
    CHECK(strstr(text, "MPI_Send") && strstr(text, "77"));
    for (int index = 0; index < 200; index++) {
        MPI_Add_error_class(&user_class);
        MPI_Error_class(user_class, &actual_class);
        CHECK(user_class > MPI_ERR_LASTCODE && actual_class == user_class);
    }
    /* A small integer is a valid handle only in Fortran. */
    CHECK_EQ(MPI_Comm_size(NULL, &size), MPI_ERR_COMM);
    CHECK_EQ(MPI_Type_size((MPI_Datatype)1, &size), MPI_ERR_TYPE);
    CHECK_EQ(MPI_Type_size((MPI_Datatype)(void *)MPI_SUM, &size), MPI_ERR_TYPE);
    MPI_Type_size(MPI_2DOUBLE_COMPLEX, &size);
    CHECK_EQ(size, 32);
}

static void test_fault_tolerance(int rank) {
    int flag = rank ? 3 : 6, result;
    MPI_Group failed;
    MPI_Comm survivors;
    CHECK_OK(MPIX_Comm_agree(MPI_COMM_WORLD, &flag));
    CHECK_EQ(flag, 2);
    CHECK_OK(MPIX_Comm_get_failed(MPI_COMM_WORLD, &failed));
    CHECK_EQ(failed, MPI_GROUP_EMPTY);
    CHECK_OK(MPIX_Comm_shrink(MPI_COMM_WORLD, &survivors));
    MPI_Comm_compare(survivors, MPI_COMM_WORLD, &result);
    CHECK_EQ(result, MPI_CONGRUENT);
    CHECK_EQ(MPIX_Comm_revoke(survivors), MPI_ERR_UNSUPPORTED_OPERATION);
    CHECK_OK(MPIX_Comm_is_revoked(survivors, &flag));
    CHECK_EQ(flag, 0);
    MPI_Comm_free(&survivors);
}

static void test_topology(void) {
    char bound[OMPI_AFFINITY_STRING_MAX], current[OMPI_AFFINITY_STRING_MAX], all[OMPI_AFFINITY_STRING_MAX];
    MPI_Comm cluster;
    int size;
    CHECK_OK(MPI_Comm_split_type(MPI_COMM_WORLD, OMPI_COMM_TYPE_CLUSTER, 0, MPI_INFO_NULL, &cluster));
    MPI_Comm_size(cluster, &size);
    CHECK_EQ(size, 2);
    MPI_Comm_free(&cluster);
    CHECK_OK(OMPI_Affinity_str(OMPI_AFFINITY_RSRC_STRING_FMT, bound, current, all));
    CHECK_STR(current, bound);
    CHECK(strncmp(all, "CPUs 0", 6) == 0);
    CHECK_EQ(MPIX_Query_rocm_support(), 0);
}

/* Every key fits in MPI_MAX_INFO_KEY, which is small in this ABI. */
static void test_hint_keys(void) {
    char key[MPI_MAX_INFO_KEY];
    int key_count, length, is_found;
    MPI_Info hints;
    MPI_Comm_get_info(MPI_COMM_WORLD, &hints);
    MPI_Info_get_nkeys(hints, &key_count);
    for (int index = 0; index < key_count; index++) {
        MPI_Info_get_nthkey(hints, index, key);
        MPI_Info_get_valuelen(hints, key, &length, &is_found);
        CHECK(is_found);
    }
    MPI_Info_free(&hints);
}

int main(void) {
    char version[MPI_MAX_LIBRARY_VERSION_STRING];
    int rank, length;
    MPI_Init(NULL, NULL);
    MPI_Get_library_version(version, &length);
    CHECK(strstr(version, "Ferry"));
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    test_error_codes();
    test_fault_tolerance(rank);
    test_topology();
    test_hint_keys();
    return MPI_Finalize();
}
