! On two ranks: a message and a collective through each of Fortran's three bindings, with 1, 2 and 3 integers.
subroutine through_header(rank)
  implicit none
  include 'mpif.h'
  integer :: rank, error, numbers(3)
  numbers = 0
  if (rank == 0) call MPI_Send(numbers, 1, MPI_INTEGER, 1, 1, MPI_COMM_WORLD, error)
  if (rank == 1) call MPI_Recv(numbers, 3, MPI_INTEGER, MPI_ANY_SOURCE, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
  call MPI_Bcast(numbers, 1, MPI_INTEGER, 0, MPI_COMM_WORLD, error)
end subroutine

subroutine through_module(rank)
  use mpi
  implicit none
  integer :: rank, error, numbers(3), requests(1)
  numbers = 0
  if (rank == 0) call MPI_Isend(numbers, 2, MPI_INTEGER, 1, 2, MPI_COMM_WORLD, requests(1), error)
  if (rank == 1) call MPI_Irecv(numbers, 3, MPI_INTEGER, 0, MPI_ANY_TAG, MPI_COMM_WORLD, requests(1), error)
  call MPI_Waitall(1, requests, MPI_STATUSES_IGNORE, error)
  call MPI_Allreduce(MPI_IN_PLACE, numbers, 2, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error)
end subroutine

program ranks
  use mpi_f08
  implicit none
  integer :: rank, numbers(3), gathered(6)
  type(MPI_Request) :: request
  type(MPI_Comm) :: copy
  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call through_header(rank)
  call through_module(rank)
  numbers = rank
  call MPI_Comm_dup(MPI_COMM_WORLD, copy)
  if (rank == 0) call MPI_Isend(numbers, 3, MPI_INTEGER, 1, 3, copy, request)
  if (rank == 1) call MPI_Irecv(numbers, 3, MPI_INTEGER, MPI_ANY_SOURCE, MPI_ANY_TAG, copy, request)
  call MPI_Wait(request, MPI_STATUS_IGNORE)
  call MPI_Allgather(numbers, 3, MPI_INTEGER, gathered, 3, MPI_INTEGER, copy)
  call MPI_Finalize()
end program
