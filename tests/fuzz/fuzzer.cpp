// libFuzzer's entry point. FUZZ_READER names the reader, and the input goes to the current folder.
#include "tests/fuzz/readers.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const std::string reader = std::getenv("FUZZ_READER");
  smmforge::test::feed_reader(reader, {reinterpret_cast<const char*>(data), size}, ".");
  return 0;
}
