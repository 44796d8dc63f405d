#include "report/code_owner.h"

#include <algorithm>
#include <array>

namespace warpglass::report {
namespace {

// A relative path is of a library that was built to be reproducible: the user's are made absolute when recorded.
constexpr auto kStarts = std::to_array<std::string_view>(
    {"/lib", "/usr/lib", "/usr/bin/", "/usr/include/", "/usr/local/include/", "/usr/local/lib/", "/usr/src/debug/",
     "/usr/local/src/conda/", "/bin/", "./", "../", "<frozen ", "<eval_with_key>", "linux-vdso"});
constexpr auto kParts = std::to_array<std::string_view>({"-packages/",
                                                         "/lib/python3",
                                                         "/lib64/python3",
                                                         "/bin/python",
                                                         "/lib/libpython",
                                                         "/usr/local/cuda",
                                                         "/opt/cuda",
                                                         "/opt/nvidia/",
                                                         "/usr/local/nvidia/",
                                                         "/targets/x86_64-linux/",
                                                         "/targets/sbsa-linux/",
                                                         "/include/c++/",
                                                         "/libtorch",
                                                         "/libc10",
                                                         "/libcuda",
                                                         "/libcublas",
                                                         "/libcudnn",
                                                         "/libnccl",
                                                         "/libstdc++",
                                                         "/libgomp",
                                                         "/libmkl",
                                                         "/libopenblas",
                                                         "/envs/",
                                                         "conda3/",
                                                         "/miniforge3/",
                                                         "/torchinductor_",
                                                         "/.triton/",
                                                         "/tmpxft_",
                                                         ".cudafe1."});

}  // namespace

bool is_library_path(std::string_view path) {
  return std::ranges::any_of(kStarts, [&](std::string_view start) { return path.starts_with(start); }) ||
         std::ranges::any_of(kParts, [&](std::string_view part) { return path.find(part) != path.npos; });
}

}  // namespace warpglass::report
