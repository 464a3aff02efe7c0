#pragma once

#include <sys/types.h>

#include <string>

#include "bench/harness/registry.h"

namespace bench {

// A process whose standard input is a socket of messages. It exits when that socket closes.
class ChildProcess {
 public:
  explicit ChildProcess(Names command);
  ChildProcess(const ChildProcess&) = delete;
  ~ChildProcess();

  std::string receive_message() const;
  std::string request_message(const std::string& request = "?") const;

 private:
  int socket_;
  pid_t id_ = 0;
};

}  // namespace bench
