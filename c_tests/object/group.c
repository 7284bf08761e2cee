/* Group constructors and inquiries, on 6 ranks. */
#include "check.h"

static MPI_Group world;

/* `expected` lists the members' world ranks in order, one digit each. */
static void check_members_and_free(MPI_Group *group, const char *expected) {
    int size, ranks[] = {0, 1, 2, 3, 4, 5};
    char actual[7] = "";
    MPI_Group_size(*group, &size);
    MPI_Group_translate_ranks(*group, size, ranks, world, ranks);
    for (int i = 0; i < size; i++) actual[i] = (char)('0' + ranks[i]);
    CHECK_STR(actual, expected);
    CHECK((*group == MPI_GROUP_EMPTY) == (size == 0));
    MPI_Group_free(group);
    CHECK(*group == MPI_GROUP_NULL);
}

static int compare_groups(MPI_Group first, MPI_Group second) {
    int result;
    MPI_Group_compare(first, second, &result);
    return result;
}

int main(void) {
    MPI_Group subset, odd, result_group;
    int world_rank, rank, translated[2];
    MPI_Init(NULL, NULL);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    MPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
    MPI_Comm_group(MPI_COMM_WORLD, &world);

    MPI_Group_incl(world, 3, (int[]){4, 1, 0}, &subset);
    MPI_Group_range_incl(world, 1, (int[][3]){{5, 0, -2}}, &odd);
    MPI_Group_rank(odd, &rank);
    CHECK_EQ(rank, world_rank % 2 ? (5 - world_rank) / 2 : MPI_UNDEFINED);
    MPI_Group_translate_ranks(world, 2, (int[]){MPI_PROC_NULL, 2}, odd, translated);
    CHECK(translated[0] == MPI_PROC_NULL && translated[1] == MPI_UNDEFINED);

    MPI_Group_union(subset, odd, &result_group);
    check_members_and_free(&result_group, "41053");
    MPI_Group_intersection(subset, odd, &result_group);
    check_members_and_free(&result_group, "1");
    MPI_Group_difference(subset, odd, &result_group);
    check_members_and_free(&result_group, "40");
    MPI_Group_difference(subset, world, &result_group);
    check_members_and_free(&result_group, "");
    MPI_Group_excl(world, 2, (int[]){3, 0}, &result_group);
    check_members_and_free(&result_group, "1245");
    MPI_Group_range_excl(world, 2, (int[][3]){{0, 7, 4}, {1, 1, -9}}, &result_group);
    check_members_and_free(&result_group, "235");
    MPI_Group_incl(world, 0, NULL, &result_group);
    check_members_and_free(&result_group, "");

    MPI_Group_union(odd, world, &result_group);
    CHECK_EQ(compare_groups(result_group, world), MPI_SIMILAR);
    CHECK_EQ(compare_groups(world, world), MPI_IDENT);
    CHECK_EQ(compare_groups(subset, odd), MPI_UNEQUAL);
    check_members_and_free(&result_group, "531024");

    CHECK_ERROR(MPI_Group_incl(world, 2, (int[]){1, 1}, &result_group), MPI_ERR_RANK);
    CHECK_ERROR(MPI_Group_excl(world, 1, (int[]){6}, &result_group), MPI_ERR_RANK);
    CHECK_ERROR(MPI_Group_range_incl(world, 1, (int[][3]){{0, 3, 0}}, &result_group), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Group_range_incl(world, 1, (int[][3]){{0, 2147483647, 1}}, &result_group), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Group_size(MPI_GROUP_NULL, &rank), MPI_ERR_GROUP);

    check_members_and_free(&subset, "410");
    check_members_and_free(&odd, "531");
    MPI_Group_free(&world);
    MPI_Finalize();
}
