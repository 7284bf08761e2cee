/* Prints a prompt with no newline and no fflush, then reads stdin. */
#include "check.h"

int main(void) {
    int number;
    MPI_Init(NULL, NULL);
    printf("number? ");
    CHECK_EQ(scanf("%d", &number), 1);
    CHECK_EQ(number, 7);
    return MPI_Finalize();
}
