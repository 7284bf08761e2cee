/* The intracommunicator constructors, names, hints and comparison. */
#include "membership.h"

static int rank, size;

static int compare_comms(MPI_Comm first, MPI_Comm second) {
    int result;
    MPI_Comm_compare(first, second, &result);
    return result;
}

static const char *get_hint(MPI_Comm comm, const char *key) {
    MPI_Info info;
    MPI_Comm_get_info(comm, &info);
    const char *value = get_info_value(info, key);
    MPI_Info_free(&info);
    return value;
}

static void test_dup(void) {
    MPI_Comm copies[4];
    MPI_Request requests[2];
    MPI_Info info;
    char name[MPI_MAX_OBJECT_NAME];
    int length;
    MPI_Info_create(&info);
    MPI_Info_set(info, "mpi_assert_no_any_source", "true");
    MPI_Info_set(info, "unknown_key", "true");
    MPI_Comm_dup_with_info(MPI_COMM_WORLD, info, &copies[0]);
    MPI_Comm_set_name(copies[0], " solver  ");
    MPI_Comm_dup(copies[0], &copies[1]);
    MPI_Comm_idup(MPI_COMM_WORLD, &copies[2], &requests[0]);
    MPI_Comm_idup_with_info(MPI_COMM_WORLD, info, &copies[3], &requests[1]);
    for (int i = 0; i < 2; i++) MPI_Wait(&requests[i], MPI_STATUS_IGNORE);

    MPI_Comm_get_name(copies[0], name, &length);
    CHECK_STR(name, " solver");
    MPI_Comm_get_name(copies[1], name, &length);
    CHECK_EQ(length, 0);
    MPI_Comm_get_name(MPI_COMM_WORLD, name, &length);
    CHECK_STR(name, "MPI_COMM_WORLD");
    CHECK_STR(get_hint(copies[3], "mpi_assert_no_any_source"), "true");
    CHECK_STR(get_hint(copies[3], "unknown_key"), "(absent)");
    CHECK_STR(get_hint(copies[1], "mpi_assert_no_any_source"), "false");
    MPI_Comm_set_info(copies[1], info);
    CHECK_STR(get_hint(copies[1], "mpi_assert_no_any_source"), "true");
    CHECK_EQ(compare_comms(copies[0], copies[0]), MPI_IDENT);
    CHECK_EQ(compare_comms(copies[0], copies[1]), MPI_CONGRUENT);
    for (int i = 0; i < 4; i++) check_peers_and_free(&copies[i], 0, 1, size);
    MPI_Info_free(&info);
}

static void test_split(void) {
    MPI_Comm subcomm;
    MPI_Info info;
    MPI_Comm_split(MPI_COMM_WORLD, rank % 3, 0, &subcomm);
    CHECK_EQ(compare_comms(subcomm, MPI_COMM_WORLD), size > 1 ? MPI_UNEQUAL : MPI_CONGRUENT);
    check_peers_and_free(&subcomm, rank % 3, 3, (size - rank % 3 + 2) / 3);
    MPI_Comm_split(MPI_COMM_WORLD, 2147483647, -rank, &subcomm);
    CHECK_EQ(compare_comms(subcomm, MPI_COMM_WORLD), size > 1 ? MPI_SIMILAR : MPI_CONGRUENT);
    check_peers_and_free(&subcomm, size - 1, -1, size);
    MPI_Comm_split(MPI_COMM_WORLD, rank ? 0 : MPI_UNDEFINED, 0, &subcomm);
    if (rank) check_peers_and_free(&subcomm, 1, 1, size - 1);
    CHECK(subcomm == MPI_COMM_NULL);

    const char *transports = getenv("FERRY_TRANSPORTS"), *local_size_text = getenv("MPI_LOCALNRANKS");
    int shared_size = transports && !strstr(transports, "shm") ? 1 : local_size_text ? atoi(local_size_text) : size;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &subcomm);
    CHECK_EQ(get_size(subcomm), shared_size);
    MPI_Comm_free(&subcomm);
    if (shared_size < size) return;

    MPI_Comm_split_type(MPI_COMM_WORLD, rank ? MPI_COMM_TYPE_SHARED : MPI_UNDEFINED, -rank, MPI_INFO_NULL, &subcomm);
    if (rank) check_peers_and_free(&subcomm, size - 1, -1, size - 1);
    CHECK(subcomm == MPI_COMM_NULL);
    MPI_Info_create(&info);
    MPI_Info_set(info, "mpi_hw_resource_type", "mpi_shared_memory");
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_HW_GUIDED, 0, info, &subcomm);
    check_peers_and_free(&subcomm, 0, 1, size);
    MPI_Info_set(info, "mpi_hw_resource_type", "unknown_resource");
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_RESOURCE_GUIDED, 0, info, &subcomm);
    CHECK(subcomm == MPI_COMM_NULL);
    MPI_Info_free(&info);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_HW_UNGUIDED, 0, MPI_INFO_NULL, &subcomm);
    if (subcomm != MPI_COMM_NULL) {
        CHECK(get_size(subcomm) < size && !strncmp(get_hint(subcomm, "mpi_hw_resource_type"), "hwloc://", 8));
        MPI_Comm_free(&subcomm);
    }
}

static void test_create_from_group(void) {
    MPI_Group world, same_parity;
    MPI_Comm new_comms[4];
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_range_incl(world, 1, (int[][3]){{rank % 2, size - 1, 2}}, &same_parity);
    MPI_Comm_create(MPI_COMM_WORLD, same_parity, &new_comms[0]);
    MPI_Comm_create_group(MPI_COMM_WORLD, same_parity, 5, &new_comms[1]);
    MPI_Comm_create_group(MPI_COMM_WORLD, same_parity, 5, &new_comms[2]);
    MPI_Comm_create_from_group(same_parity, "same_parity", MPI_INFO_NULL, MPI_ERRORS_RETURN, &new_comms[3]);
    /* The same group and tag twice must still produce distinct contexts. */
    int found;
    MPI_Send(NULL, 0, MPI_INT, get_rank(new_comms[1]), 1, new_comms[1]);
    MPI_Iprobe(MPI_ANY_SOURCE, 1, new_comms[2], &found, MPI_STATUS_IGNORE);
    CHECK(!found);
    MPI_Recv(NULL, 0, MPI_INT, get_rank(new_comms[1]), 1, new_comms[1], MPI_STATUS_IGNORE);
    MPI_Comm null_comm;
    if (size > 1) CHECK_ERROR(MPI_Comm_create(new_comms[3], world, &null_comm), MPI_ERR_GROUP);
    for (int i = 0; i < 4; i++) check_peers_and_free(&new_comms[i], rank % 2, 2, (size - rank % 2 + 1) / 2);
    MPI_Comm_create(MPI_COMM_WORLD, MPI_GROUP_EMPTY, &null_comm);
    CHECK(null_comm == MPI_COMM_NULL);
    MPI_Group_free(&same_parity);
    MPI_Group_free(&world);
}

int main(void) {
    MPI_Init(NULL, NULL);
    rank = get_rank(MPI_COMM_WORLD), size = get_size(MPI_COMM_WORLD);
    test_dup();
    test_split();
    test_create_from_group();
    MPI_Comm world = MPI_COMM_WORLD;
    MPI_Comm_set_errhandler(world, MPI_ERRORS_RETURN);
    CHECK_ERROR(MPI_Comm_free(&world), MPI_ERR_COMM);
    MPI_Finalize();
}
