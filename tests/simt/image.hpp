// What the stand-in NVRTC gives the stand-in driver: this header, then a host shared library.
#pragma once

#include <cstddef>

namespace smmforge::simt {

struct ImageHeader {
  static constexpr int kMagic = 0x544d4953;

  int magic = kMagic;
  int arch = 0;
  bool ptx = false;
  int version = 0;  // of NVRTC, as 13000
  size_t library_bytes = 0;
};

}  // namespace smmforge::simt
