#include "bench/queries/child_process.h"

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <stdexcept>

namespace bench {

ChildProcess::ChildProcess(Names command) {
  std::vector<char*> arguments;
  for (std::string& argument : command) arguments.push_back(argument.data());
  arguments.push_back(nullptr);
  int sockets[2];
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) != 0)
    throw std::runtime_error("socketpair failed");
  socket_ = sockets[0];
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, sockets[1], STDIN_FILENO);
  // If this fails, so does the first receive_message().
  if (posix_spawn(&id_, arguments[0], &actions, nullptr, arguments.data(), environ) != 0) id_ = 0;
  posix_spawn_file_actions_destroy(&actions);
  close(sockets[1]);
}

ChildProcess::~ChildProcess() {
  close(socket_);
  if (id_ != 0) waitpid(id_, nullptr, 0);
}

std::string ChildProcess::receive_message() const {
  char message[1 << 16];
  const ssize_t size = recv(socket_, message, sizeof message, 0);
  if (size <= 0) throw std::runtime_error("the engine's process failed");
  return {message, static_cast<size_t>(size)};
}

std::string ChildProcess::request_message(const std::string& request) const {
  send(socket_, request.data(), request.size(), MSG_NOSIGNAL);
  return receive_message();
}

}  // namespace bench
