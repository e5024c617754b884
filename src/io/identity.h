#pragma once

#include <pwd.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <string>

namespace mwhist::io {

// Who Hadoop's services are told that we are, where they do not ask for Kerberos.
inline std::string HadoopUser() {
  if (const char* named = std::getenv("HADOOP_USER_NAME"); named != nullptr && *named != '\0') {
    return named;
  }
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 4096> text{};
  ::getpwuid_r(::geteuid(), &entry, text.data(), text.size(), &found);
  return found != nullptr ? entry.pw_name : "mwhist";
}

inline std::string HostName() {
  utsname machine{};
  ::uname(&machine);
  return machine.nodename;
}

}  // namespace mwhist::io
