#include "viewer/choice.h"

namespace fg::viewer {

FunctionName FunctionName::Of(const Profile& profile, FunctionId id) {
  const Function& function = profile.functions[id];
  return {function.name, profile.modules[function.module].path, profile.files[function.file]};
}

std::optional<FunctionId> FunctionName::In(const Profile& profile) const {
  for (const FunctionId id : profile.functions.ids()) {
    if (profile.functions[id].name == name && Of(profile, id) == *this) return id;
  }
  return std::nullopt;
}

}  // namespace fg::viewer
