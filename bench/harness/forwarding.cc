#include "bench/harness/forwarding.h"

#include <dlfcn.h>

#include <stdexcept>

#include "bench/harness/registry.h"

namespace bench {
namespace {

constinit std::vector<std::pair<const char*, void**>> functions;

[[noreturn]] void throw_missing_function() {
  throw std::runtime_error(
      "a build lacks a function that this case calls; use --filter to skip it");
}

Build load_build(const char* name, const char* path_variable) {
  void* library = dlopen(get_environment(path_variable).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw std::runtime_error(dlerror());
  return {name, [library] {
            for (const auto& [function_name, address] : functions) {
              *address = dlsym(library, function_name);
              if (*address == nullptr) *address = reinterpret_cast<void*>(throw_missing_function);
            }
          }};
}

const Registration kRegistration([](Registry& registry) {
  registry.builds = {load_build("tamis", "TAMIS_NEW_BUILD"), load_build("old", "TAMIS_OLD_BUILD")};
});

}  // namespace

ForwardedFunction::ForwardedFunction(const char* name, void** address) noexcept {
  functions.emplace_back(name, address);
}

}  // namespace bench
