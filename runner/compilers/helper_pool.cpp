#include "runner/compilers/helper_pool.hpp"

#include "corpus/support/error.hpp"
#include "corpus/support/log.hpp"

namespace isokern {

std::string HelperPool::ask(std::string_view question) {
  constexpr double kPatienceSeconds = 600;
  constexpr size_t kShownBytes = 1000;
  std::unique_ptr<Server> helper;
  if (const std::lock_guard lock(mutex_); !idle_.empty()) {
    helper = std::move(idle_.back());
    idle_.pop_back();
  }
  if (!helper) helper = std::make_unique<Server>(arguments_, additions_);

  helper->channel.send(question);
  std::optional<std::string> answer = helper->channel.receive(kPatienceSeconds);
  if (!answer && !helper->channel.closed()) fail("the compiler took more than {} s", kPatienceSeconds);
  if (!answer) helper->process.wait(5);
  const std::string printed = helper->process.output();
  if (!answer) {
    fail("the compiler ended with {}: {}", helper->process.ending(),
         trim(printed.substr(printed.size() - std::min(printed.size(), kShownBytes))));
  }
  if (!printed.empty()) log::debug("{}", trim(printed));
  const std::lock_guard lock(mutex_);
  idle_.push_back(std::move(helper));
  return std::move(*answer);
}

}  // namespace isokern
