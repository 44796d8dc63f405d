// ptx_in PROGRAM: writes the PTX that `check` would find in it for an H100 to 0.ptx, 1.ptx and so on.
#include <fstream>

#include "base/elf_file.h"
#include "base/file.h"
#include "check/fatbin.h"
#include "check/session/rewriting.h"

int main(int argc, char** argv) {
  using namespace warpglass;
  const std::string image = read_file(argv[argc - 1]).value();
  const ElfFile program(image);
  int count = 0;
  check::FatbinHeader header{};
  for (std::string_view rest = program.section(".nv_fatbin")->bytes; rest.size() >= sizeof header;) {
    rest.copy(reinterpret_cast<char*>(&header), sizeof header);
    if (header.magic != check::FatbinHeader::kMagic) return 1;
    if (const auto code = check::code_in_fatbin(rest.substr(header.size, header.entries_size), 90)) {
      const std::string ptx = unpacked(std::string(code->ptx.bytes), code->ptx.packing, code->ptx.unpacked_size);
      std::ofstream(std::to_string(count++) + ".ptx") << ptx.substr(0, ptx.find('\0'));
    }
    rest.remove_prefix(header.size + header.entries_size);
  }
}
