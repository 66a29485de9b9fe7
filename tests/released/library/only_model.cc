#include "check.h"
#include "example.h"
#include "model/transform.h"
#include "model/view.h"

int main() {
  const fg::View view = fg::MakeView(released::Example(), {.focus = {"parse"}});
  CHECK(fg::GraphOf(view).total == 60);
  CHECK(fg::StacksOf(view).profile->has_stacks());
  CHECK(fg::Caption(view).at(0).starts_with("time"));
}
