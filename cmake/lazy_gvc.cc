// Stands for Graphviz's layout library in the commands that must start quickly. It and the four
// that it needs take a sixth of the time of a small flame graph to load, and only call graphs
// that are laid out use them.
#include <dlfcn.h>
#include <graphviz/gvc.h>

#include <stdexcept>

namespace {

template <typename Function>
Function* Find(const char* name) {
  static void* const library = dlopen(FGKIT_GVC_SONAME, RTLD_LAZY);
  void* const function = library != nullptr ? dlsym(library, name) : nullptr;
  if (function == nullptr) {
    throw std::runtime_error(FGKIT_GVC_SONAME
                             " cannot be loaded; install the graphviz package, or use -t dot");
  }
  return reinterpret_cast<Function*>(function);
}

}  // namespace

GVC_t* gvContext() { return Find<decltype(gvContext)>("gvContext")(); }

int gvLayout(GVC_t* context, graph_t* graph, const char* engine) {
  return Find<decltype(gvLayout)>("gvLayout")(context, graph, engine);
}

int gvFreeLayout(GVC_t* context, graph_t* graph) {
  return Find<decltype(gvFreeLayout)>("gvFreeLayout")(context, graph);
}
