#pragma once

#include <limits>

#include "runner/system/process.hpp"

namespace isokern {

constexpr double kForever = std::numeric_limits<double>::infinity();

/// Messages over a socket: each is its length, as 8 little-endian bytes, and then its bytes.
class Channel {
 public:
  explicit Channel(Descriptor socket) : socket_(std::move(socket)) {}

  /// A peer that has gone shows at the next `receive`.
  void send(std::string_view message);

  /// Nothing if the time ran out or the peer has gone; `closed` tells which.
  std::optional<std::string> receive(double timeout_seconds = kForever);
  bool closed() const { return closed_; }

  /// Tells the peer that no more will come.
  void finish();

 private:
  bool read_exactly(char* bytes, size_t count, double deadline);

  Descriptor socket_;
  bool closed_ = false;
};

/// A long-lived child that answers messages.
class Server {
 public:
  explicit Server(const Names& arguments, const Environment& additions = {})
      : Server(arguments, additions, socket_pair()) {}

  Channel channel;
  Process process;

 private:
  using Sockets = std::pair<Descriptor, Descriptor>;
  static Sockets socket_pair();
  Server(const Names& arguments, const Environment& additions, Sockets sockets)
      : channel(std::move(sockets.first)), process(arguments, additions, sockets.second.get()) {}
};

/// In a Server's child: its end of the channel. From then on the child ends as soon as its parent does,
/// even if that is killed while a kernel hangs.
Channel connect_to_parent();

}  // namespace isokern
