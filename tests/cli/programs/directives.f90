! Each directive's comment names the constructs that must have its line.
program directives
  implicit none
  integer :: i, last
  real :: cells(1000)

  last = 1000 - command_argument_count()
  cells = 0

  !$omp parallel do schedule(dynamic) ! is: parallel loop
  do i = 1, last
    cells(i) = cells(i) + 1
  end do

  !$OMP PARALLEL ! is: parallel
  !$OMP DO SCHEDULE(DYNAMIC) ! is: loop
  do i = 1, last
    cells(i) = cells(i) + 1
  end do
  !$OMP END DO

  !$OMP SINGLE ! is: single
  cells(1) = 3
  !$OMP END SINGLE
  !$OMP END PARALLEL

  if (sum(cells) == 2001) print '(a)', 'ok'
end program
