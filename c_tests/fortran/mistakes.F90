! Mistakes that the argument selects. Each report names the line of the call.
program mistakes
  use mpi_f08
  implicit none
  character(16) :: mode
  integer :: rank, value, i
  integer, pointer, volatile :: missing => null()
  logical :: is_complete = .false.
  type(MPI_Request) :: request

  call get_command_argument(1, mode)
  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  select case (mode)
  case ('poll')
    call MPI_Irecv(value, 1, MPI_INTEGER, 1 - rank, 8, MPI_COMM_WORLD, request)
    do while (.not. is_complete)
      call MPI_Test(request, is_complete, MPI_STATUS_IGNORE)
    end do
  case ('rank')
    call MPI_Send(rank, 1, MPI_INTEGER, 7, 0, MPI_COMM_WORLD)
  case ('crash')
    missing = 1
  case ('late')
    if (rank == 1) call execute_command_line('sleep 0.5')
    call MPI_Barrier(MPI_COMM_WORLD)
  case ('race')
    if (rank > 0) call MPI_Send(rank, 1, MPI_INTEGER, 0, 0, MPI_COMM_WORLD)
    do i = 1, merge(2, 0, rank == 0)
      call MPI_Recv(value, 1, MPI_INTEGER, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
    end do
  end select
  call MPI_Finalize()
end program
