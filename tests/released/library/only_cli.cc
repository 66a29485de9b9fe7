#include "check.h"
#include "cli/convert/command.h"

int main() { CHECK(fg::RunConvert({"--version"}) == 0); }
