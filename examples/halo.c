/* Solves Poisson's equation on the unit square by conjugate gradients, and verifies the solution.
 *
 * The grid is split into a block for each rank. Every step exchanges the blocks' edges (the halo) and sums two
 * numbers over all ranks, so on a small grid the run time is mostly MPI's.
 *
 *     mpicc -O2 halo.c -o halo -lm && mpiexec -n 4 ./halo [POINTS_PER_SIDE]
 */
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { UP, DOWN, LEFT, RIGHT };

/* This rank's block of the grid. Its arrays have a border one point wide, for the halo. */
typedef struct {
    MPI_Comm comm;
    MPI_Datatype column;
    int neighbour[4];
    int rows, columns, first_row, first_column;
} Block;

#define INDEX(block, row, column) ((size_t)(row) * ((block)->columns + 2) + (column))
#define FOR_EACH_POINT(block, row, column)                                                                             \
    for (int row = 1; row <= (block)->rows; row++)                                                                     \
        for (int column = 1; column <= (block)->columns; column++)

static Block split_grid(int points, int rank_count) {
    Block block;
    int dims[2] = {0, 0}, periodic[2] = {0, 0}, coords[2];
    MPI_Dims_create(rank_count, 2, dims);
    MPI_Cart_create(MPI_COMM_WORLD, 2, dims, periodic, 0, &block.comm);
    MPI_Cart_get(block.comm, 2, dims, periodic, coords);
    MPI_Cart_shift(block.comm, 0, 1, &block.neighbour[UP], &block.neighbour[DOWN]);
    MPI_Cart_shift(block.comm, 1, 1, &block.neighbour[LEFT], &block.neighbour[RIGHT]);
    block.first_row = points * coords[0] / dims[0];
    block.first_column = points * coords[1] / dims[1];
    block.rows = points * (coords[0] + 1) / dims[0] - block.first_row;
    block.columns = points * (coords[1] + 1) / dims[1] - block.first_column;
    MPI_Type_vector(block.rows, 1, block.columns + 2, MPI_DOUBLE, &block.column);
    MPI_Type_commit(&block.column);
    return block;
}

static double *allocate_field(const Block *b) {
    double *field = calloc(INDEX(b, b->rows + 2, 0), sizeof *field);
    if (!field) {
        perror("halo");
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    return field;
}

static void exchange_halo(const Block *b, double *field) {
    const size_t edge[4] = {INDEX(b, 1, 1), INDEX(b, b->rows, 1), INDEX(b, 1, 1), INDEX(b, 1, b->columns)};
    const size_t halo[4] = {INDEX(b, 0, 1), INDEX(b, b->rows + 1, 1), INDEX(b, 1, 0), INDEX(b, 1, b->columns + 1)};
    MPI_Request requests[8];
    MPI_Status statuses[8];
    for (int side = UP; side <= RIGHT; side++) {
        int count = side < LEFT ? b->columns : 1;
        MPI_Datatype type = side < LEFT ? MPI_DOUBLE : b->column;
        MPI_Irecv(field + halo[side], count, type, b->neighbour[side], side ^ 1, b->comm, &requests[side]);
        MPI_Isend(field + edge[side], count, type, b->neighbour[side], side, b->comm, &requests[4 + side]);
    }
    MPI_Waitall(8, requests, statuses);
}

static double compute_dot_product(const Block *b, const double *x, const double *y) {
    double sum = 0;
    FOR_EACH_POINT(b, i, j) sum += x[INDEX(b, i, j)] * y[INDEX(b, i, j)];
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, b->comm);
    return sum;
}

/* Solves -laplace(u) = residual, from u = 0, and returns the number of steps. */
static int solve_poisson(const Block *b, double *u, double *residual, int max_steps) {
    double *p = allocate_field(b), *q = allocate_field(b);
    double norm = compute_dot_product(b, residual, residual), tolerance = norm * 1e-22, beta = 0;
    int steps = 0;
    for (; norm > tolerance && steps < max_steps; steps++) {
        FOR_EACH_POINT(b, i, j) p[INDEX(b, i, j)] = residual[INDEX(b, i, j)] + beta * p[INDEX(b, i, j)];
        exchange_halo(b, p);
        FOR_EACH_POINT(b, i, j) {
            double neighbour_sum =
                p[INDEX(b, i - 1, j)] + p[INDEX(b, i + 1, j)] + p[INDEX(b, i, j - 1)] + p[INDEX(b, i, j + 1)];
            q[INDEX(b, i, j)] = 4 * p[INDEX(b, i, j)] - neighbour_sum;
        }
        double alpha = norm / compute_dot_product(b, p, q), previous = norm;
        FOR_EACH_POINT(b, i, j) {
            u[INDEX(b, i, j)] += alpha * p[INDEX(b, i, j)];
            residual[INDEX(b, i, j)] -= alpha * q[INDEX(b, i, j)];
        }
        norm = compute_dot_product(b, residual, residual);
        beta = norm / previous;
    }
    free(p);
    free(q);
    return steps;
}

/* The solution is parabola(x) * parabola(y), for which the five-point stencil is exact. */
static double parabola(double x) { return x * (1 - x); }

int main(int argc, char **argv) {
    int rank, rank_count;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &rank_count);
    int points = argc > 1 ? atoi(argv[1]) : 256;
    if (points < rank_count || points > 20000) {
        if (rank == 0) fprintf(stderr, "halo: the points per side must be from %d to 20000\n", rank_count);
        MPI_Finalize();
        return 2;
    }

    Block block = split_grid(points, rank_count), *b = &block;
    double h = 1.0 / (points + 1), *u = allocate_field(b), *source = allocate_field(b);
    FOR_EACH_POINT(b, i, j) {
        source[INDEX(b, i, j)] = 2 * h * h * (parabola((b->first_row + i) * h) + parabola((b->first_column + j) * h));
    }
    MPI_Barrier(b->comm);
    double start = MPI_Wtime();
    int steps = solve_poisson(b, u, source, 10 * points);
    double seconds = MPI_Wtime() - start, error = 0;
    FOR_EACH_POINT(b, i, j) {
        error += fabs(u[INDEX(b, i, j)] - parabola((b->first_row + i) * h) * parabola((b->first_column + j) * h));
    }
    MPI_Allreduce(MPI_IN_PLACE, &error, 1, MPI_DOUBLE, MPI_SUM, b->comm);
    error /= (double)points * points;

    int is_correct = error < 1e-10;
    if (rank == 0) {
        printf("%d x %d points on %d ranks: %d steps in %.6f s, mean error %.1e: %s\n", points, points, rank_count,
               steps, seconds, error, is_correct ? "correct" : "WRONG");
    }
    free(u);
    free(source);
    MPI_Type_free(&b->column);
    MPI_Comm_free(&b->comm);
    MPI_Finalize();
    return !is_correct;
}
