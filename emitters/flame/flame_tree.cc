#include "emitters/flame/flame_tree.h"

#include "base/checked.h"

namespace fg {

Table<ModuleId, std::shared_ptr<const std::string>> SharedModulePaths(const Profile& profile) {
  Table<ModuleId, std::shared_ptr<const std::string>> paths;
  for (const Module& module : profile.modules)
    paths.Add(std::make_shared<std::string>(module.path));
  return paths;
}

void FlameTree::SumTotals() {
  for (std::size_t i = nodes.size() - 1; i > 0; --i) {
    Accumulate(nodes[i].total, nodes[i].self);
    Accumulate(nodes[nodes[i].parent].total, nodes[i].total);
  }
  Accumulate(nodes[0].total, nodes[0].self);
}

}  // namespace fg
