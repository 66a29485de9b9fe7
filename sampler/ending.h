#pragma once

#include <bitset>
#include <csignal>

#include "sampler/sample.h"

namespace fg {

/// How the command ended, and what we had to do with that.
struct Ending {
  int wait_status = 0;
  bool out_of_time = false;          ///< We sent it SIGTERM, with the recording complete.
  std::bitset<NSIG> signals_passed;  ///< From the user to it, through us or past us.
};

/// Sets the exit code or signal, and reports a crash. An end that the user asked for is neither.
void JudgeEnding(const Ending& ending, RecordingEnd& end);

}  // namespace fg
