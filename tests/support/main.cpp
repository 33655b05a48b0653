#define CATCH_CONFIG_RUNNER
#if __has_include(<catch2/catch_session.hpp>)
#include <catch2/catch_session.hpp>
#endif

#include <iostream>

#include "tests/support/catch.hpp"

namespace {

constexpr int kExitSkipped = 77;
bool skipped = false;

}  // namespace

void skip_test(const std::string& why) {
  std::cout << "skipped: " << why << '\n';
  skipped = true;
}

// CTest runs one test per process, and reads a skip from the exit code.
int main(int argc, char** argv) {
  if (Catch::Session().run(argc, argv) != 0) return 1;
  return skipped ? kExitSkipped : 0;
}
