// Usage: with_cublas faulty|fixed. The faulty product's matrix lacks its last column.
#include <cublas_v2.h>

#include <cstring>

#include "harness.cuh"

int main(int argc, char** argv) {
  constexpr int kSide = 200;
  const bool faulty = argc > 1 && std::strcmp(argv[1], "faulty") == 0;
  Array<float> a(kSide * kSide), b(kSide * kSide);
  Array<float> c(kSide * (kSide - faulty), kUnwritten);
  const float one = 1, zero = 0;
  constexpr cublasOperation_t kAsIs = CUBLAS_OP_N;
  cublasHandle_t blas;
  if (cublasCreate(&blas) != CUBLAS_STATUS_SUCCESS) return 3;
  cublasSgemm(blas, kAsIs, kAsIs, kSide, kSide, kSide, &one, a, kSide, b, kSide, &zero, c, kSide);  // expect: launch
  print_checksum(c, kSide * (kSide - 1));
  cublasDestroy(blas);
}
