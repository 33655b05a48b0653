#include "runner/system/channel.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <thread>

#include "runner/system/interrupt.hpp"

namespace isokern {

void Channel::send(std::string_view message) {
  const uint64_t length = message.size();
  for (std::string_view part :
       {std::string_view(reinterpret_cast<const char*>(&length), sizeof length), message}) {
    while (!part.empty()) {
      const ssize_t sent = ::send(socket_.get(), part.data(), part.size(), MSG_NOSIGNAL);
      if (sent < 0 && errno != EINTR) return;
      part.remove_prefix(std::max<ssize_t>(sent, 0));
    }
  }
}

bool Channel::read_exactly(char* bytes, size_t count, double deadline) {
  constexpr int kTickMs = 50;
  while (count > 0) {
    throw_if_interrupted();
    pollfd readable{socket_.get(), POLLIN, 0};
    if (poll(&readable, 1, kTickMs) <= 0) {
      if (now_seconds() > deadline) return false;
      continue;
    }
    const ssize_t got = read(socket_.get(), bytes, count);
    closed_ = got <= 0;
    if (closed_) return false;
    bytes += got;
    count -= got;
  }
  return true;
}

std::optional<std::string> Channel::receive(double timeout_seconds) {
  constexpr uint64_t kLongest = uint64_t{1} << 32;
  const double deadline = now_seconds() + timeout_seconds;
  uint64_t length = 0;
  if (!read_exactly(reinterpret_cast<char*>(&length), sizeof length, deadline)) return std::nullopt;
  closed_ = length > kLongest;  // A port has scribbled on the peer.
  if (closed_) return std::nullopt;
  std::string message(length, '\0');
  if (!read_exactly(message.data(), length, deadline)) return std::nullopt;
  return message;
}

void Channel::finish() { shutdown(socket_.get(), SHUT_WR); }

Server::Sockets Server::socket_pair() {
  std::array<int, 2> ends{-1, -1};
  socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
  return {Descriptor(ends[0], "create a socket"), Descriptor(ends[1], "create a socket")};
}

Channel connect_to_parent() {
  const char* action = "find the channel to the parent process";
  const Descriptor inherited(Process::kChannelFd, action);
  std::thread([watched = Descriptor(fcntl(inherited.get(), F_DUPFD_CLOEXEC, 0), action)] {
    pollfd hangup{watched.get(), 0, 0};
    while (poll(&hangup, 1, -1) <= 0) continue;
    _exit(0);
  }).detach();
  return Channel(Descriptor(fcntl(inherited.get(), F_DUPFD_CLOEXEC, 0), action));
}

}  // namespace isokern
