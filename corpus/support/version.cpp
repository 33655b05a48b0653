#include "corpus/support/version.hpp"

namespace isokern {

std::string_view version() { return ISOKERN_VERSION; }

}  // namespace isokern
