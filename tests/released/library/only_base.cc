#include "base/input.h"
#include "base/output.h"
#include "base/pattern.h"
#include "check.h"

int main() {
  fg::Output out;
  out.Print("{}!", fg::Input::FromBytes("text").ReadAll());
  CHECK(fg::Pattern("t.*!", "--flag").MatchesWhole(out.Take()));
}
