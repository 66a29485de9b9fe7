#include "check.h"
#include "emitters/emit_options.h"
#include "emitters/table.h"
#include "example.h"
#include "model/transform.h"

int main() {
  const fg::View view = fg::MakeView(released::Example(), {});
  for (const char* type : {"flame", "dot", "graph", "html", "top", "folded", "json", "callgrind"}) {
    fg::Output out;
    fg::FindEmitter(type).emit(view, {}, out);
    CHECK(out.Take().find("parse") != std::string::npos);
  }
}
