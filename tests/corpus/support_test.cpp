#include "corpus/support/files.hpp"
#include "corpus/support/hash.hpp"
#include "corpus/support/strings.hpp"
#include "tests/support/catch.hpp"

using namespace isokern;
using namespace std::string_literals;

TEST_CASE("text reads the same however an editor saved it") {
  const std::string saved = GENERATE("\xC2\xB5s\nb\n"s, "\xEF\xBB\xBF\xC2\xB5s\r\nb\r\n"s, "\xB5s\rb\r"s,
                                     "\xFF\xFE\xB5\0s\0\n\0b\0\n\0"s, "\0\xB5\0s\0\n\0b\0\n"s);
  CHECK(decode_text(saved) == "\xC2\xB5s\nb\n");
}

TEST_CASE("a file above its limit is refused with both sizes") {
  const TemporaryFolder folder;
  write_file(folder.path() / "a/big", "12345");
  CHECK(read_file(folder.path() / "a/big", 5) == "12345");
  CHECK_THROWS_WITH(read_file(folder.path() / "a/big", 4), mentions("has 5 bytes; the limit is 4"));
}

TEST_CASE("a typo gets the nearest name and a stranger gets the list") {
  CHECK(suggestion("rsqtr", {"sqrt", "rsqrt", "sum"}) == "; did you mean 'rsqrt'?");
  CHECK(suggestion("n", {"M", "N"}) == "; did you mean 'N'?");
  CHECK(suggestion("K", {"M", "N"}) == " (known: M, N)");
}

TEST_CASE("the hash is XXH3-128 and keeps fields apart") {
  CHECK(hash_hex("") == "99aa06d3014798d86001c324468d497f");
  CHECK(Hasher().add("ab").add("c").hex() != Hasher().add("a").add("bc").hex());
}

TEST_CASE("a quoted word survives a shell") {
  CHECK(shell_quoted("tuned@clang") == "tuned@clang");
  CHECK(shell_quoted("it's $HOME") == "'it'\\''s $HOME'");
}
