#pragma once

#include <memory>
#include <mutex>

#include "runner/system/channel.hpp"

namespace isokern {

/// Long-lived compiler processes: one for each thread that is asking, kept for the next question.
class HelperPool {
 public:
  explicit HelperPool(Names arguments, Environment additions = {})
      : arguments_(std::move(arguments)), additions_(std::move(additions)) {}

  /// Throws an Error that says how the helper ended, if it does not answer.
  std::string ask(std::string_view question);

 private:
  Names arguments_;
  Environment additions_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Server>> idle_;
};

}  // namespace isokern
